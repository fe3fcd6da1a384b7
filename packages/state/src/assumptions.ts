// The optimizer chooses joins, combiners and partition counts from estimates. If those moved with each new file, so would
// the plan, and no task could be reused. So a source is planned for as it was first seen, until it has far outgrown that.
import { availableParallelism } from 'node:os';
import { dirname, resolve } from 'node:path';
import {
  type ColumnStatistics,
  type FileInfo,
  isPlainObject,
  MiB,
  type Source,
  type SourceEstimates,
  type SourceFacts,
} from '@millrace/core';
import { digestOf } from './digest.ts';
import type { Store } from './store/store.ts';

/** A source is estimated anew once it is this many times as large, if it is large enough for the plan to matter. */
const MOST_GROWTH = 16;
const LEAST_REPLANNED = 256 * MiB;

/** What a job is planned for. */
export interface Machine {
  readonly parallelism: number;
  readonly memory: number;
}

interface SourceMetadata {
  readonly name: string;
  readonly machine: Machine;
  readonly bytes: number | null;
  readonly rows: number | null;
  /** By the columns that they have, where that depends on the job. */
  readonly samples: Map<string, readonly unknown[]>;
  readonly statistics: Map<string, ColumnStatistics | undefined>;
  /** The last of its files when it was last seen. */
  lastFile: string | undefined;
}

/**
 * The keys under which a source may have been recorded, most specific first. A shell expands a glob to a list of files,
 * which may lose its first as well as gain a last.
 */
function keysOf(source: Source | undefined): string[] {
  if (source?.kind !== 'files') return [digestOf(['source', source?.kind])];
  const keyOf = (place: string) => digestOf(['source', resolve(place), source.format, source.options]);
  const [first, ...others] = source.paths;
  return [keyOf(first), ...(others.length > 0 ? [keyOf(`${dirname(first)}/**/**`)] : [])];
}

/** The estimates that one source is planned with. `source` is undefined for a cached set. */
export class Assumptions {
  readonly hasOutgrown: boolean;
  readonly #store: Store;
  readonly #keys: readonly string[];
  readonly #metadata: SourceMetadata;
  readonly #isFiles: boolean;
  #isSaved: boolean;

  constructor(
    store: Store,
    source: Source | undefined,
    files: readonly FileInfo[],
    facts: SourceFacts,
    machine: Machine,
  ) {
    this.#store = store;
    this.#keys = keysOf(source);
    this.#isFiles = files.length > 0 && facts.bytes !== null;
    const [sure, likely] = this.#keys.map((key) => store.metadata<SourceMetadata>(key));
    const old = sure ?? (files.some(({ path }) => path === likely?.lastFile) ? likely : undefined);
    const { bytes, rows } = facts;
    const most = Math.max(LEAST_REPLANNED, (old?.bytes ?? Infinity) * MOST_GROWTH);
    this.hasOutgrown = this.#isFiles && (bytes as number) > most;
    // A first try on one thread should not leave every later run with one thread's partitions.
    const parallelism = Math.max(machine.parallelism, availableParallelism());
    const lastFile = files.at(-1)?.path;
    const anew = { name: this.#keys[0], machine: { ...machine, parallelism }, bytes, rows, lastFile };
    this.#metadata = old && !this.hasOutgrown ? old : { ...anew, samples: new Map(), statistics: new Map() };
    this.#isSaved = this.#metadata === sure && sure.lastFile === lastFile;
    this.#metadata.lastFile = lastFile;
  }

  get name(): string {
    return this.#metadata.name;
  }

  get machine(): Machine {
    return this.#metadata.machine;
  }

  /** The stored estimates. One that the optimizer asks for the first time is taken from `facts`, and stored. */
  estimates(facts: SourceFacts): SourceEstimates | undefined {
    if (!this.#isFiles) return undefined;
    const { bytes, rows, samples, statistics } = this.#metadata;
    const once = <T>(known: Map<string, T>, key: string, find: () => T): T => {
      if (!known.has(key)) {
        // As a later run will see it.
        known.set(key, structuredClone(find()));
        this.#isSaved = false;
      }
      return known.get(key) as T;
    };
    return {
      bytes,
      rows,
      sample() {
        const [first] = facts.statistics ? facts.sample() : [];
        return once(samples, isPlainObject(first) ? Object.keys(first).join() : '', facts.sample);
      },
      statistics: (member) =>
        once(statistics, String(member), () => {
          const { isNeverNull: _, ...estimates } = facts.statistics?.(member) ?? {};
          return estimates;
        }),
    };
  }

  save(): void {
    if (!this.#isSaved) for (const key of this.#keys) this.#store.setMetadata(key, this.#metadata);
    this.#isSaved = true;
  }
}
