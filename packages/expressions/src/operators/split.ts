import { type ColumnOf, isRegExp, type Spans } from '@millrace/core';
import type { Operand, Rows } from '../operands/operand.ts';
import { listOf } from './lists.ts';
import { addresses, boundedSize, needleOf, textColumn } from './text.ts';

/** A kernel may write this many pieces past its last. */
const SPARE_PIECES = 8;
const UNITS = 2 ** 16;
const MOST_UNIT_SETS = 64;
const unitSets = new Map<string, Uint8Array>();

/** One unit of text, as `\s`, `[^a-z]` or `,` is, and perhaps a `+`. */
const UNIT_OR_RUN = /^(\\[dDsStwW.|/]|\[(?:[^\]\\]|\\.)*\]|[^\\^$.*+?()[\]{}|])(\+?)$/;

/**
 * A bit for each UTF-16 unit, set if the regex matches it. The regex itself is run, so the set cannot disagree with it.
 */
function unitSet(source: string, flags: string): Uint8Array {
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

type Splitter = (outStarts: number, outEnds: number, rowEnds: number) => unknown;

function splitterOf(rows: Rows, text: Spans, separator: Operand): Splitter | undefined {
  const { kernels } = rows.scratch.arena;
  const from = [...addresses(text), rows.length] as const;
  const needle = needleOf(rows, separator);
  if (needle?.size === 1) return (...into) => kernels.textSplitAtByte(...from, needle.address, ...into);
  if (needle) return (...into) => kernels.textSplit(...from, needle.address, needle.size, ...into);
  const regex = separator.kind === 'scalar' ? separator.value : undefined;
  if (!isRegExp(regex) || /[^gi]/.test(regex.flags)) return undefined;
  const [, source, plus] = UNIT_OR_RUN.exec(regex.source) ?? [];
  if (!source) return undefined;
  const units = rows.scratch.u8(UNITS / 8);
  units.set(unitSet(source, regex.flags.replace('g', '')));
  return (...into) => kernels.textSplitAtUnits(...from, units.byteOffset, Number(plus === '+'), ...into);
}

/** At a string, or at a class of characters. Pieces are spans into the text that they came from, so no byte is copied. */
export function split(rows: Rows, text: Spans, separator: Operand): ColumnOf<'list'> | undefined {
  const { scratch, length } = rows;
  const size = boundedSize(rows, text);
  const splitter = splitterOf(rows, text, separator);
  if (size === undefined || !splitter) return undefined;
  const pieces = scratch.spans(size + length + SPARE_PIECES);
  const bounds = scratch.i32(length + 1).fill(0, 0, 1);
  if (splitter(...addresses(pieces), bounds.byteOffset + bounds.BYTES_PER_ELEMENT) === 0) return undefined;
  return listOf(bounds, textColumn(pieces));
}
