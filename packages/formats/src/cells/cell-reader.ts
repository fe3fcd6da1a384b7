import { columnOf, type Scratch } from '@millrace/columns';
import {
  type ColumnOf,
  type DataType,
  Decimal,
  type FlatColumn,
  type Member,
  TIME_UNITS,
  type TypeOf,
} from '@millrace/core';
import { indexJsonSpans } from '../json/json-column.ts';
import type { CellColumn } from './cell-type.ts';
import { type DateOptions, formatOf, MONTH_NAMES, stepsOfFormat } from './dates.ts';
import { type NumberCells, numberColumn, parseNumbers, type TextCells } from './number-cells.ts';
import { placesOf, plainAmount, plainNumber, readNumber } from './numbers.ts';
import { TimeZone } from './time-zone.ts';

/** Called for each cell that does not fit its column. `text` is null for an empty cell in a column that allows none. */
export type OnMisfit = (row: number, column: CellColumn, text: string | null) => void;

/** Hears of each decimal that was written with a currency's sign. */
export type OnCurrency = (row: number, column: CellColumn, sign: string) => void;

const CURRENCY = /[A-Z]{0,2}\p{Sc}/u;
const DIGITS_OF_64_BITS = 19;
const PLAIN_DECIMAL = /^[+-]?(\d+\.?\d*|\.\d+)(e[+-]?\d{1,2})?$/i;

/** Turns a column of text into values of its type, for any format. A cell that does not fit gets an arbitrary value. */
export class CellReader {
  readonly #scratch: Scratch;
  readonly #onMisfit: OnMisfit;
  readonly #onCurrency: OnCurrency;
  readonly #options: DateOptions;
  readonly #zone: TimeZone | undefined;
  /** For each column, the addresses of its pattern's steps and of the months' names; 0 for ISO 8601. */
  readonly #formats = new Map<Member, readonly [steps: number, months: number]>();

  constructor(scratch: Scratch, options: DateOptions, onMisfit: OnMisfit, onCurrency: OnCurrency) {
    this.#scratch = scratch;
    this.#onMisfit = onMisfit;
    this.#onCurrency = onCurrency;
    this.#options = options;
    this.#zone = options.timeZone === undefined ? undefined : new TimeZone(options.timeZone);
  }

  /** For every type but plain text. */
  read(column: CellColumn, given: TextCells, length: number): FlatColumn {
    const { type, style } = column;
    const { spans } = given;
    const hasNulls = this.#scratch.arena.kernels.markEmptySpans(
      spans.start.byteOffset,
      spans.end.byteOffset,
      length,
      given.nulls.byteOffset,
    );
    const cells = { spans, nulls: given.nulls, hasNulls: hasNulls !== 0 };
    if (type.kind === 'float') return this.numbers(column, parseNumbers(this.#scratch, cells, length, style.decimal));
    const nulls = hasNulls ? cells.nulls : undefined;
    this.#refuseNulls(column, nulls, length);
    switch (type.kind) {
      case 'boolean':
        return { kind: 'i53', type, values: this.#booleans(column, cells, length), nulls };
      case 'integer':
      case 'decimal':
        return { ...this.#scaled(column, type, cells, length), nulls };
      case 'date':
      case 'timestamp':
        return { ...this.#dates(column, type, cells, length), nulls };
      default: {
        const { kinds, malformed } = indexJsonSpans(this.#scratch, spans, nulls, length);
        for (let row = 0; malformed > 0 && row < length; row++)
          if (kinds[row] === 0) this.#refuse(column, cells, [row]);
        return { kind: 'utf8', type, values: spans, nulls };
      }
    }
  }

  /** Finishes a column of floats that the kernels have begun. */
  numbers(column: CellColumn, cells: NumberCells): ColumnOf<'f64'> {
    const { type, style } = column;
    const { length } = cells.values;
    const numbers = numberColumn(this.#scratch, cells, style.among === 'integers', (text, row) => {
      const value = readNumber(text, style);
      if (value !== undefined) return { value, places: placesOf(text, style.decimal) };
      this.#onMisfit(row, column, text);
      return undefined;
    });
    this.#refuseNulls(column, cells.nulls, length);
    if (type.kind !== 'float' || type.bits === 64) return numbers;
    const left = this.#scratch.i32(length);
    const count = this.#scratch.arena.kernels.roundToFloats(cells.values.byteOffset, length, left.byteOffset);
    if (cells.spans) this.#refuse(column, { spans: cells.spans }, left.subarray(0, count));
    return { ...numbers, type };
  }

  #refuseNulls(column: CellColumn, nulls: Uint8Array | undefined, length: number): void {
    if (nulls && !column.nullable)
      for (let row = 0; row < length; row++) if (nulls[row]) this.#onMisfit(row, column, null);
  }

  #textAt({ spans }: Pick<TextCells, 'spans'>, row: number): string {
    return this.#scratch.arena.heap.bytes.toString('utf8', spans.start[row], spans.end[row]);
  }

  #refuse(column: CellColumn, cells: Pick<TextCells, 'spans'>, rows: Iterable<number>): void {
    for (const row of rows) this.#onMisfit(row, column, this.#textAt(cells, row));
  }

  #booleans(column: CellColumn, cells: TextCells, length: number): Float64Array {
    const [values, left] = [this.#scratch.f64(length), this.#scratch.i32(length)];
    const count = this.#scratch.arena.kernels.parseBooleans(
      ...addressesOf(cells),
      length,
      values.byteOffset,
      left.byteOffset,
    );
    this.#refuse(column, cells, left.subarray(0, count));
    return values;
  }

  #formatOf(member: Member): readonly [steps: number, months: number] {
    const format = this.#formats.has(member) ? undefined : formatOf(this.#options, member);
    if (format !== undefined) {
      const [{ arena }, steps] = [this.#scratch, stepsOfFormat(format)];
      const [copy, months] = [arena.i32(steps.length), arena.u8(MONTH_NAMES.length)];
      copy.set(steps);
      months.set(Buffer.from(MONTH_NAMES));
      this.#formats.set(member, [copy.byteOffset, months.byteOffset]);
    }
    return this.#formats.get(member) ?? [0, 0];
  }

  /** The unit is the declared one, or a finer one if a cell has more digits. */
  #dates(column: CellColumn, declared: TypeOf<'date' | 'timestamp'>, cells: TextCells, length: number): FlatColumn {
    const scratch = this.#scratch;
    const { kernels } = scratch.arena;
    const [values, finer, left] = [scratch.f64(length), scratch.i32(length), scratch.i32(length)];
    const days = Number(declared.kind === 'date');
    const into = [values.byteOffset, finer.byteOffset] as const;
    const zone = declared.kind === 'timestamp' && declared.zoned ? this.#zone : undefined;
    const isLocal = zone && scratch.u8(length);
    const form = [...this.#formatOf(column.member), days] as const;
    const count = kernels.parseDates(
      ...addressesOf(cells),
      length,
      ...form,
      ...into,
      left.byteOffset,
      isLocal?.byteOffset ?? 0,
    );
    if (isLocal) for (let row = 0; row < length; row++) if (isLocal[row]) values[row] = zone.instantOf(values[row]);
    this.#refuse(column, cells, left.subarray(0, count));
    if (declared.kind === 'date') return { kind: 'i53', type: declared, values };
    const step = Math.max(TIME_UNITS.indexOf(declared.unit), 1 + kernels.finerDigits(finer.byteOffset, length) / 3);
    const type = TIME_UNITS[step] === declared.unit ? declared : { ...declared, unit: TIME_UNITS[step] };
    if (type.unit === 'ms') return { kind: 'i53', type, values };
    const tooFar = kernels.toFinerTicks(...into, length, 1000 ** (step - 1), left.byteOffset);
    this.#refuse(column, cells, left.subarray(0, tooFar));
    return this.#narrowed(type, new BigInt64Array(values.buffer, values.byteOffset, length));
  }

  #scaled(column: CellColumn, type: TypeOf<'integer' | 'decimal'>, cells: TextCells, length: number): FlatColumn {
    const scratch = this.#scratch;
    const { kernels } = scratch.arena;
    // The kernel leaves whatever may be out of range, and that is checked here.
    const { precision, scale } =
      type.kind === 'decimal' ? type : { precision: type.bits === 64 ? DIGITS_OF_64_BITS : 9, scale: 0 };
    const wide = type.kind === 'decimal' && precision >= DIGITS_OF_64_BITS;
    const [values, left] = [scratch.i64(wide ? length * 2 : length), scratch.i32(length)];
    const form = [column.style.decimal.charCodeAt(0), precision, scale, Number(wide)] as const;
    const count = kernels.parseScaled(...addressesOf(cells), length, ...form, values.byteOffset, left.byteOffset);
    const huge = new Map<number, bigint>();
    for (const row of left.subarray(0, count)) {
      const text = this.#textAt(cells, row);
      const plain = type.kind === 'decimal' ? plainAmount(text, column.style) : plainNumber(text, column.style);
      const sign = plain && CURRENCY.exec(text)?.[0];
      if (sign) this.#onCurrency(row, column, sign);
      const integer = unscaledOf(plain ?? '', scale);
      if (integer === undefined || !isInRange(type, integer)) this.#refuse(column, cells, [row]);
      else if (wide) values.set([integer, integer >> 64n], row * 2);
      else if (BigInt.asIntN(64, integer) === integer) values[row] = integer;
      else huge.set(row, integer);
    }
    if (huge.size > 0) {
      const all = Array.from(values, (value, row) => (cells.nulls[row] ? null : (huge.get(row) ?? value)));
      return columnOf(scratch, all, 'Reading a bigint', column.member);
    }
    if (wide) return { kind: 'i128', type, values };
    return type.kind === 'integer' && type.bigint ? { kind: 'i64', type, values } : this.#narrowed(type, values);
  }

  #narrowed(type: DataType, values: BigInt64Array): FlatColumn {
    const { buffer, byteOffset, length } = values;
    if (!this.#scratch.arena.kernels.integersToDoubles(byteOffset, length)) return { kind: 'i64', type, values };
    return {
      kind: type.kind === 'integer' ? 'f64' : 'i53',
      type,
      values: new Float64Array(buffer, byteOffset, length),
    };
  }
}

function addressesOf({ spans, nulls }: TextCells): [starts: number, ends: number, nulls: number] {
  return [spans.start.byteOffset, spans.end.byteOffset, nulls.byteOffset];
}

/** The text in units of `10 ** -scale`, unless it is no number or would have to be rounded. */
function unscaledOf(text: string, scale: number): bigint | undefined {
  if (!PLAIN_DECIMAL.test(text) || (scale === 0 && /e/i.test(text))) return undefined;
  const exact = Decimal.parse(text.replace(/^([+-]?)\./, (_, sign) => `${sign}0.`));
  if (exact.scale <= scale) return exact.unscaledAt(scale);
  const unit = 10n ** BigInt(exact.scale - scale);
  return exact.unscaled % unit === 0n ? exact.unscaled / unit : undefined;
}

function isInRange(type: TypeOf<'integer' | 'decimal'>, integer: bigint): boolean {
  if (type.kind === 'integer') return type.bigint === true || BigInt.asIntN(type.bits, integer) === integer;
  return (integer < 0n ? -integer : integer) < 10n ** BigInt(type.precision);
}
