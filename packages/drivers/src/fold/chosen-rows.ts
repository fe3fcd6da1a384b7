import { KeyEncoder } from '@millrace/codec';
import { type Arena, flatten, type Scratch } from '@millrace/columns';
import {
  type Batch,
  type Choice,
  type Column,
  type ColumnOf,
  type FlatColumn,
  nanosPerTick,
  TYPES,
} from '@millrace/core';
import { shortAsFloats } from './aggregators/numbers.ts';
import { WinningRows } from './winning-rows.ts';

const asSlots = (slots: readonly Column[], length: number): Batch => ({
  length,
  shape: { kind: 'array', length: 0 },
  columns: [],
  slots,
});

/** A `Date` compares by its whole milliseconds. */
function millisOf(scratch: Scratch, column: ColumnOf<'i53' | 'i64'>, length: number, perMilli: number) {
  const values = scratch.f64(length);
  const { narrowIntegers } = scratch.arena.kernels;
  if (column.kind === 'i53')
    for (let row = 0; row < length; row++) values[row] = Math.floor(column.values[row] / perMilli);
  else if (!narrowIntegers(column.values.byteOffset, 0, length, perMilli, values.byteOffset)) return undefined;
  return { kind: 'f64', type: TYPES.float64, values } as const;
}

/** Values whose order as keys is the one that `<` gives those of a column without nulls, if there are such. */
function comparable(scratch: Scratch, column: FlatColumn, length: number): Column | undefined {
  const { type } = column;
  if (column.kind === 'utf8') {
    // Beyond ASCII, bytes and JavaScript's code units may sort differently.
    const { start, end } = column.values;
    const { isAscii } = scratch.arena.kernels;
    for (let row = 0; row < length; row++) if (!isAscii(start[row], end[row])) return undefined;
    return type.kind === 'string' && !type.format ? column : undefined;
  }
  if (type.kind === 'integer') return column;
  if ((type.kind === 'date' || type.kind === 'timestamp') && (column.kind === 'i53' || column.kind === 'i64'))
    return nanosPerTick(type) >= 1e6 ? column : millisOf(scratch, column, length, 1e6 / nanosPerTick(type));
  const floats = type.kind === 'float' || type.kind === 'decimal' ? shortAsFloats(scratch, column, length) : undefined;
  return floats?.values.subarray(0, length).includes(Number.NaN) ? undefined : floats;
}

/** The columns that a `reduce` takes from one record of each group: the one that wins a comparison, or else the last. */
export class ChosenRows {
  readonly #winners: WinningRows;
  readonly #ranks: KeyEncoder | undefined;
  /** Keys of different kinds are not in JavaScript's order, so all have to be of the first one's. */
  #kind: 'text' | 'number' | 'date' | undefined;

  constructor(arena: Arena, choice: Choice | 'right') {
    this.#winners = new WinningRows(arena, choice === 'right' || choice.tie === 'right' ? 'last' : 'first');
    if (choice !== 'right')
      this.#ranks = new KeyEncoder(arena, [{ by: { kind: 'slot', slot: 0 }, descending: choice.wins === 'max' }]);
  }

  /** What to rank rows by, if that is sure to choose the row that JavaScript's comparison of `column` would. */
  rankOf(scratch: Scratch, column: Column, length: number): Column | undefined {
    if (column.nulls?.subarray(0, length).some(Boolean)) return undefined;
    const rank = comparable(scratch, flatten(scratch, column, length), length);
    if (!rank) return undefined;
    const { kind } = rank.type;
    const own = kind === 'string' ? 'text' : kind === 'date' || kind === 'timestamp' ? 'date' : 'number';
    this.#kind ??= own;
    return this.#kind === own ? rank : undefined;
  }

  offer(columns: readonly Column[], rank: Column | undefined, length: number, groups: Int32Array, size: number): void {
    const slots = columns.map((column) => ({ ...column, text: undefined }));
    this.#winners.offer(asSlots(slots, length), groups, size, rank && this.#ranks?.bytes(asSlots([rank], length)));
  }

  /** Lent until the next call. */
  slice(from: number, to: number): readonly Column[] {
    return this.#winners.slice(from, to).slots;
  }
}
