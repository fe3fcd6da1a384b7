import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import type { Process } from './workload.ts';

export interface Timing {
  readonly wallSeconds: number;
  readonly cpuSeconds: number;
  readonly residentMiB: number;
}

const POLL_MS = 20;
const TICKS_A_SECOND = 100;

/** Times a process from start to exit. Node cannot ask what a child has used, so that is read from Linux's /proc. */
export async function timeProcess({ argv: [command, ...args], env }: Process): Promise<Timing> {
  const cpuBefore = childrenCpuSeconds();
  const start = performance.now();
  const child = spawn(command, args, { env: { ...process.env, ...env }, stdio: ['ignore', 'ignore', 'pipe'] });
  let complaint = '';
  child.stderr.on('data', (text) => {
    complaint += text;
  });

  // The kernel keeps the peak, so polling can miss only what is added in the last few milliseconds.
  let residentKiB = 0;
  const poll = setInterval(() => {
    const [, peak = 0] = /VmHWM:\s*(\d+)/.exec(readFileSync(`/proc/${child.pid}/status`, 'utf8')) ?? [];
    residentKiB = Math.max(residentKiB, Number(peak));
  }, POLL_MS);
  child.once('exit', () => clearInterval(poll));
  const [status, signal] = await once(child, 'close').finally(() => clearInterval(poll));

  const wallSeconds = (performance.now() - start) / 1000;
  if (status !== 0) throw new Error(`ended with ${signal ?? `status ${status}`}: ${complaint.trim()}`);
  return { wallSeconds, cpuSeconds: childrenCpuSeconds() - cpuBefore, residentMiB: residentKiB / 1024 };
}

/** Fields 16 and 17 of proc_pid_stat(5), counted from field 3, which follows the command's name. */
function childrenCpuSeconds(): number {
  const stat = readFileSync('/proc/self/stat', 'utf8');
  const fields = stat.slice(stat.lastIndexOf(')') + 2).split(' ');
  return (Number(fields[16 - 3]) + Number(fields[17 - 3])) / TICKS_A_SECOND;
}
