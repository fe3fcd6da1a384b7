import type { Column } from '@millrace/core';
import type { Scratch } from '@millrace/kernels';
import { totalLength } from './spans.ts';

/** A column as a kernel takes it. `assembly/inline/column.ts` has the layout, and `assembly/keys.ts` the flags. */
export interface ColumnRecord {
  readonly column?: Column;
  readonly flags?: number;
  readonly prefix?: Uint8Array;
}

const KINDS = { f64: 0, utf8: 1, encoded: 2 };
const CONSTANT = 3;
const WORDS = 8;
/** The most that a tag and a number, a length or a terminator take. */
const MOST_OVERHEAD = 10;

/** Lays columns out for a kernel. `room` is enough for `length` rows or keys made of them. */
export function layOutColumns(
  scratch: Scratch,
  records: readonly ColumnRecord[],
  length: number,
): { address: number; room: number } {
  const words = scratch.i32(records.length * WORDS).fill(0);
  let room = length;
  records.forEach(({ column, flags = 0, prefix }, i) => {
    const at = i * WORDS;
    words[at] = column ? KINDS[column.kind] : CONSTANT;
    if (column?.kind === 'f64') {
      words[at + 1] = column.values.byteOffset;
    } else if (column) {
      words[at + 1] = column.values.start.byteOffset;
      words[at + 2] = column.values.end.byteOffset;
      room += totalLength(scratch.arena, column.values, length);
    }
    words[at + 3] = column?.nulls?.byteOffset ?? 0;
    words[at + 4] = flags;
    if (prefix) {
      words[at + 5] = scratch.allocate(prefix.length);
      words[at + 6] = prefix.length;
      scratch.arena.heap.bytes.set(prefix, words[at + 5]);
    }
    room += length * (MOST_OVERHEAD + words[at + 6]);
  });
  return { address: words.byteOffset, room };
}
