import { execFileSync } from 'node:child_process';
import { mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { range, readCsv } from '@millrace/engine';
import { localMemory } from '@millrace/runtime-memory';
import { Argument, Command } from 'commander';
import { writeInput } from '../budget/input.ts';
import { JOBS } from './jobs.ts';

const JOB = fileURLToPath(new URL('./job.js', import.meta.url));
const ROWS = 1_000_000;
const MOST_HOLD_MS = 50;
const MOST_STOP_MS = 1000;

/** From the signal until the job has rejected, while every worker is in a function that never returns. */
async function timeToStop(): Promise<number> {
  const signal = AbortSignal.timeout(2000);
  let abortedAt = Number.NaN;
  signal.addEventListener('abort', () => {
    abortedAt = performance.now();
  });
  const stuck = range(1e6).filter(() => {
    for (;;);
  });
  await stuck.count({ signal }).catch(() => {});
  return performance.now() - abortedAt;
}

function verdict(holds: boolean): string {
  if (!holds) process.exitCode = 1;
  return holds ? 'holds' : 'MISSED';
}

export function serverCommand(): Command {
  return new Command('server')
    .description('the longest that a job holds the event loop, and how soon one stops (Linux)')
    .addArgument(new Argument('[jobs...]', 'run only these').choices(Object.keys(JOBS)))
    .action(async (names: string[]) => {
      // A budget's folder is removed however the process ends.
      const scratch = localMemory({ pages: false });
      const folder = scratch.memory.tempPath();
      const input = join(folder, 'input.csv');
      mkdirSync(folder);
      writeInput(input, ROWS);
      for (const extension of ['parquet', 'arrow', 'jsonl.gz']) await readCsv(input).write(`${input}.${extension}`);
      console.log("The longest hold in ms of CPU (and by the clock), in a process's first job and in its second");
      for (const name of names.length > 0 ? names : Object.keys(JOBS)) {
        const output = execFileSync(process.execPath, [JOB, name, input, folder], { encoding: 'utf8' });
        const holds: { cpu: number; wall: number }[] = JSON.parse(output);
        const cells = holds.map(({ cpu, wall }) => `${cpu.toFixed(0)} (${wall.toFixed(0)})`.padStart(12));
        console.log(name.padEnd(10), ...cells, verdict(holds.every(({ cpu }) => cpu <= MOST_HOLD_MS)));
      }
      await scratch.close();
      const stop = await timeToStop();
      console.log(`A job whose function never returns stops in ${stop.toFixed(0)} ms`, verdict(stop <= MOST_STOP_MS));
    });
}
