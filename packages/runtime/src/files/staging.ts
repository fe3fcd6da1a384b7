import { existsSync, readdirSync, readlinkSync, renameSync, rmSync } from 'node:fs';
import { hostname } from 'node:os';
import { basename, dirname, join } from 'node:path';
import { onExit } from 'signal-exit';
import { codeOf } from './io-failed.ts';

// Output is made under a hidden name beside its path, so that one rename can put it in place:
//
//   .NAME.millrace-MACHINE-PID-RANDOM.new     and, while a folder is being replaced, ….old

function digest(text: string): string {
  let hash = 0;
  for (const byte of Buffer.from(text)) hash = (Math.imul(hash, 31) + byte) >>> 0;
  return hash.toString(36);
}

/** A process id means something only on one host and in one container. */
function prefixOf(path: string): string {
  const namespace = existsSync('/proc/self/ns/pid') ? readlinkSync('/proc/self/ns/pid') : '';
  return `.${basename(path).slice(0, 40)}.millrace-${digest(hostname() + namespace + basename(path))}-`;
}

function isRunning(pid: number): boolean {
  try {
    return process.kill(pid, 0);
  } catch (error) {
    return codeOf(error) !== 'ESRCH';
  }
}

/** Removes what a killed job left beside `path`, and puts back a folder that it had moved aside. */
function clearOrphans(path: string): void {
  const prefix = prefixOf(path);
  try {
    for (const name of readdirSync(dirname(path))) {
      const [, pid, role] =
        (name.startsWith(prefix) && /^(\d+)-[a-z\d]+\.(new|old)$/.exec(name.slice(prefix.length))) || [];
      if (!pid || isRunning(Number(pid))) continue;
      const orphan = join(dirname(path), name);
      if (role === 'old' && !existsSync(path)) renameSync(orphan, path);
      else rmSync(orphan, { recursive: true, force: true });
    }
  } catch {
    // The folder may be one that can be written and not listed. This job does not depend on it.
  }
}

export interface Staging {
  readonly fresh: string;
  readonly aside: string;
  /** Removes whatever is at `fresh`. That also happens if the process ends first. */
  clear(): void;
}

export function stageBeside(path: string): Staging {
  clearOrphans(path);
  const stem = join(dirname(path), `${prefixOf(path)}${process.pid}-${Math.random().toString(36).slice(2)}`);
  const remove = () => rmSync(`${stem}.new`, { recursive: true, force: true });
  const stopWatching = onExit(remove);
  return {
    fresh: `${stem}.new`,
    aside: `${stem}.old`,
    clear() {
      stopWatching();
      remove();
    },
  };
}
