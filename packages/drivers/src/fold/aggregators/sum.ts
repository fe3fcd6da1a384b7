import { columnOf, columnValues, nullColumn, numbersOf, type Scratch, withScratch } from '@millrace/columns';
import { type Batch, type Column, Decimal, type FlatColumn, TYPES } from '@millrace/core';
import type { GroupStates } from '../group-states.ts';
import type { Update } from '../updates.ts';
import type { Accumulator, AggregatorName } from './accumulator.ts';
import { ExactSums } from './exact-sums.ts';
import { checkedNumbers, isNumeric } from './numbers.ts';
import {
  type Addends,
  columnOfSums,
  NO_ADDENDS,
  packAddends,
  plus,
  type Total,
  typeOfExact,
  valueOfTotal,
  withPacked,
  withType,
} from './total.ts';

// A group's numbers: the rounded sum, all that rounding has lost from it, and how many values there were.
const SUM = 0;
const LOST = 1;
const COUNT = 2;

/** A combiner's `scale` and `Addends` go into one number. */
const SCALES = 256;

/**
 * `sum` and `mean`. A compensated sum of whole floats is exact, so numbers and unscaled decimals share one kernel.
 * Values that are too long for a float, or whose scale differs from the first, are added up separately.
 */
export class Sum implements Accumulator {
  /** The three numbers, what they are the sum of, and the exact part. */
  readonly stateWidth = 5;
  readonly #name: AggregatorName;
  readonly #isMean: boolean;
  readonly #states: GroupStates;
  readonly #place: number;
  readonly #exact: ExactSums;
  #addends: Addends = NO_ADDENDS;
  /** The states count in units of `10 ** -scale`. */
  #scale: number | undefined;
  #size = 0;

  constructor(states: GroupStates, name: AggregatorName, kind: 'sum' | 'mean') {
    this.#name = name;
    this.#isMean = kind === 'mean';
    this.#states = states;
    this.#place = states.claim(0, 0, 0);
    this.#exact = new ExactSums(states);
  }

  get heapBytes(): number {
    return this.#exact.heapBytes;
  }

  resize(size: number): void {
    this.#size = size;
    if (size === 0) this.#exact.clear();
  }

  update(input: FlatColumn): Update | undefined {
    const { kind, type } = input;
    if (kind !== 'f64' && !(kind === 'i53' && type.kind === 'decimal')) return undefined;
    if (type.kind !== 'null' && !this.#countsIn(type.kind === 'decimal' ? type.scale : 0)) return undefined;
    this.#addends = withType(this.#addends, type);
    return { kind: 'sum', place: this.#place, input };
  }

  add(input: FlatColumn, groups: Int32Array, { length }: Batch): void {
    const { arena } = this.#states;
    if (isNumeric(input.type) && (input.kind === 'i53' || input.kind === 'i64' || input.kind === 'i128')) {
      this.#addends = withType(this.#addends, input.type);
      this.#exact.addColumn(input, groups, length);
      arena.kernels.accumulateCount(
        ...this.#states.at(this.#place + COUNT, groups),
        input.nulls?.byteOffset ?? 0,
        length,
      );
      return;
    }
    const values = checkedNumbers(arena, input, length, this.#name);
    withScratch(arena, (scratch) => {
      const numbers = scratch.f64(length).fill(0);
      this.#countsIn(0);
      for (let row = 0; row < length; row++) {
        const value = values[row];
        if (value === null || value === undefined) continue;
        this.#addends = withType(this.#addends, input.type.kind === 'any' ? typeOfExact(value) : input.type);
        if (typeof value === 'number') numbers[row] = value;
        else this.#exact.add(groups[row], Decimal.of(value));
      }
      this.#addNumbers(numbers, input.nulls, groups, length);
    });
  }

  merge(states: readonly Column[], groups: Int32Array, length: number): void {
    const { arena } = this.#states;
    const [sums, lost, counts, kinds] = states.slice(0, 4).map(numbersOf);
    withScratch(arena, (scratch) => {
      const [ownSums, ownLost] = [sums, lost].map((numbers) => copyOf(scratch, numbers, length));
      const areAlike = arena.kernels.areFloatsWithin(kinds.byteOffset, length, kinds[0], kinds[0]);
      for (let row = 0, known = Number.NaN; row < length && !(areAlike && known === kinds[0]); row++) {
        if (counts[row] === 0 || kinds[row] === known) continue;
        const scale = kinds[row] & (SCALES - 1);
        this.#addends = withPacked(this.#addends, kinds[row] >> 8);
        if (this.#countsIn(scale)) {
          known = kinds[row];
          continue;
        }
        this.#exact.add(groups[row], new Decimal(BigInt(sums[row]) + BigInt(lost[row]), scale));
        ownSums[row] = ownLost[row] = 0;
        known = Number.NaN;
      }
      this.#addNumbers(ownSums, undefined, groups, length);
      arena.kernels.mergeSumRests(
        ...this.#states.at(this.#place, groups),
        ownLost.byteOffset,
        counts.byteOffset,
        length,
      );
    });
    if (states[4].kind === 'f64') return;
    const exact = columnValues(arena, states[4], length, 'exact') as ArrayLike<unknown>;
    for (let row = 0; row < length; row++) if (exact[row]) this.#exact.add(groups[row], exact[row] as Decimal);
  }

  states(scratch: Scratch, from: number, to: number): Column[] {
    const numbers = [SUM, LOST, COUNT].map((place) => this.#states.column(scratch, this.#place + place, from, to));
    const kinds = scratch.f64(to - from).fill(packAddends(this.#addends) * SCALES + (this.#scale ?? 0));
    const exact = this.#exact.isEmpty
      ? nullColumn(scratch, to - from)
      : columnOf(
          scratch,
          Array.from({ length: to - from }, (_, i) => this.#exact.of(from + i)),
          this.#name.operator,
        );
    return [...numbers, { kind: 'f64', type: TYPES.float64, values: kinds }, exact];
  }

  results(scratch: Scratch, from: number, to: number): Column {
    const length = to - from;
    const [values, states] = [scratch.f64(length), scratch.u8(length)];
    const range = this.#states.range(this.#place, from, to);
    const nulls = scratch.arena.kernels.finishSums(...range, values.byteOffset, states.byteOffset) ? states : undefined;
    const scale = this.#scale ?? 0;
    const sums = this.#exact.isEmpty
      ? columnOfSums(scratch.arena, { values, nulls }, length, scale, this.#addends)
      : undefined;
    const exactSum = (i: number) => valueOfTotal(this.#totalOf(from + i), this.#addends);
    if (!this.#isMean) {
      return (
        sums ??
        columnOf(
          scratch,
          Array.from(states, (isNull, i) => (isNull ? null : exactSum(i))),
          this.#name.operator,
        )
      );
    }
    const unit = Number(`1e${scale}`);
    for (let i = 0; i < length; i++)
      values[i] = (sums ? values[i] / unit : Number(exactSum(i))) / this.#states.get(from + i, this.#place + COUNT);
    return { kind: 'f64', type: TYPES.float64, values, nulls };
  }

  /**
   * Whether the states can take values of this scale. Floats can go nowhere else, so a scale of 0 converts the states.
   */
  #countsIn(scale: number): boolean {
    this.#scale ??= scale;
    if (scale === 0 && this.#scale !== 0) {
      for (let group = 0; group < this.#size; group++) {
        this.#exact.add(group, this.#scaledSum(group));
        for (const place of [SUM, LOST]) this.#states.set(group, this.#place + place, 0);
      }
      this.#scale = 0;
    }
    return this.#scale === scale;
  }

  #scaledSum(group: number): Decimal {
    const [sum, lost] = [SUM, LOST].map((place) => BigInt(this.#states.get(group, this.#place + place)));
    return new Decimal(sum + lost, this.#scale ?? 0);
  }

  #totalOf(group: number): Total {
    const exact = this.#exact.of(group);
    if (this.#scale) return { sum: 0, lost: 0, exact: plus(exact, this.#scaledSum(group)) };
    const [sum, lost] = [SUM, LOST].map((place) => this.#states.get(group, this.#place + place));
    return { sum, lost, exact };
  }

  #addNumbers(values: Float64Array, nulls: Uint8Array | undefined, groups: Int32Array, length: number): void {
    const column = [values.byteOffset, nulls?.byteOffset ?? 0] as const;
    this.#states.arena.kernels.accumulateSum(...this.#states.at(this.#place, groups), ...column, length);
  }
}

function copyOf(scratch: Scratch, numbers: Float64Array, length: number): Float64Array {
  const copy = scratch.f64(length);
  scratch.arena.heap.move(copy.byteOffset, numbers.byteOffset, length * 8);
  return copy;
}
