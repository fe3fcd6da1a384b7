import { KeyEncoder } from '@millrace/codec';
import { type Arena, nullColumn, parseText, Scratch } from '@millrace/columns';
import {
  BATCH_ROWS,
  type Batch,
  type Column,
  commonType,
  type DataType,
  type FlatColumn,
  type Spans,
  type Spelling,
  sameType,
  TYPES,
  VALUE_SHAPE,
} from '@millrace/core';
import { missingAsNull } from '../../rows/missing.ts';
import type { GroupStates } from '../group-states.ts';
import type { Update } from '../updates.ts';
import { WinningRows } from '../winning-rows.ts';
import type { Accumulator } from './accumulator.ts';

export interface Choice {
  readonly kind: 'min' | 'max' | 'first' | 'last';
  readonly rankedAs?: Spelling;
}

// A group's numbers: its value, and whether it has one.
const VALUE = 0;
const HAS_VALUE = 1;

/** Encodes each value as bytes, such that the least bytes win. A null loses to every value. */
export class Ranker {
  readonly #encoder: KeyEncoder | undefined;
  readonly #as: Spelling | undefined;

  constructor(arena: Arena, { kind: choice, rankedAs }: Choice) {
    this.#as = rankedAs;
    const order = [{ by: { kind: 'record' }, descending: choice === 'max' }] as const;
    if (choice === 'min' || choice === 'max') this.#encoder = new KeyEncoder(arena, order);
  }

  ranks(scratch: Scratch, values: Batch): Spans {
    const columns = this.#as && [parseText(scratch, values.columns[0], values.length, this.#as)];
    if (this.#encoder) return this.#encoder.bytes(columns ? { ...values, columns } : values);
    // The rank is empty for a value, and one fixed byte for a null.
    const ranks = scratch.spans(values.length);
    const [{ nulls }] = values.columns;
    const { byteOffset } = scratch.u8(1).fill(0);
    ranks.start.fill(byteOffset);
    for (let row = 0; row < values.length; row++) ranks.end[row] = byteOffset + (nulls?.[row] ? 1 : 0);
    return ranks;
  }
}

/** A column as a batch of its own, without any kept text. */
export function valuesOf(scratch: Scratch, column: Column, length: number): Batch {
  const columns = [{ ...missingAsNull(scratch, column, length), text: undefined }];
  return { length, shape: VALUE_SHAPE, columns, slots: [] };
}

/**
 * `min`, `max`, `first` and `last`: one of the group's own values, of any type. The least or greatest of floats, or of
 * integers that floats hold, stays beside the group's key. Any other is kept as a row.
 */
export class Chosen implements Accumulator {
  readonly stateWidth = 1;
  readonly heapBytes = 0;
  readonly #choice: Choice['kind'];
  readonly #states: GroupStates;
  readonly #place: number;
  readonly #scratch: Scratch;
  readonly #ranker: Ranker;
  /** What the numbers in the states are. */
  #held: { readonly kind: 'f64' | 'i53'; readonly type: DataType } = { kind: 'f64', type: TYPES.null };
  #rows: { readonly arena: Arena; readonly winners: WinningRows } | undefined;
  #size = 0;

  constructor(states: GroupStates, choice: Choice) {
    this.#choice = choice.kind;
    this.#states = states;
    this.#place = states.claim(Number.NaN, 0);
    this.#scratch = new Scratch(states.arena);
    this.#ranker = new Ranker(states.arena, choice);
  }

  resize(size: number): void {
    this.#size = size;
    if (size > 0) return;
    this.#rows?.arena.close();
    this.#rows = undefined;
  }

  update(input: FlatColumn): Update | undefined {
    const kind = this.#choice === 'min' ? 'least' : this.#choice === 'max' ? 'greatest' : undefined;
    if (!kind || this.#rows || (input.kind !== 'f64' && input.kind !== 'i53')) return undefined;
    const held = this.#held;
    if (held.type.kind === 'null') this.#held = { kind: input.kind, type: input.type };
    else if (held.kind === 'f64' && input.kind === 'f64')
      this.#held = { kind: 'f64', type: commonType(held.type, input.type) };
    else if (input.type.kind !== 'null' && !sameType(held.type, input.type)) return undefined;
    return { kind, place: this.#place, input };
  }

  add(input: FlatColumn, groups: Int32Array, { length }: Pick<Batch, 'length'>): void {
    const scratch = this.#scratch;
    const offer = (column: Column, owners: Int32Array, count: number, size: number) => {
      const values = valuesOf(scratch, column, count);
      this.#rows?.winners.offer(values, owners, size, this.#ranker.ranks(scratch, values));
      scratch.reset();
    };
    if (!this.#rows) {
      const arena = this.#states.arena.child();
      this.#rows = { arena, winners: new WinningRows(arena, this.#choice === 'last' ? 'last' : 'first') };
      for (let from = 0; from < this.#size; from += BATCH_ROWS) {
        const owners = scratch.i32(Math.min(BATCH_ROWS, this.#size - from));
        for (let i = 0; i < owners.length; i++) owners[i] = from + i;
        offer(this.#numbers(scratch, from, from + owners.length), owners, owners.length, from + owners.length);
      }
    }
    offer(input, groups, length, this.#size);
  }

  merge([values]: readonly FlatColumn[], groups: Int32Array, length: number): void {
    const update = this.update(values);
    if (update) this.#states.apply(this.#states.list([update]), groups, length);
    else this.add(values, groups, { length });
  }

  states(scratch: Scratch, from: number, to: number): Column[] {
    return [this.results(scratch, from, to)];
  }

  results(scratch: Scratch, from: number, to: number): Column {
    return this.#rows ? this.#rows.winners.slice(from, to).columns[0] : this.#numbers(scratch, from, to);
  }

  #numbers(scratch: Scratch, from: number, to: number): Column {
    if (this.#held.type.kind === 'null') return nullColumn(scratch, to - from);
    const { values } = this.#states.column(scratch, this.#place + VALUE, from, to);
    const found = this.#states.column(scratch, this.#place + HAS_VALUE, from, to).values;
    const nulls = scratch.u8(to - from);
    const anyNull = scratch.arena.kernels.markZeros(found.byteOffset, to - from, nulls.byteOffset);
    return { ...this.#held, values, nulls: anyNull ? nulls : undefined };
  }
}
