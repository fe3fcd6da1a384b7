import { decodeStrings, encodeStrings, gatherSpans, totalLength } from '@millrace/codec';
import type { Spans, TextMethod } from '@millrace/core';
import { placeText, textOf, toNumbers, toStrings } from './conversions.ts';
import { filled } from './loops.ts';
import { mustCall, type Rows, type Vector } from './vector.ts';

/** Spans as kernels take them. */
export function addresses({ start, end }: Spans): [starts: number, ends: number] {
  return [start.byteOffset, end.byteOffset];
}

/** A constant to search for. Half of a surrogate pair could match half of a character, which bytes cannot show. */
export function needleOf(rows: Rows, vector: Vector): { address: number; size: number } {
  const value = vector.kind === 'constant' ? vector.value : undefined;
  return typeof value === 'string' && value.isWellFormed() ? placeText(rows, value) : mustCall();
}

export function textLengths({ scratch, length }: Rows, text: Spans): Float64Array {
  const out = scratch.f64(length);
  scratch.arena.kernels.textLengths(...addresses(text), length, out.byteOffset);
  return out;
}

/** Zero where the two are equal. With `ordered`, negative where `a < b`. */
export function compareText({ scratch, length }: Rows, a: Spans, b: Spans, ordered: boolean): Float64Array {
  const out = scratch.f64(length);
  const exact = scratch.arena.kernels.textCompare(
    ...addresses(a),
    ...addresses(b),
    length,
    Number(ordered),
    out.byteOffset,
  );
  return exact ? out : mustCall();
}

function concatenate({ scratch, length }: Rows, a: Spans, b: Spans): Spans {
  const { arena } = scratch;
  const [aBytes, bBytes] = [totalLength(arena, a, length), totalLength(arena, b, length)];
  if (aBytes === 0 || bBytes === 0) return aBytes === 0 ? b : a;
  const out = scratch.spans(length);
  const room = scratch.allocate(aBytes + bBytes);
  return arena.kernels.textConcat(...addresses(a), ...addresses(b), length, room, ...addresses(out)) ? out : mustCall();
}

/** Each part as a string, one after another. */
export function joined(rows: Rows, parts: readonly Vector[]): Vector {
  const texts = parts
    .filter((part) => part.kind !== 'constant' || part.value !== '')
    .map((part) => toStrings(rows, part));
  if (texts.length === 0) return { kind: 'constant', value: '' };
  return { kind: 'string', values: texts.reduce((text, part) => concatenate(rows, text, part)) };
}

/** The kernel knows ASCII. The rest of Unicode is left to JavaScript, for just the rows that have some. */
function changeCase({ scratch, length }: Rows, text: Spans, upper: boolean): Spans {
  const { arena } = scratch;
  const out = scratch.spans(length);
  const others = scratch.i32(length);
  const room = scratch.allocate(totalLength(arena, text, length));
  const count = arena.kernels.textChangeCase(
    ...addresses(text),
    length,
    Number(upper),
    room,
    ...addresses(out),
    others.byteOffset,
  );
  if (count === 0) return out;
  const strings = decodeStrings(arena, gatherSpans(scratch, text, others, count), count);
  const changed = encodeStrings(
    scratch,
    strings.map((string) => (upper ? string.toUpperCase() : string.toLowerCase())),
  );
  for (let i = 0; i < count; i++) {
    out.start[others[i]] = changed.start[i];
    out.end[others[i]] = changed.end[i];
  }
  return out;
}

function within(index: number, length: number): number {
  return Math.min(Math.max(index, 0), length);
}

function cut(rows: Rows, name: 'slice' | 'substring' | 'charAt' | 'at', text: Spans, args: readonly Vector[]): Spans {
  const { scratch, length } = rows;
  const lengths = textLengths(rows, text);
  const isOpen = !args[1] || (args[1].kind === 'constant' && args[1].value === undefined);
  const firsts = toNumbers(rows, args[0]);
  const lasts = isOpen ? lengths : toNumbers(rows, args[1]);
  const froms = scratch.i32(length);
  const tos = scratch.i32(length);
  const countsBack = name === 'slice' || name === 'at';
  for (let i = 0; i < length; i++) {
    let from = Math.trunc(firsts[i]) || 0;
    let to = Math.trunc(lasts[i]) || 0;
    if (countsBack && from < 0) from += lengths[i];
    if (countsBack && to < 0) to += lengths[i];
    if (name === 'at' || name === 'charAt') to = from + 1;
    // Past either end, `at` gives undefined.
    if (name === 'at' && (from < 0 || to > lengths[i])) mustCall();
    froms[i] = within(name === 'substring' ? Math.min(from, to) : from, lengths[i]);
    tos[i] = within(Math.max(from, to), lengths[i]);
  }
  const out = scratch.spans(length);
  const bounds = [lengths.byteOffset, froms.byteOffset, tos.byteOffset] as const;
  return scratch.arena.kernels.textSlice(...addresses(text), length, ...bounds, ...addresses(out)) ? out : mustCall();
}

function search(rows: Rows, name: 'startsWith' | 'endsWith' | 'includes', text: Spans, needle: Vector): Float64Array {
  const { kernels } = rows.scratch.arena;
  const out = rows.scratch.f64(rows.length);
  if (needle.kind !== 'constant') {
    const both = [...addresses(text), ...addresses(textOf(rows, needle))] as const;
    const where = [Number(name === 'startsWith'), Number(name === 'endsWith')] as const;
    return kernels.textSearchEach(...both, rows.length, ...where, out.byteOffset) ? out : mustCall();
  }
  const { address, size } = needleOf(rows, needle);
  if (size === 0) return filled(rows, 1);
  if (name === 'includes') kernels.textIncludes(...addresses(text), rows.length, address, size, out.byteOffset);
  else
    kernels.textHasAffix(...addresses(text), rows.length, address, size, Number(name === 'endsWith'), out.byteOffset);
  return out;
}

function trim({ scratch, length }: Rows, text: Spans, atStart: boolean, atEnd: boolean): Spans {
  const out = scratch.spans(length);
  scratch.arena.kernels.textTrim(...addresses(text), length, Number(atStart), Number(atEnd), ...addresses(out));
  return out;
}

export function textMethod(
  rows: Rows,
  name: Exclude<TextMethod, 'split'>,
  text: Spans,
  args: readonly Vector[],
): Vector {
  switch (name) {
    case 'at':
    case 'charAt':
    case 'slice':
    case 'substring':
      return { kind: 'string', values: cut(rows, name, text, args) };
    case 'startsWith':
    case 'endsWith':
    case 'includes':
      return { kind: 'boolean', values: search(rows, name, text, args[0]) };
    case 'toLowerCase':
    case 'toUpperCase':
      return { kind: 'string', values: changeCase(rows, text, name === 'toUpperCase') };
    case 'trim':
    case 'trimStart':
    case 'trimEnd':
      return { kind: 'string', values: trim(rows, text, name !== 'trimEnd', name !== 'trimStart') };
  }
}
