import { readFileSync, writeFileSync } from 'node:fs';
import { cpus, tmpdir, totalmem } from 'node:os';
import { join, resolve } from 'node:path';
import { formatSize, suggestNames } from '@millrace/core';
import { Command, InvalidArgumentError } from 'commander';
import { drawChart } from './chart.ts';
import { type Outcome, runContest, type Settings } from './contest.ts';
import { withFigures } from './page.ts';
import { describeSuite, suitesOf } from './summary.ts';
import { packagesIn, supplyPackages } from './supplies.ts';
import { loadWorkloads } from './workload.ts';

interface Flags extends Settings {
  readonly json?: string;
  readonly svg?: string;
  readonly page?: string;
  readonly list?: boolean;
}

export function peersCommand(): Command {
  return new Command('peers')
    .description('time whole jobs against DuckDB, Polars, GNU sort and hand-written scripts')
    .argument('[workloads...]', 'which workloads or suites to run (default: all)')
    .option('--list', 'name the workloads, and run none')
    .option('--scale <x>', "multiply the inputs' sizes", positive(Number.isFinite), 1)
    .option('--runs <n>', 'runs of each contender, of which the median counts', positive(Number.isInteger), 3)
    .option('--threads <n>', 'threads for each contender', positive(Number.isInteger), 2)
    .option('--dir <dir>', 'where inputs and peers are kept', fromUser, join(tmpdir(), 'millrace-bench'))
    .option('--json <file>', 'where the figures go (default: peers.json in --dir)', fromUser)
    .option('--svg <file>', 'where the chart goes (default: peers.svg in --dir)', fromUser)
    .option('--page <file>', "a Markdown page whose suites' tables are replaced", fromUser)
    .action(compare);
}

/** `npm run` starts in the repository's root, wherever the user was. */
const fromUser = (path: string) => resolve(process.env.INIT_CWD ?? '.', path);

const positive = (isAllowed: (value: number) => boolean) => (text: string) => {
  if (Number(text) > 0 && isAllowed(Number(text))) return Number(text);
  throw new InvalidArgumentError('It must be above 0, and whole if it is a count.');
};

async function compare(names: string[], flags: Flags, command: Command): Promise<void> {
  const all = await loadWorkloads();
  const known = [...new Set(all.flatMap(({ suite, name }) => [suite, name]))];
  for (const name of names.filter((each) => !known.includes(each))) {
    command.error(`There is no workload '${name}'. ${suggestNames(name, known, 'workloads')}`, { exitCode: 2 });
  }
  const chosen = all.filter(({ suite, name }) => names.length === 0 || names.includes(name) || names.includes(suite));
  if (flags.list)
    return console.log(chosen.map(({ suite, name, about }) => suite.padEnd(10) + name.padEnd(20) + about).join('\n'));
  if (process.platform !== 'linux') command.error('CPU time and memory are read from /proc, so this needs Linux.');

  const peers = Object.assign(
    {},
    ...chosen.flatMap(({ inputs, contenders }) => [...inputs, ...contenders].map(({ needs }) => needs)),
  );
  supplyPackages(peers, packagesIn(flags.dir));

  const { scale, runs, threads, json = join(flags.dir, 'peers.json'), svg = join(flags.dir, 'peers.svg') } = flags;
  const machine = { cpu: cpus()[0].model, cores: cpus().length, memory: formatSize(totalmem()), node: process.version };
  console.log(tableLine('workload', 'contender', 'wall s', 'CPU s', 'RSS MiB', 'ratio', 'goal'));
  const outcomes: Outcome[] = [];
  for (const workload of chosen) {
    const outcome = await runContest(workload, flags);
    console.log(describe(outcome));
    outcomes.push(outcome);
    // The whole suite takes long, and one that is interrupted keeps what it has measured.
    writeFileSync(json, `${JSON.stringify({ machine, peers, scale, runs, threads, outcomes }, null, 2)}\n`);
    writeFileSync(svg, drawChart(suitesOf(outcomes)));
  }
  const suites = suitesOf(outcomes);
  for (const suite of suites) console.log(`${suite.name}: ${describeSuite(suite)}`);
  if (flags.page) writeFileSync(flags.page, withFigures(readFileSync(flags.page, 'utf8'), suites, scale));
  console.error(`Wrote ${json} and ${svg}`);
  if (outcomes.some(({ fault }) => fault !== undefined)) process.exitCode = 1;
}

function describe({ workload, goal, standings, fault }: Outcome): string {
  if (fault !== undefined) return `${workload.padEnd(20)}FAILED: ${fault}`;
  const lines = standings.map(({ name, wallSeconds, cpuSeconds, residentMiB, ratio }, i) => {
    const figures = [wallSeconds.toFixed(2), cpuSeconds.toFixed(2), residentMiB.toFixed(0), ratio.toFixed(2)];
    if (i > 0) return tableLine('', name, ...figures);
    return tableLine(workload, name, ...figures, goal.toFixed(2)) + (ratio > goal ? '  missed' : '');
  });
  return lines.join('\n');
}

function tableLine(workload: string, contender: string, ...figures: string[]): string {
  return workload.padEnd(20) + contender.padEnd(14) + figures.map((figure) => figure.padStart(9)).join('');
}
