// Names for what a process holds on disk, from which a later process can tell that it was killed.
import { hostname } from 'node:os';
import { isRunning, pidNamespace } from './platform.ts';

/** A process id means something only on one host and in one container. */
function machine(name: string): string {
  let hash = 0;
  for (const byte of Buffer.from(hostname() + pidNamespace() + name)) hash = (Math.imul(hash, 31) + byte) >>> 0;
  return hash.toString(36);
}

/** `MACHINE-PID-RANDOM`, for something that this process holds under `name`. */
export function newOwner(name = ''): string {
  return `${machine(name)}-${process.pid}-${Math.random().toString(36).slice(2)}`;
}

/** Whether an owner's process is known to be gone. One on another machine never is. */
export function hasEnded(owner: string, name = ''): boolean {
  const [, where, pid] = /^([a-z\d]+)-(\d+)-[a-z\d]+$/.exec(owner) ?? [];
  return where === machine(name) && !isRunning(Number(pid));
}
