import { type FlatColumn, type Member, NULL, TYPES, UNDEFINED } from '@millrace/core';
import type { Scratch } from '@millrace/kernels';
import { ByteWriter } from './byte-writer.ts';
import { decodeColumn } from './decode.ts';
import { spansOf } from './spans.ts';
import { encodeStrings } from './strings.ts';
import { Unstorable } from './unstorable.ts';
import { writeValue } from './value-bytes.ts';

/**
 * Gathers JavaScript values into a column of the narrowest storage that holds them all. Numbers and strings cannot change,
 * so they wait as they are until `finish`; anything else is encoded at once, before user code can touch it again.
 */
export class ColumnBuilder {
  length = 0;
  /** About how many bytes its strings and encoded values take. */
  bytes = 0;
  readonly #operator: string;
  readonly #member: Member | undefined;
  #kind: 'null' | 'f64' | 'utf8' | 'encoded' = 'null';
  /** Kept from one column to the next, so that it stops growing. */
  #numbers = new Float64Array(8);
  #strings: string[] = [];
  #encoded: ByteWriter | undefined;
  #ends: number[] = [];
  /** The state of each row that has no value. */
  #nulls = new Map<number, number>();

  /** An error about a value names `operator`, and `member` as its field. */
  constructor(operator: string, member?: Member) {
    this.#operator = operator;
    this.#member = member;
  }

  push(value: unknown): void {
    if (typeof value === 'number' && this.#kind === 'f64' && this.length < this.#numbers.length) {
      this.#numbers[this.length++] = value;
    } else if (typeof value === 'string' && this.#kind === 'utf8') {
      this.#strings[this.length++] = value;
      this.bytes += value.length;
    } else {
      this.#pushOther(value);
    }
  }

  /** Gives the column, and starts a new one. */
  finish(scratch: Scratch): FlatColumn {
    const { length } = this;
    let nulls: Uint8Array | undefined;
    if (this.#nulls.size > 0) {
      nulls = scratch.u8(length).fill(0);
      for (const [row, state] of this.#nulls) nulls[row] = state;
      this.#nulls.clear();
    }
    let column: FlatColumn;
    if (this.#kind === 'utf8') {
      column = { kind: 'utf8', type: TYPES.string, values: encodeStrings(scratch, this.#strings), nulls };
    } else if (this.#encoded) {
      const values = spansOf(scratch, this.#encoded.view(), this.#ends);
      column = decodeColumn(scratch, { kind: 'encoded', type: TYPES.any, values, nulls }, length);
    } else {
      column = {
        kind: 'f64',
        type: this.#kind === 'null' ? TYPES.null : TYPES.float64,
        values: scratch.f64(length),
        nulls,
      };
      if (this.#kind === 'null') column.values.fill(0);
      else column.values.set(this.#numbers.subarray(0, length));
    }
    this.#kind = 'null';
    this.#strings = [];
    this.#encoded = undefined;
    this.#ends = [];
    this.length = this.bytes = 0;
    return column;
  }

  #pushOther(value: unknown): void {
    if (value === null || value === undefined) {
      if (!this.#nulls.has(this.length)) this.#nulls.set(this.length, value === null ? NULL : UNDEFINED);
      if (this.#kind === 'null') this.length++;
      else if (this.#kind === 'encoded') this.#encode(value);
      else this.push(this.#kind === 'f64' ? 0 : '');
    } else if (this.#kind === 'null' && (typeof value === 'number' || typeof value === 'string')) {
      this.#kind = typeof value === 'number' ? 'f64' : 'utf8';
      if (this.#kind === 'f64') this.#numbers.fill(0, 0, this.length);
      else for (let row = 0; row < this.length; row++) this.#strings[row] = '';
      this.push(value);
    } else if (this.#kind === 'f64' && typeof value === 'number') {
      const longer = new Float64Array(this.length * 2);
      longer.set(this.#numbers);
      this.#numbers = longer;
      this.push(value);
    } else {
      if (this.#kind !== 'encoded') this.#widen();
      this.#encode(value);
    }
  }

  #widen(): void {
    const earlier = this.#kind === 'f64' ? this.#numbers : this.#strings;
    const { length } = this;
    this.#kind = 'encoded';
    this.length = 0;
    for (let row = 0; row < length; row++) {
      const state = this.#nulls.get(row);
      this.#encode(state === UNDEFINED ? undefined : state ? null : earlier[row]);
    }
  }

  #encode(value: unknown): void {
    this.#encoded ??= new ByteWriter();
    try {
      writeValue(this.#encoded, value);
    } catch (error) {
      throw Unstorable.from(Unstorable.within(error, this.#member), this.#operator);
    }
    this.#ends[this.length++] = this.bytes = this.#encoded.length;
  }
}

/** A column of these values. */
export function columnOf(scratch: Scratch, values: ArrayLike<unknown>, operator: string, member?: Member): FlatColumn {
  const builder = new ColumnBuilder(operator, member);
  for (let i = 0; i < values.length; i++) builder.push(values[i]);
  return builder.finish(scratch);
}
