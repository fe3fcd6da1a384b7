import { flatten } from '@millrace/columns';
import { type Column, type ColumnOf, type DataType, nanosPerTick, TYPES } from '@millrace/core';
import { type Operand, type Rows, seenAs } from '../operands/operand.ts';
import { generated } from './loops.ts';

/**
 * A formula for the number in row `i`: pieces of source, between the heap's arrays and the constants that it reads. Arithmetic
 * only puts terms together, so a whole formula becomes one loop, which reads through selection vectors and scales
 * decimals as it goes. The source is made of operators, and never of a user's text.
 */
export interface Term {
  readonly kind: 'term';
  readonly pieces: readonly (Term | string | number | HeapArray)[];
}

/** The furthest from 1970 that a `Date` can be. */
export const MOST_MILLIS = 8.64e15;
/** A float holds the powers of ten up to this one exactly. */
const LARGEST_EXACT_POWER = 22;

const HELPERS = {
  clip: (millis: number) => (Math.abs(millis) <= MOST_MILLIS ? millis : Number.NaN),
  // The remainder of two floats is a call into C.
  remainder: (a: number, b: number) => (a > 0 && b > 0 && (a | 0) === a && (b | 0) === b ? (a | 0) % (b | 0) : a % b),
};

export function term(...pieces: Term['pieces']): Term {
  return { kind: 'term', pieces };
}

type HeapArray = Float64Array | Int32Array | Uint8Array;

/** By the size of an item, the name of a view on the whole heap. */
const VIEWS = { 8: 'floats', 4: 'ints', 1: 'bytes' } as Readonly<Record<number, string>>;

/**
 * A term's source, in which what it reads is named by its place among `inputs`. An array and the `[` after it become
 * `floats[0 | a0 + `, with `a0` as its first item's index in the whole heap. V8 builds a constant view's address and
 * length into the loop, which makes it over twice as fast.
 */
function sourceOf({ pieces }: Term, inputs: (number | HeapArray)[]): string {
  let source = '';
  for (let i = 0; i < pieces.length; i++) {
    const piece = pieces[i];
    if (typeof piece === 'string') source += piece;
    else if (typeof piece === 'number') source += `n${inputs.push(piece) - 1}`;
    else if (!ArrayBuffer.isView(piece)) source += sourceOf(piece, inputs);
    else {
      const place = inputs.includes(piece) ? inputs.indexOf(piece) : inputs.push(piece) - 1;
      source += `${VIEWS[piece.BYTES_PER_ELEMENT]}[0 | a${place} + ${(pieces[++i] as string).slice(1)}`;
    }
  }
  return source;
}

function loopSource(formula: string, inputs: readonly (number | HeapArray)[]): string {
  const declared = inputs.map((input, i) =>
    typeof input === 'number'
      ? `const n${i} = +inputs[${i}];`
      : `const a${i} = inputs[${i}].byteOffset / ${input.BYTES_PER_ELEMENT} | 0;`,
  );
  return `const floats = new Float64Array(buffer), ints = new Int32Array(buffer), bytes = new Uint8Array(buffer);
    return (out, length, inputs) => {
      ${declared.join(' ')}
      const first = out.byteOffset >>> 3;
      for (let i = 0; i < length; i++) floats[0 | first + i] = ${formula};
    };`;
}

/** Runs a term's loop. */
export function numbersOf({ scratch, length }: Rows, given: Term): Float64Array {
  const inputs: (number | HeapArray)[] = [];
  const formula = sourceOf(given, inputs);
  if (formula === 'floats[0 | a0 + i]') return inputs[0] as Float64Array;
  const { heap } = scratch.arena;
  const loop = generated<(out: Float64Array, length: number, inputs: unknown[]) => void>(
    heap,
    formula,
    () => loopSource(formula, inputs),
    { buffer: heap.buffer, ...HELPERS },
  );
  const out = scratch.f64(length);
  loop(out, length, inputs);
  return out;
}

export function floatColumn(values: Float64Array): ColumnOf<'f64'> {
  return { kind: 'f64', type: TYPES.float64, values };
}

function meaningOf(type: DataType, stored: Term): Term | undefined {
  if (type.kind === 'decimal')
    return type.scale > LARGEST_EXACT_POWER ? undefined : term('(', stored, ` / 1e${type.scale})`);
  if (type.kind !== 'date' && type.kind !== 'timestamp') return stored;
  const tick = nanosPerTick(type);
  return tick < 1e6 ? term('Math.floor(', stored, ` / ${1e6 / tick})`) : term('clip(', stored, ` * ${tick / 1e6})`);
}

/** 64-bit integers as a term, if numbers hold them. Of a timestamp, only the milliseconds have to fit. */
function longTerm({ scratch, length }: Rows, column: Column): Term | undefined {
  const { type, nulls, values } = flatten(scratch, column, length) as ColumnOf<'i64'>;
  const perMilli = type.kind === 'timestamp' ? Math.max(1, 1e6 / nanosPerTick(type)) : 1;
  const out = scratch.f64(length);
  if (
    !scratch.arena.kernels.narrowIntegers(values.byteOffset, nulls?.byteOffset ?? 0, length, perMilli, out.byteOffset)
  )
    return undefined;
  return meaningOf(perMilli > 1 ? TYPES.instant : type, term(out, '[i]'));
}

function storedTerm(rows: Rows, column: Column, { kind, values }: ColumnOf<'f64' | 'i53'>): Term | undefined {
  const meaning = (stored: Term) => (kind === 'f64' ? stored : meaningOf(column.type, stored));
  if (column.kind !== 'dictionary') return meaning(term(values, '[i]'));
  if (column.size * 8 > rows.length) return meaning(term(values, '[', column.codes, '[i]]'));
  // A small dictionary's entries are scaled, and not its rows.
  const entry = meaning(term(values, '[i]'));
  return entry && term(numbersOf({ scratch: rows.scratch, length: column.size }, entry), '[', column.codes, '[i]]');
}

/** `Number(value)`, for operands that are numbers, booleans, dates or null. */
export function termOf(rows: Rows, operand: Operand | Term): Term | undefined {
  if (operand.kind === 'term') return operand;
  if (operand.kind === 'values' || operand.kind === 'records') return undefined;
  const seen = seenAs(operand);
  const isNumeric = seen === 'number' || seen === 'integer' || seen === 'boolean' || seen === 'date';
  if (operand.kind === 'scalar') {
    const { value } = operand;
    return isNumeric || value === null || value === undefined ? term(Number(value)) : undefined;
  }
  if (!isNumeric) return undefined;
  const flat = operand.kind === 'dictionary' ? operand.entries : operand;
  let value: Term | undefined;
  if (flat.kind === 'i64') value = longTerm(rows, operand);
  else if (flat.kind === 'f64' || flat.kind === 'i53') value = storedTerm(rows, operand, flat);
  const { nulls } = operand;
  return value && nulls ? term('(', nulls, '[i] === 0 ? ', value, ' : ', nulls, '[i] === 1 ? 0 : NaN)') : value;
}
