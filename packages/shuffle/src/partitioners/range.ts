import { MillraceError, type Partitioner } from '@millrace/core';
import type { Arena } from '@millrace/kernels';
import { checkCount } from '../partition-checks.ts';
import { bytesOfKey } from './key-bytes.ts';
import { RangeTable } from './range-table.ts';

/** Where the ranges come from, and how they are used. */
export type RangeOptions = (
  | { /** Keys that are typical of the data, in any order. */ readonly sample: readonly unknown[] }
  | {
      /** The canonical bytes of each partition's last key but the last, ascending, as the engine samples them. */ readonly bounds: readonly Uint8Array[];
    }
) & {
  /** For each part of the key, whether it descends. */
  readonly descending?: readonly boolean[];
  /**
   * This map task's position among all of them, from 0 to 1. A key that equals several bounds is then spread over their
   * partitions, earlier map tasks to earlier ones. So a hot key makes no hot partition, and the sort stays stable.
   */
  readonly position?: number;
  /** With the arena of the heap that the keys are on, the partitioner has `assign`. */
  readonly arena?: Arena;
};

/** The `n - 1` keys that cut a sample into equal parts. A key that fills several parts is there several times. */
export function rangeBounds(sample: readonly Uint8Array[], n: number): Uint8Array[] {
  checkCount(n);
  if (sample.length === 0) return [];
  // Latin-1 strings sort as their bytes do, without a native call for each comparison.
  const sorted = sample.map((key) => Buffer.from(key.buffer, key.byteOffset, key.length).toString('latin1')).sort();
  const cut = (i: number) => sorted[Math.ceil(((i + 1) * sorted.length) / n) - 1];
  return Array.from({ length: n - 1 }, (_, i) => new Uint8Array(Buffer.from(cut(i), 'latin1')));
}

/**
 * Sends lower keys to lower partitions, so that sorting each partition sorts the whole. Partition `i` takes the keys
 * up to and including bound `i`. An array is a key of several parts.
 */
export function rangePartitioner(options: RangeOptions & { readonly arena: Arena }): Required<Partitioner>;
export function rangePartitioner(options: RangeOptions): Partitioner;
export function rangePartitioner(options: RangeOptions): Partitioner {
  if (!options || !('sample' in options || 'bounds' in options)) {
    throw new MillraceError('BAD_OPTION', 'A range partitioner needs typical keys: rangePartitioner({ sample }).');
  }
  const { arena, descending, position } = options;
  const tables = new Map<number, RangeTable>();

  function tableFor(n: number): RangeTable {
    let table = tables.get(n);
    if (table) return table;
    checkCount(n);
    const encode = (key: unknown) => bytesOfKey(key, descending);
    const bounds = 'bounds' in options ? options.bounds : rangeBounds(options.sample.map(encode), n);
    if (bounds.length >= n) {
      throw new MillraceError('BAD_OPTION', `${bounds.length} bounds need ${bounds.length + 1} partitions, not ${n}.`);
    }
    table = new RangeTable(bounds, position);
    tables.set(n, table);
    return table;
  }

  const partition: Partitioner['partition'] = (key, n) => tableFor(n).find(bytesOfKey(key, descending));
  return arena ? { partition, assign: (keys, n, out) => tableFor(n).assign(arena, keys, out) } : { partition };
}
