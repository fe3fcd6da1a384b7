// What the expressions of `--where` and `--derive` call to read text as a boolean, a time or an integer.

const SAYS_YES = /^(true|t|yes|y)$/i;
const SAYS_NO = /^(false|f|no|n)$/i;
/** ISO 8601, from a year alone to a time with an offset. */
const TIME = /^(\d{4}(?:-\d\d){0,2})(?:[T ](\d\d:\d\d(?::\d\d(?:\.\d+)?)?) ?(?:Z|UTC|([+-]\d\d):?(\d\d)?)?)?$/;

export function truthIn(text: string): boolean | undefined {
  return SAYS_YES.test(text) ? true : SAYS_NO.test(text) ? false : undefined;
}

/** Milliseconds since 1970. Without an offset, a time is in UTC, as a function sees one from Parquet. */
export function timeIn(text: string): number | undefined {
  const parts = TIME.exec(text);
  if (!parts) return undefined;
  const time = Date.parse(`${parts[1]}T${parts[2] ?? '00:00'}${parts[3] ?? '+00'}:${parts[4] ?? '00'}`);
  return Number.isNaN(time) ? undefined : time;
}

type Operand = string | number | bigint | null;

const narrowed = (value: bigint) => (Number.isSafeInteger(Number(value)) ? Number(value) : value);

/** As a function sees a 64-bit integer: a number, or a bigint where a number would round. */
function integerIn(cell: Operand): Operand {
  if (typeof cell !== 'string') return typeof cell === 'bigint' ? narrowed(cell) : cell;
  if (cell !== '' && !/^-?\d+$/.test(cell)) throw new RangeError(`'${cell}' is used as an integer, but is none`);
  return cell === '' ? null : narrowed(BigInt(cell));
}

/** Each takes two numbers or two bigints. */
const OPERATIONS: Record<string, (a: number, b: number) => number> = {
  '+': (a, b) => a + b,
  '-': (a, b) => a - b,
  '*': (a, b) => a * b,
  '/': (a, b) => a / b,
  '%': (a, b) => a % b,
  '&': (a, b) => a & b,
  '|': (a, b) => a | b,
  '^': (a, b) => a ^ b,
  '<<': (a, b) => a << b,
  '>>': (a, b) => a >> b,
};

type Numeric = number | bigint;

const ascending = (a: Numeric, b: Numeric) => Number(a > b) - Number(a < b);
const itself = ([value]: Numeric[]) => value;

/** The functions of `Math` that give an integer for integers. The others take the nearest number. */
const EXACT_MATH: Record<string, (values: Numeric[]) => Numeric> = {
  max: (values) => values.toSorted(ascending)[values.length - 1],
  min: (values) => values.toSorted(ascending)[0],
  abs: ([value]) => (value < 0 ? -value : value),
  floor: itself,
  ceil: itself,
  round: itself,
  trunc: itself,
};

export const NO_NUMBER =
  'is added to a number, but is none. If it means null, set --nulls in CSV. To join them, write a template literal';

export const EXACT_OPERATORS = Object.keys(OPERATIONS);

/** By the names that an expression's code has for them. A cell that says something else is an error. */
export const READERS = {
  $boolean(cell: string | null): boolean | null {
    const truth = cell ? truthIn(cell) : null;
    if (truth === undefined) throw new RangeError(`'${cell}' is used as true or false, but is neither`);
    return truth;
  },
  /** For a column that was empty in the sample. Any other value stays as it is. */
  $maybeBoolean(cell: unknown): unknown {
    if (typeof cell !== 'string') return cell;
    if (/^(true|false)$/i.test(cell)) return truthIn(cell);
    if (!SAYS_NO.test(cell)) return cell;
    throw new RangeError(
      `'${cell}' may mean false. If it does, give its column the type 'boolean?' in --types. If not, compare it with null`,
    );
  },
  $number(cell: unknown): unknown {
    if (typeof cell !== 'string') return cell;
    if (Number.isNaN(Number(cell))) throw new RangeError(`'${cell}' ${NO_NUMBER}`);
    return /^-?\d{16,}$/.test(cell) ? integerIn(cell) : Number(cell);
  },
  $integer: integerIn,
  /** Arithmetic that is exact where its operands and its result are integers. Null counts as 0, as it does in JavaScript. */
  $exact(left: Operand, operator: string, right: Operand): Operand {
    if (operator === '+' && (typeof left === 'string' || typeof right === 'string')) return `${left}${right}`;
    const [a, b] = [left, right].map((cell) => cell ?? 0) as number[];
    const areIntegers = [a, b].every((value) => typeof value === 'bigint' || Number.isInteger(value));
    const divides = operator === '/' || operator === '%';
    if (!areIntegers || (divides && Number(b) === 0) || (operator === '/' && BigInt(a) % BigInt(b) !== 0n))
      return OPERATIONS[operator](Number(a), Number(b));
    return narrowed(OPERATIONS[operator](BigInt(a) as never, BigInt(b) as never) as never);
  },
  /** A function of `Math` that is exact for integers. */
  $math(name: string, ...operands: Operand[]): Operand {
    const values = operands.map((cell) => (typeof cell === 'bigint' ? cell : Number(cell)));
    if (!values.some((value) => typeof value === 'bigint') || values.some(Number.isNaN) || !EXACT_MATH[name])
      return (Math[name as 'max'] as typeof Math.max)(...values.map(Number));
    return EXACT_MATH[name](values);
  },
  $time(cell: string | null): number | null {
    const time = cell ? timeIn(cell) : null;
    if (time === undefined) throw new RangeError(`'${cell}' is used as a date or a time, but is none`);
    return time;
  },
};
