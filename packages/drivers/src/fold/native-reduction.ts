import type { Entries, Lookup } from '@millrace/codec';
import { type Arena, flatten, Scratch } from '@millrace/columns';
import {
  BATCH_ROWS,
  type Batch,
  type Choice,
  type Column,
  hasMissing,
  type Merge,
  membersOf,
  type NativeReduce,
  type Shape,
  sameShape,
} from '@millrace/core';
import { shortAsFloats } from './aggregators/numbers.ts';
import { ChosenRows } from './chosen-rows.ts';
import { FirstRows } from './first-rows.ts';
import { GroupStates } from './group-states.ts';

/** JavaScript's own arithmetic, each with the value that leaves a first operand as it is. */
const ARITHMETIC = {
  sum: { identity: -0, kind: 'plus' },
  min: { identity: Infinity, kind: 'mathMin' },
  max: { identity: -Infinity, kind: 'mathMax' },
} as const;

/** A column that is merged by arithmetic, with its place in the states. */
interface Computed {
  readonly kind: (typeof ARITHMETIC)[keyof typeof ARITHMETIC]['kind'];
  readonly place: number;
  /** It is written as `a < b ? a : b`. */
  readonly compares: boolean;
}

/** A batch with floats for its arithmetic, and what each comparison ranks its rows by. */
export interface Operands {
  readonly length: number;
  readonly columns: readonly Column[];
  readonly ranks: ReadonlyMap<ChosenRows, Column>;
}

/** Without NaN and -0, comparing two numbers picks what `Math.min` or `Math.max` does. */
function isTotallyOrdered(values: Float64Array, length: number): boolean {
  for (let row = 0; row < length; row++) if (Number.isNaN(values[row]) || Object.is(values[row], -0)) return false;
  return true;
}

/** A `reduce` that the compiler has understood, run on columns without calling it. */
export class NativeReduction {
  readonly #arena: Arena;
  readonly #shape: Shape;
  readonly #states: GroupStates;
  /** Where each column's results are kept. */
  readonly #keepers: readonly (Computed | FirstRows | ChosenRows)[];
  readonly #firsts: FirstRows;
  readonly #chosen = new Map<Choice | 'right', ChosenRows>();
  #size = 0;

  /** `first` is the first batch, which shows the columns that hold floats. */
  constructor(entries: Entries, { shape, columns }: NativeReduce, first: Batch) {
    const { arena } = entries;
    this.#arena = arena;
    this.#shape = shape;
    this.#states = new GroupStates(entries);
    this.#firsts = new FirstRows(arena, columns.filter((how) => how === 'left').length);
    const computed = (how: keyof typeof ARITHMETIC, compares: boolean): Computed => {
      const { kind, identity } = ARITHMETIC[how];
      return { kind, place: this.#states.claim(identity), compares };
    };
    const keeperOf = (how: Merge, at: number) => {
      if (how === 'left') return this.#firsts;
      if (typeof how === 'string' && how !== 'right') return computed(how, false);
      // A number that brings no other column along needs no row to be kept.
      const column = first.columns[at];
      const isNumber = (column.kind === 'dictionary' ? column.entries : column).kind === 'f64';
      if (how !== 'right' && isNumber && columns.filter((other) => other === how).length === 1)
        return computed(how.wins, true);
      const rows = this.#chosen.get(how) ?? new ChosenRows(arena, how);
      this.#chosen.set(how, rows);
      return rows;
    };
    this.#keepers = columns.map(keeperOf);
  }

  /** Gives nothing unless calling the function on the batch is sure to give the same. */
  operands(scratch: Scratch, batch: Batch): Operands | undefined {
    const { length, shape } = batch;
    if (!sameShape(shape, this.#shape)) return undefined;
    const columns = batch.columns.map((column, i) => {
      const keeper = this.#keepers[i];
      if (!('place' in keeper)) return hasMissing(column, length) ? undefined : column;
      const floats = column.nulls ? undefined : shortAsFloats(scratch, flatten(scratch, column, length), length);
      return floats && (!keeper.compares || isTotallyOrdered(floats.values, length)) ? floats : undefined;
    });
    if (!columns.every((column) => column !== undefined)) return undefined;
    const ranks = new Map<ChosenRows, Column>();
    for (const [how, rows] of this.#chosen) {
      if (how === 'right') continue;
      const rank = rows.rankOf(scratch, columns[how.by === undefined ? 0 : membersOf(shape).indexOf(how.by)], length);
      if (!rank) return undefined;
      ranks.set(rows, rank);
    }
    return { length, columns, ranks };
  }

  /** Lists the arithmetic for a batch, after which there may be up to `size` groups. */
  updates(columns: readonly Column[], size: number): number {
    this.#states.reserve(size);
    const updates = this.#keepers.flatMap((keeper, i) =>
      'place' in keeper ? [{ kind: keeper.kind, place: keeper.place, input: columns[i] }] : [],
    );
    return this.#states.list(updates);
  }

  /** With `applied`, the table has done the arithmetic already. */
  add({ columns, length, ranks }: Operands, groups: Lookup, size: number, applied: boolean): void {
    const keptBy = (keeper: FirstRows | ChosenRows) => columns.filter((_, i) => this.#keepers[i] === keeper);
    this.#firsts.add(keptBy(this.#firsts), groups);
    for (const rows of this.#chosen.values()) rows.offer(keptBy(rows), ranks.get(rows), length, groups.numbers, size);
    if (!applied) this.#states.apply(this.updates(columns, size), groups.numbers, length);
    this.#size = size;
  }

  /** Each group's record, in group order. */
  *batches(): Generator<Batch> {
    const scratch = new Scratch(this.#arena);
    for (let from = 0; from < this.#size; from += BATCH_ROWS) {
      scratch.reset();
      const to = Math.min(from + BATCH_ROWS, this.#size);
      const kept = new Map([this.#firsts, ...this.#chosen.values()].map((rows) => [rows, [...rows.slice(from, to)]]));
      const columns = this.#keepers.map((keeper) =>
        'place' in keeper
          ? this.#states.column(scratch, keeper.place, from, to)
          : (kept.get(keeper)?.shift() as Column),
      );
      yield { length: to - from, shape: this.#shape, columns, slots: [] };
    }
  }
}
