// The entry of the process that measures one implementation. V8 tunes a call site to what it has seen there, so in a
// shared process each implementation would be slowed by those before it.
import { messageOf } from '@millrace/core';
import { Bench } from 'tinybench';
import { SUITES, type SuiteName } from '../suites/index.ts';
import { loadPlugins } from './plugins.ts';
import { type Measurement, nameOf, type Setup } from './suite.ts';

export interface Assignment extends Omit<Setup, 'plugin'> {
  readonly suite: SuiteName;
  readonly implementation: string;
  /** The least time to spend on each cell. */
  readonly milliseconds: number;
}

/** The process is sent the name of a cell for each of its turns. It answers with one of these, the last time. */
export type Answer = Measurement | { readonly fault: string };
/** It answers with this while it wants more turns. */
export type Unfinished = 'unfinished';

/** A turn ends with the first run after this long. */
const TURN_MS = 40;
/** A run that takes longer than this has warmed itself up, and is timed only twice. */
const SLOW_MS = 700;

const assignment: Assignment = JSON.parse(process.argv[2]);
const { implementation, milliseconds, pluginPaths, folder, rows } = assignment;
const loading = Promise.all([SUITES[assignment.suite].load(), loadPlugins(pluginPaths, folder)]);

let measured = 0;
let turnBegan = 0;
/** By cell, what lets a measurement that has begun go on. */
const resumers = new Map<unknown, () => void>();

/** Lets the other measurements run, and waits for the next turn. */
async function giveWay(name: unknown): Promise<void> {
  if (performance.now() - turnBegan < TURN_MS) return;
  process.send?.('unfinished' satisfies Unfinished);
  await new Promise<void>((resolve) => resumers.set(name, resolve));
  resumers.delete(name);
}

async function measure(name: unknown): Promise<Measurement> {
  const [suite, plugin] = await loading;
  const [cell] = suite.cells.filter((each) => nameOf(each) === name);
  const trial = await suite.trial(implementation, cell, { ...assignment, plugin });
  const began = performance.now();
  const findings = await trial.check();
  const slow = performance.now() - began > SLOW_MS;
  // In a process's first cell, V8 has all of the code still to optimize.
  const warmupTime = measured++ === 0 ? milliseconds * 3 : milliseconds / 3;
  const runs = slow ? { iterations: 2, warmup: false } : { iterations: 5, warmupIterations: 1, warmupTime };
  const bench = new Bench({ time: milliseconds, throws: true, ...runs });
  const run = async () => void (await trial.run());
  const [{ result }] = await bench.add(implementation, run, { async: true, beforeEach: () => giveWay(name) }).run();
  if (result.state !== 'completed') throw new Error(`its benchmark was ${result.state}`);
  const { mean, rme, samplesCount } = result.latency;
  return {
    implementation,
    cell,
    rowsPerSecond: (rows / mean) * 1000,
    marginPercent: rme,
    runs: samplesCount,
    ...findings,
  };
}

process.on('message', async (name) => {
  turnBegan = performance.now();
  const resume = resumers.get(name);
  if (resume) return resume();
  const answer: Answer = await measure(name).catch((error) => ({ fault: messageOf(error) }));
  process.send?.(answer);
});
