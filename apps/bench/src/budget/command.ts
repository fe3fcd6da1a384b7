import { execFile } from 'node:child_process';
import { mkdirSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { promisify } from 'node:util';
import { suggestNames } from '@millrace/core';
import { localMemory } from '@millrace/runtime-memory';
import { Command, InvalidArgumentError } from 'commander';
import { ROW_BYTES, writeInput } from './input.ts';
import { OPERATORS } from './operators.ts';

const JOB = fileURLToPath(new URL('./job.js', import.meta.url));
const MEMORY = '128MiB';
const MOST_RESIDENT_MIB = 400;
/** On more rows, memory may grow by 15%, and the time for each row by 30%. */
const MOST_GROWTH = { memory: 1.15, time: 1.3 };

interface Flags {
  readonly only?: string;
  readonly megabytes: number;
  readonly scale: number;
  readonly parallelism: number;
}

interface Usage {
  readonly residentMiB: number;
  readonly cpuSeconds: number;
  readonly wallSeconds: number;
}

function whole(text: string): number {
  if (Number.isInteger(Number(text)) && Number(text) > 0) return Number(text);
  throw new InvalidArgumentError('It must be a whole number from 1 up.');
}

async function measure(name: string, input: string, rows: number, folder: string, threads: number): Promise<Usage> {
  mkdirSync(folder);
  try {
    const { stdout } = await promisify(execFile)(process.execPath, [JOB, name, input, folder, MEMORY, String(threads)]);
    const { figure, ...usage } = JSON.parse(stdout);
    const expected = OPERATORS[name].expected(rows);
    if (figure !== expected) throw new Error(`${name} gave ${figure}, but should give ${expected}.`);
    return usage;
  } finally {
    rmSync(folder, { recursive: true });
  }
}

/** Prints a line for each job, and gives the number that missed their goal. */
async function measureAll(names: readonly string[], { megabytes, scale, parallelism }: Flags, folder: string) {
  const first = new Map<string, Usage>();
  let missed = 0;
  console.log(`memory: ${MEMORY}, parallelism: ${parallelism}`);
  for (const times of new Set([1, scale])) {
    const [input, rows] = [join(folder, 'input.csv'), (megabytes * times * 1e6) / ROW_BYTES];
    writeInput(input, rows);
    for (const name of names) {
      const usage = await measure(name, input, rows, join(folder, name), parallelism);
      const base = first.get(name) ?? usage;
      first.set(name, base);
      const [memory, time] = [usage.residentMiB / base.residentMiB, usage.cpuSeconds / base.cpuSeconds];
      const holds =
        times === 1
          ? usage.residentMiB <= MOST_RESIDENT_MIB
          : memory <= MOST_GROWTH.memory && time <= MOST_GROWTH.time * times;
      if (!holds) missed++;
      const cells = [
        name.padEnd(10),
        `${megabytes * times} MB`.padStart(8),
        `${usage.residentMiB.toFixed(0)} MiB resident`.padStart(17),
        `${usage.wallSeconds.toFixed(1)} s`.padStart(8),
        `${usage.cpuSeconds.toFixed(1)} s of CPU`.padStart(15),
        ...(times === 1 ? [] : [`${memory.toFixed(2)}× the memory, ${time.toFixed(1)}× the CPU`]),
        holds ? 'holds' : 'MISSED',
      ];
      console.log(cells.join('  '));
    }
  }
  return missed;
}

export function budgetCommand(): Command {
  return new Command('budget')
    .description(`resident memory and time of each operator that holds rows, under a budget of ${MEMORY}`)
    .option('--only <names>', 'run only these operators, with commas between')
    .option('--megabytes <n>', 'the size of the input', whole, 1000)
    .option('--scale <n>', 'run each again on this many times the rows, and compare', whole, 1)
    .option('-p, --parallelism <n>', 'threads; each takes memory of its own', whole, 2)
    .action(async (flags: Flags, command: Command) => {
      const known = Object.keys(OPERATORS);
      const names = flags.only?.split(',') ?? known;
      for (const name of names.filter((each) => !known.includes(each))) {
        command.error(`There is no operator '${name}'. ${suggestNames(name, known, 'operators')}`, { exitCode: 2 });
      }
      // A budget's folder is removed however the process ends.
      const scratch = localMemory({ pages: false });
      const folder = scratch.memory.tempPath();
      mkdirSync(folder);
      if ((await measureAll(names, flags, folder).finally(scratch.close)) > 0) process.exitCode = 1;
    });
}
