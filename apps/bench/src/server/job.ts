// One job, twice, in a process of its own: job.js NAME INPUT FOLDER
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { JOBS } from './jobs.ts';

/** How long this thread has run. Unlike the clock, it leaves out waiting for a core on a busy machine. */
const cpuMs = () => Number.parseInt(readFileSync('/proc/thread-self/schedstat', 'latin1'), 10) / 1e6;

async function longestHold(work: () => Promise<unknown>): Promise<{ cpu: number; wall: number }> {
  const longest = { cpu: 0, wall: 0 };
  let last = { cpu: cpuMs(), wall: performance.now() };
  const timer = setInterval(() => {
    const now = { cpu: cpuMs(), wall: performance.now() };
    for (const clock of ['cpu', 'wall'] as const) longest[clock] = Math.max(longest[clock], now[clock] - last[clock]);
    last = now;
  }, 1);
  await work();
  await sleep(5);
  clearInterval(timer);
  return longest;
}

const [name, input, tempDir] = process.argv.slice(2);
const work = JOBS[name](input, join(tempDir, 'output'), { tempDir });
console.log(JSON.stringify([await longestHold(work), await longestHold(work)]));
