import { type Cluster, GiB, MillraceError, parseSize } from '@millrace/core';
import type { Storage } from '@millrace/runtime';
import { slotsOf } from '../coordinator/applications.ts';
import { heldBySpark } from '../coordinator/held-by-spark.ts';
import { openSpark } from '../coordinator/spark-executor.ts';
import { type JobMessage, SPARK_SHUFFLE } from '../messages.ts';

/** A cluster's default budget for each process, since this machine's size says nothing about its executors. */
const DEFAULT_PROCESS_BYTES = GiB;

// This and variables.ts need esbuild, which an executor's process does not have.
const engineAt = (entry: string) => async () => (await import('./bundle-entry.ts')).bundleEntry(entry);

/** The tasks that a master on this machine runs at once, by its name. NaN for `local[*]`. */
function localSlots(master: string): number {
  const [first = 1, second = 1] = master.match(/\d+|\*/g)?.map(Number) ?? [];
  return master.startsWith('local-cluster') ? first * second : first;
}

/** Sends Spark the engine and a job's code, so that an executor needs only Node. */
export const spark: Cluster<Storage> = {
  shuffle: { name: SPARK_SHUFFLE, manager: heldBySpark },

  async settle(given, { threads, mostThreads, entry }) {
    if ((given.shuffle ?? 'auto') !== 'auto') {
      throw new MillraceError('BAD_OPTION', 'On Spark, Spark does the shuffling. Leave out `shuffle`.');
    }
    const { master = 'local[*]', memory, signal = new AbortController().signal } = given;
    if (master.startsWith('local')) {
      return { master, memory, parallelism: given.parallelism ?? Math.min(localSlots(master) || threads, mostThreads) };
    }
    let { parallelism } = given;
    if (parallelism === undefined && entry !== undefined) {
      const budget =
        memory === undefined
          ? { bytes: DEFAULT_PROCESS_BYTES, sharers: 1 }
          : { bytes: parseSize(memory, 'memory'), sharers: 0 };
      parallelism = Math.min(await slotsOf({ master, budget, engine: engineAt(entry) }, signal), mostThreads);
    }
    parallelism ??= threads;
    return { master, parallelism, memory: memory ?? parallelism * DEFAULT_PROCESS_BYTES };
  },

  async open({ master, parallelism, processBytes, entry, setup, code, nodes, outputs, storage, signal }) {
    const { variablesFor } = await import('./variables.ts');
    const job: JobMessage = { setup, variables: await variablesFor(code, nodes, master, outputs) };
    return openSpark({
      master,
      budget: { bytes: processBytes, sharers: 1 },
      engine: engineAt(entry),
      setup: job,
      lanes: parallelism,
      // Only a loop's shuffles would grow without bound.
      releasesEarly: nodes.some(({ kind }) => kind === 'iterate' || kind === 'iterateDelta'),
      storage,
      signal,
    });
  },
};
