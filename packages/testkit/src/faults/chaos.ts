import { existsSync, mkdirSync, readdirSync, readlinkSync } from 'node:fs';
import { extname, join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { inspect } from 'node:util';
import type { DataSet, Sources } from '@millrace/api';
import { type ErrorCode, isMillraceError, KiB, MiB } from '@millrace/core';
import { model } from '../model/runner.ts';
import { withPlan } from '../random-plans/check.ts';
import { differenceOf } from '../random-plans/difference.ts';
import { randomPlan } from '../random-plans/plan.ts';
import { seededRandom } from '../random-plans/random.ts';
import { DESTINATIONS, EARLIER_RESULT, throughJson } from './destinations.ts';
import { FAULT_KINDS, type FaultKind, injectFault } from './fault.ts';

/** The plug-in that exposes a job, on all its threads, to what `injectFault` sets going. */
const faultPlugin = new URL(`./plugin${extname(import.meta.url)}`, import.meta.url);

/** The errors that each fault may end a job with. */
const EXCUSES: Record<FaultKind | 'abort', readonly ErrorCode[]> = {
  'short-write': [],
  'short-read': [],
  'full-disk': ['IO_FAILED'],
  'commit-error': ['IO_FAILED'],
  'read-error': ['IO_FAILED', 'BLOCK_LOST'],
  'open-error': ['IO_FAILED', 'BLOCK_LOST'],
  'lost-file': ['IO_FAILED', 'BLOCK_LOST'],
  'damaged-block': ['IO_FAILED', 'BLOCK_LOST'],
  'worker-death': ['WORKER_FAILED'],
  abort: ['ABORTED'],
};
const HANG_MS = 120_000;

/** How one case went. */
export interface ChaosOutcome {
  readonly fault: FaultKind | 'abort';
  readonly struck: boolean;
  /** The code that the job failed with, if it did. */
  readonly error?: ErrorCode;
}

function caseOf(seed: number) {
  const random = seededRandom(~seed);
  const fault = random.pick([...FAULT_KINDS, 'damaged-block', 'full-disk', 'abort'] as const);
  const parallelism = random.pick([1, 2, 2, 3]);
  // Each failure on a worker starts a new one, which costs as much as several whole cases.
  const executor = fault === 'worker-death' || random.chance(0.08) ? 'threads' : 'inline';
  const heavy = random.chance(0.15);
  return {
    fault,
    chance: random.pick([0.05, 0.2, 0.2, 0.5, 0.5]),
    times: fault.startsWith('short') ? Infinity : random.pick([1, 1, 1, 2, 3, executor === 'inline' ? Infinity : 1]),
    destination: random.pick(['array', 'file', 'file', 'folder'] as const),
    size: heavy ? { rows: 100, padding: 3000 } : { rows: 40 },
    options: {
      parallelism,
      executor,
      memory: parallelism * (heavy ? 256 * KiB : random.pick([256 * KiB, 256 * KiB, 8 * MiB])),
      shuffle: random.pick(['auto', 'memory', 'bypass', 'sort', 'push']),
      compress: random.chance(0.2),
      retries: random.pick([0, 1, 1, 3]),
    },
  } as const;
}

/** Linux lists what a process has open. A file that has been removed, as a cache's is, shows as `PATH (deleted)`. */
function openBeneath(folder: string): string[] {
  if (!existsSync('/proc/self/fd')) return [];
  return readdirSync('/proc/self/fd').flatMap((fd) => {
    try {
      const path = readlinkSync(`/proc/self/fd/${fd}`);
      return path.startsWith(folder) && !path.includes('millrace-cache-') ? [path] : [];
    } catch {
      return []; // It has been closed since.
    }
  });
}

/**
 * Runs the random plan of `seed` under a random fault. It throws unless the job gave the model's result, or failed with
 * an error that the fault explains and kept the earlier result; and unless it left no file behind, and none open.
 */
export async function checkChaos(sources: Sources, seed: number): Promise<ChaosOutcome> {
  const chosen = caseOf(seed);
  const { fault, chance, times, options } = chosen;
  const plan = randomPlan(seed, chosen.size);
  const modelled = await withPlan(plan, model, (set) => set.collect());
  const written = chosen.destination === 'array' ? null : throughJson(modelled);

  async function attempt(set: DataSet, folder: string): Promise<ChaosOutcome> {
    const [tempDir, outputs] = [join(folder, 'temp'), join(folder, 'outputs')];
    for (const path of [tempDir, outputs]) mkdirSync(path);
    const destination = DESTINATIONS[written ? chosen.destination : 'array'](outputs);
    const signal = fault === 'abort' ? AbortSignal.timeout(seed % 8) : undefined;
    const end =
      fault === 'abort' ? () => Number(signal?.aborted) : injectFault({ kind: fault, folder, chance, times, seed });
    const timer = new AbortController();
    const error: unknown = await Promise.race([
      destination.run(set, { ...options, tempDir, signal, plugins: [faultPlugin] }).then(
        () => undefined,
        (thrown) => thrown,
      ),
      sleep(HANG_MS, new Error('The job hangs.'), timer).catch(() => {}),
    ]);
    timer.abort();
    const strikes = end();

    if (error !== undefined) {
      const excused = strikes > (fault === 'worker-death' ? options.retries : 0);
      if (!(excused && isMillraceError(error) && EXCUSES[fault].includes(error.code))) throw error;
    }
    const difference = differenceOf(destination.records(), error ? EARLIER_RESULT : (written ?? modelled), plan);
    if (difference !== null) throw new Error(difference, { cause: error });
    const left = [...readdirSync(tempDir), ...readdirSync(outputs).filter((name) => name !== 'result')];
    if (left.length > 0) throw new Error(`It left ${left.join(', ')}.`, { cause: error });
    // A worker may close its files a moment after the job has ended.
    for (let waits = 0; openBeneath(folder).length > 0; waits++) {
      if (waits === 100) throw new Error(`It left open ${openBeneath(folder).join(', ')}.`, { cause: error });
      await sleep(20);
    }
    return { fault, struck: strikes > 0, error: isMillraceError(error) ? error.code : undefined };
  }

  try {
    return await withPlan(plan, sources, attempt);
  } catch (cause) {
    const settings = inspect(chosen, { breakLength: Infinity, compact: true });
    throw new Error(`Chaos seed ${seed}, ${settings}\n${plan.code}`, { cause });
  }
}
