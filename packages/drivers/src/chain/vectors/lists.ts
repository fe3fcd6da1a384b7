import { totalLength } from '@millrace/codec';
import type { Expression, Spans } from '@millrace/core';
import { truthPicks } from './logic.ts';
import { addresses, needleOf } from './text.ts';
import { gatherVector, mustCall, type Rows, type Vector, type VectorOf } from './vector.ts';

export type List = VectorOf<'list'>;
type SplitAt = Expression & { kind: 'splitAt' };

/** A kernel may write this many pieces past its last. */
const SPARE_PIECES = 8;
const UNITS = 2 ** 16;
const MOST_UNIT_SETS = 64;
const unitSets = new Map<string, Uint8Array>();

/** A bit for each UTF-16 unit, set if the regex matches it. Asking the regex itself leaves nothing to get wrong. */
function unitSet({ source, flags }: SplitAt['unit']): Uint8Array {
  const key = `${flags}/${source}`;
  let bits = unitSets.get(key);
  if (!bits) {
    const regex = new RegExp(source, flags);
    bits = new Uint8Array(UNITS / 8);
    for (let unit = 0; unit < UNITS; unit++)
      if (regex.test(String.fromCharCode(unit))) bits[unit >> 3] |= 1 << (unit & 7);
    if (unitSets.size === MOST_UNIT_SETS) unitSets.clear();
    unitSets.set(key, bits);
  }
  return bits;
}

/** Pieces are spans into the text that they came from, so no byte is copied. */
function pieces({ scratch, length }: Rows, text: Spans, fill: (out: Spans, ends: Int32Array) => void): List {
  const values = scratch.spans(totalLength(scratch.arena, text, length) + length + SPARE_PIECES);
  const ends = scratch.i32(length);
  fill(values, ends);
  return { kind: 'list', items: { kind: 'string', values }, count: ends[length - 1] ?? 0, ends };
}

export function split(rows: Rows, text: Spans, separator: Vector): List {
  const { address, size } = needleOf(rows, separator);
  if (size === 0) mustCall();
  return pieces(rows, text, (out, ends) => {
    const { kernels } = rows.scratch.arena;
    const into = [...addresses(out), ends.byteOffset] as const;
    if (size === 1) kernels.textSplitAtByte(...addresses(text), rows.length, address, ...into);
    else kernels.textSplit(...addresses(text), rows.length, address, size, ...into);
  });
}

export function splitAtUnits(rows: Rows, text: Spans, { unit, runs }: SplitAt): List {
  const { kernels } = rows.scratch.arena;
  const units = rows.scratch.u8(UNITS / 8);
  units.set(unitSet(unit));
  return pieces(rows, text, (out, ends) => {
    const at = [units.byteOffset, Number(runs)] as const;
    if (!kernels.textSplitAtUnits(...addresses(text), rows.length, ...at, ...addresses(out), ends.byteOffset))
      mustCall();
  });
}

export function listLengths({ scratch, length }: Rows, { ends }: List): Float64Array {
  const lengths = scratch.f64(length);
  for (let i = 0; i < length; i++) lengths[i] = ends[i] - (i === 0 ? 0 : ends[i - 1]);
  return lengths;
}

/** Each row's item at `index`, which counts from the end if it is negative. */
export function itemAt(rows: Rows, { items, ends }: List, index: number): Vector {
  const picks = rows.scratch.i32(rows.length);
  for (let i = 0, start = 0; i < rows.length; start = ends[i++]) {
    const pick = (index < 0 ? ends[i] : start) + index;
    picks[i] = pick >= start && pick < ends[i] ? pick : mustCall();
  }
  return gatherVector(rows, items, picks);
}

/** The row that each item belongs to. */
export function ownersOf({ scratch, length }: Rows, { count, ends }: List): Int32Array {
  const owners = scratch.i32(count);
  for (let row = 0, item = 0; row < length; row++) while (item < ends[row]) owners[item++] = row;
  return owners;
}

/** The items for which `mask` is 1. */
export function filterList({ scratch, length }: Rows, list: List, mask: Float64Array): List {
  const { picks, count } = truthPicks({ scratch, length: list.count }, mask);
  if (count === list.count) return list;
  const ends = scratch.i32(length);
  for (let row = 0, kept = 0; row < length; row++) {
    while (kept < count && picks[kept] < list.ends[row]) kept++;
    ends[row] = kept;
  }
  return { kind: 'list', items: gatherVector({ scratch, length: count }, list.items, picks), count, ends };
}
