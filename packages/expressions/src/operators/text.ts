import { decodeStrings, encodeStrings, flatten, gatherSpans, totalLength } from '@millrace/columns';
import { type Column, type ColumnOf, MiB, type Spans, TYPES, UNDEFINED } from '@millrace/core';
import { hasNulls, isColumn, type Operand, type Rows, type Selection, seenAs } from '../operands/operand.ts';
import { valuesOf } from '../operands/values.ts';
import { floatColumn, numbersOf, term, termOf } from './numbers.ts';
import { booleanColumn } from './selections.ts';

// Each of these gives nothing where bytes cannot give JavaScript's answer.

/** Some kernels take scratch memory in proportion to their text, so they are given no more than this. */
const MOST_TEXT = 4 * MiB;

/** Spans as kernels take them. */
export function addresses({ start, end }: Spans): [starts: number, ends: number] {
  return [start.byteOffset, end.byteOffset];
}

export function textColumn(values: Spans, nulls?: Uint8Array): ColumnOf<'utf8'> {
  return { kind: 'utf8', type: TYPES.string, values, nulls };
}

/** Where the bytes of `text` are on the heap. */
export function placeText({ scratch }: Rows, text: string): { address: number; size: number } {
  const { start, end } = encodeStrings(scratch, [text]);
  return { address: start[0], size: end[0] - start[0] };
}

/** The text of a column of strings, which is arbitrary where it is null. */
export function spansOf({ scratch, length }: Rows, column: Column): Spans {
  return (flatten(scratch, column, length) as ColumnOf<'utf8'>).values;
}

/** The text of an operand that is a string in every row. */
export function textOf(rows: Rows, operand: Operand): Spans | undefined {
  if (seenAs(operand) !== 'string') return undefined;
  if (isColumn(operand)) return hasNulls(rows, operand) ? undefined : spansOf(rows, operand);
  const { address, size } = placeText(rows, (operand as Operand & { kind: 'scalar' }).value as string);
  const spans = rows.scratch.spans(rows.length);
  spans.start.fill(address);
  spans.end.fill(address + size);
  return spans;
}

/** How many bytes some text has, unless that is too many to take scratch memory for. */
export function boundedSize({ scratch, length }: Rows, text: Spans): number | undefined {
  const size = totalLength(scratch.arena, text, length);
  return size <= MOST_TEXT ? size : undefined;
}

/** The strings of the rows that a kernel has left to JavaScript. */
export function stringsAt({ scratch }: Rows, text: Spans, { picks, count }: Selection): string[] {
  return count === 0 ? [] : decodeStrings(scratch.arena, gatherSpans(scratch, text, picks, count), count);
}

/** Puts what JavaScript made of those rows among the kernel's results. */
export function putStrings(
  { scratch }: Rows,
  out: Spans,
  { picks, count }: Selection,
  strings: readonly string[],
): Spans {
  const made = count > 0 ? encodeStrings(scratch, strings) : out;
  for (let i = 0; i < count; i++) {
    out.start[picks[i]] = made.start[i];
    out.end[picks[i]] = made.end[i];
  }
  return out;
}

/** A constant to search for. Half of a surrogate pair could match half of a character, which bytes cannot show. */
export function needleOf(rows: Rows, operand: Operand | undefined): { address: number; size: number } | undefined {
  const value = operand?.kind === 'scalar' ? operand.value : undefined;
  return typeof value === 'string' && value !== '' && value.isWellFormed() ? placeText(rows, value) : undefined;
}

export function textLengths({ scratch, length }: Rows, text: Spans): Float64Array {
  const out = scratch.f64(length);
  scratch.arena.kernels.textLengths(...addresses(text), length, out.byteOffset);
  return out;
}

/** Zero where the two are equal. With `ordered`, negative where `a < b`. */
export function compareText({ scratch, length }: Rows, a: Spans, b: Spans, ordered: boolean): Float64Array | undefined {
  const out = scratch.f64(length);
  const { kernels } = scratch.arena;
  return kernels.textCompare(...addresses(a), ...addresses(b), length, Number(ordered), out.byteOffset)
    ? out
    : undefined;
}

/** `String(value)` for primitives. */
function stringified(rows: Rows, operand: Operand): Spans | undefined {
  const seen = seenAs(operand);
  if (seen === 'date' || seen === 'object' || seen === 'mixed') return undefined;
  if (operand.kind === 'scalar') return textOf(rows, { kind: 'scalar', value: String(operand.value) });
  const text = textOf(rows, operand);
  if (text) return text;
  const values = valuesOf(rows, operand);
  const strings = new Array<string>(rows.length);
  for (let row = 0; row < rows.length; row++) strings[row] = String(values[row]);
  return encodeStrings(rows.scratch, strings);
}

/** Each part as a string, one after another. */
export function joined(rows: Rows, parts: readonly Operand[]): Column | undefined {
  const { scratch, length } = rows;
  if (parts.some((part) => ['date', 'object', 'mixed'].includes(seenAs(part)))) return undefined;
  let whole: Spans | undefined;
  for (const part of parts) {
    const text = stringified(rows, part);
    if (!text) return undefined;
    if (!whole) {
      whole = text;
      continue;
    }
    const [before, added] = [boundedSize(rows, whole), boundedSize(rows, text)];
    if (before === undefined || added === undefined) return undefined;
    const out = scratch.spans(length);
    const into = [scratch.allocate(before + added), ...addresses(out)] as const;
    if (!scratch.arena.kernels.textConcat(...addresses(whole), ...addresses(text), length, ...into)) return undefined;
    whole = out;
  }
  return whole && textColumn(whole);
}

/** `Number(text)`. The kernel knows plain decimals, and any other text goes to `parse`. */
export function parsedNumbers(rows: Rows, text: Spans, parse: (text: string) => number = Number): ColumnOf<'f64'> {
  const { scratch, length } = rows;
  const [values, picks] = [scratch.f64(length), scratch.i32(length)];
  const count = scratch.arena.kernels.textToNumbers(...addresses(text), length, values.byteOffset, picks.byteOffset);
  for (const [i, string] of stringsAt(rows, text, { picks, count }).entries()) values[picks[i]] = parse(string);
  return floatColumn(values);
}

/** The kernel knows ASCII. The rest of Unicode is left to JavaScript, for just the rows that have some. */
function changeCase(rows: Rows, text: Spans, upper: boolean): Column | undefined {
  const { scratch, length } = rows;
  const size = boundedSize(rows, text);
  if (size === undefined) return undefined;
  const [out, picks] = [scratch.spans(length), scratch.i32(length)];
  const into = [scratch.allocate(size), ...addresses(out), picks.byteOffset] as const;
  const others = {
    picks,
    count: scratch.arena.kernels.textChangeCase(...addresses(text), length, Number(upper), ...into),
  };
  const changed = stringsAt(rows, text, others).map((string) => (upper ? string.toUpperCase() : string.toLowerCase()));
  return textColumn(putStrings(rows, out, others, changed));
}

function cut(rows: Rows, name: string, text: Spans, [first, last]: readonly Operand[]): Column | undefined {
  const { scratch, length } = rows;
  const isOpen = !last || (last.kind === 'scalar' && last.value === undefined);
  const [firstTerm, lastTerm] = [first && termOf(rows, first), isOpen ? undefined : termOf(rows, last)];
  // An end that is `undefined` is not 0, as other values that are no numbers are.
  if (!firstTerm || (!isOpen && (!lastTerm || (isColumn(last) && last.nulls)))) return undefined;
  const lengths = textLengths(rows, text);
  const firsts = numbersOf(rows, firstTerm);
  const lasts = lastTerm ? numbersOf(rows, lastTerm) : lengths;
  const [froms, tos] = [scratch.i32(length), scratch.i32(length)];
  const isAt = name === 'at';
  const outside = isAt ? scratch.u8(length) : undefined;
  const given = [firsts.byteOffset, lasts.byteOffset, lengths.byteOffset, length] as const;
  const rules = [
    Number(name === 'slice' || isAt),
    Number(name === 'substring'),
    Number(name === 'charAt' || isAt),
  ] as const;
  const into = [froms.byteOffset, tos.byteOffset, outside?.byteOffset ?? 0, UNDEFINED] as const;
  const nulls = scratch.arena.kernels.sliceBounds(...given, ...rules, ...into) ? outside : undefined;
  const out = scratch.spans(length);
  const bounds = [lengths.byteOffset, froms.byteOffset, tos.byteOffset] as const;
  return scratch.arena.kernels.textSlice(...addresses(text), length, ...bounds, ...addresses(out))
    ? textColumn(out, nulls)
    : undefined;
}

function search(rows: Rows, name: string, text: Spans, sought: Operand): Column | undefined {
  const { kernels } = rows.scratch.arena;
  const out = rows.scratch.f64(rows.length);
  const needle = needleOf(rows, sought);
  if (!needle) {
    const needles = textOf(rows, sought);
    const where = [Number(name === 'startsWith'), Number(name === 'endsWith')] as const;
    const isExact =
      needles &&
      kernels.textSearchEach(...addresses(text), ...addresses(needles), rows.length, ...where, out.byteOffset);
    return isExact ? booleanColumn(out) : undefined;
  }
  const both = [...addresses(text), rows.length, needle.address, needle.size] as const;
  if (name === 'includes') kernels.textIncludes(...both, out.byteOffset);
  else kernels.textHasAffix(...both, Number(name === 'endsWith'), out.byteOffset);
  return booleanColumn(out);
}

function indexOf(rows: Rows, text: Spans, sought: Operand, last: boolean): Column | undefined {
  const { scratch, length } = rows;
  const needle = needleOf(rows, sought);
  if (!needle) return undefined;
  const [end, missed] = [scratch.i32(length), scratch.u8(length)];
  const from = [...addresses(text), length, needle.address, needle.size] as const;
  scratch.arena.kernels.textFind(...from, Number(last), end.byteOffset, missed.byteOffset);
  return floatColumn(numbersOf(rows, term(textLengths(rows, { ...text, end }), '[i] - ', missed, '[i]')));
}

function trim({ scratch, length }: Rows, text: Spans, atStart: boolean, atEnd: boolean): Column {
  const out = scratch.spans(length);
  scratch.arena.kernels.textTrim(...addresses(text), length, Number(atStart), Number(atEnd), ...addresses(out));
  return textColumn(out);
}

export function textMethod(rows: Rows, name: string, text: Spans, args: readonly Operand[]): Column | undefined {
  switch (name) {
    case 'at':
    case 'charAt':
      return args.length === 1 ? cut(rows, name, text, args) : undefined;
    case 'slice':
    case 'substring':
      return cut(rows, name, text, args);
    case 'startsWith':
    case 'endsWith':
    case 'includes':
      return args.length === 1 ? search(rows, name, text, args[0]) : undefined;
    case 'indexOf':
    case 'lastIndexOf':
      return args.length === 1 ? indexOf(rows, text, args[0], name === 'lastIndexOf') : undefined;
    case 'toLowerCase':
    case 'toUpperCase':
      return changeCase(rows, text, name === 'toUpperCase');
    case 'trim':
    case 'trimStart':
    case 'trimEnd':
      return trim(rows, text, name !== 'trimEnd', name !== 'trimStart');
    default:
      return undefined;
  }
}
