import { TIME_UNITS, type TimeUnit } from '@millrace/core';
import { EQUAL, GREATER, LESS, type ValueTest } from './conditions.ts';
import type { Reading } from './leaf-column.ts';
import type { Leaf } from './schema.ts';
import { bytesIn } from './thrift-reader.ts';

/** The fields of a `Statistics`. */
const FIELD = { oldMax: 1, oldMin: 2, nulls: 3, distinct: 4, max: 5, min: 6 };

/** The statistics of a chunk or a page. Their bounds leave out NaN, which passes no comparison. */
export interface Statistics {
  /** The least and the greatest value, each as the PLAIN encoding has it, without a length. */
  readonly bounds: readonly [Uint8Array, Uint8Array] | undefined;
  /**
   * Whether the bounds are from before Parquet defined an order for each type, and are right only for signed numbers.
   */
  readonly areOld: boolean;
  readonly mayHoldNull: boolean;
  readonly isAllNull: boolean;
  /** How many different values there are, if the writer counted. */
  readonly distinct?: number;
}

export function statisticsOf(struct: unknown, entries: number): Statistics | undefined {
  if (!Array.isArray(struct)) return undefined;
  const areOld = struct[FIELD.min] === undefined;
  const least = bytesIn(struct[areOld ? FIELD.oldMin : FIELD.min]);
  const greatest = bytesIn(struct[areOld ? FIELD.oldMax : FIELD.max]);
  const bounds = least && greatest && ([least, greatest] as const);
  return {
    bounds,
    areOld,
    mayHoldNull: struct[FIELD.nulls] !== 0,
    isAllNull: !bounds && struct[FIELD.nulls] === entries,
    distinct: typeof struct[FIELD.distinct] === 'number' ? struct[FIELD.distinct] : undefined,
  };
}

/** Tests reach no further. */
const LONGEST_INTEGER = 16;

type Bound = number | bigint | Uint8Array;

function integerOf(bytes: Uint8Array, { kind }: Leaf['layout']): bigint {
  const digits = kind === 'big-endian' ? bytes : bytes.toReversed();
  const unsigned = digits.reduce((sum, digit) => (sum << 8n) | BigInt(digit), 0n);
  return kind === 'unsigned' ? unsigned : BigInt.asIntN(bytes.length * 8, unsigned);
}

function floatOf(bytes: Uint8Array): number {
  const view = new DataView(bytes.buffer, bytes.byteOffset, bytes.length);
  if (bytes.length > 2) return bytes.length === 4 ? view.getFloat32(0, true) : view.getFloat64(0, true);
  const half = view.getUint16(0, true);
  const [exponent, fraction] = [(half >> 10) & 31, half & 1023];
  if (exponent === 31) return Number.NaN;
  return (half >> 15 ? -1 : 1) * (exponent === 0 ? fraction : (1024 + fraction) * 2 ** (exponent - 1)) * 2 ** -24;
}

function timeText(ticks: number, unit: TimeUnit): string | undefined {
  const digits = 3 * TIME_UNITS.indexOf(unit);
  const seconds = Math.floor(ticks / 10 ** digits);
  if (seconds < 0 || seconds >= 86_400) return undefined;
  const fraction = `.${String(ticks % 10 ** digits).padStart(digits, '0')}`.replace(/\.?0*$/, '');
  return new Date(seconds * 1000).toISOString().slice(11, 19) + fraction;
}

/** A bound in the form that a test compares. Nothing if it is of no use. */
function boundOf({ leaf: { physical, type, layout }, firstSafeDate }: Reading, bytes: Uint8Array): Bound | undefined {
  if (physical === 'BOOLEAN') return bytes[0];
  // Text may have been cut short in the middle of a character, and is a bound on the bytes all the same.
  if (type.kind === 'string' && type.format !== 'uuid') return bytes;
  if (layout.width > 0 && bytes.length !== layout.width) return undefined;
  if (type.kind === 'string')
    return Buffer.from(
      Buffer.from(bytes)
        .toString('hex')
        .replace(/^(.{8})(.{4})(.{4})(.{4})/, '$1-$2-$3-$4-'),
    );
  if (layout.kind === 'float') return Number.isNaN(floatOf(bytes)) ? undefined : floatOf(bytes);
  if (bytes.length > LONGEST_INTEGER) return undefined;
  const integer = integerOf(bytes, layout);
  if (type.kind !== 'time') return integer < (firstSafeDate ?? integer) ? undefined : integer;
  const text = timeText(Number(integer), type.unit);
  return text === undefined ? undefined : Buffer.from(text);
}

function mayPass(test: ValueTest, least: Bound, greatest: Bound): boolean {
  if (test.kind !== 'texts')
    return test.low <= test.high && (least as number) <= test.high && (greatest as number) >= test.low;
  return test.comparisons.every(({ constant, passing }) => {
    const [low, high] = [least, greatest].map((bound) => Buffer.compare(bound as Uint8Array, constant));
    return passing & ((low < 0 ? LESS : 0) | (low <= 0 && high >= 0 ? EQUAL : 0) | (high > 0 ? GREATER : 0));
  });
}

/** The least and the greatest value, if they can be trusted. */
export function boundsOf(reading: Reading, { bounds, areOld }: Statistics): [Bound, Bound] | undefined {
  const { physical, layout } = reading.leaf;
  if (!bounds || (areOld && (layout.kind === 'unsigned' || physical.endsWith('BYTE_ARRAY')))) return undefined;
  const [least, greatest] = bounds.map((bytes) => boundOf(reading, bytes));
  return least === undefined || greatest === undefined ? undefined : [least, greatest];
}

/** Whether statistics prove that no row passes a test. */
export function rulesOut(reading: Reading, statistics: Statistics | undefined, test: ValueTest): boolean {
  if (!statistics || (statistics.mayHoldNull && test.keepsNull)) return false;
  if (statistics.isAllNull) return true;
  const bounds = boundsOf(reading, statistics);
  return bounds !== undefined && !mayPass(test, ...bounds);
}

/** Whether statistics show that a test of a range would remove nothing, and so is not worth making. */
export function passesAll(reading: Reading, statistics: Statistics | undefined, test: ValueTest): boolean {
  if (!statistics || test.kind === 'texts' || (statistics.mayHoldNull && !test.keepsNull)) return false;
  const bounds = boundsOf(reading, statistics);
  return bounds !== undefined && (bounds[0] as number) >= test.low && (bounds[1] as number) <= test.high;
}
