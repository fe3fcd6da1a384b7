import { kindsIn, openObjects } from '@millrace/columns';
import type { ColumnOf, FlatColumn } from '@millrace/core';
import type { Scratch } from '@millrace/kernels';

const MOST_CELLS = 2 ** 20;

/** Thrown for a batch with too many cells. The catcher tries again with fewer rows. */
export class TooManyCells extends Error {}

/** Objects that each have a few of many fields take far more room as columns. This bounds what one batch grows to. */
export class CellBudget {
  #left: number;

  /** A single row cannot be divided. */
  constructor(rows: number) {
    this.#left = rows > 1 ? MOST_CELLS : Infinity;
  }

  spend(cells: number): void {
    this.#left -= cells;
    if (this.#left < 0) throw new TooManyCells();
  }

  /** As `openObjects`. */
  open(scratch: Scratch, column: FlatColumn, length: number, most: number): ColumnOf<'struct'> | undefined {
    const affordable = Math.min(most, Math.floor(this.#left / length));
    const objects = openObjects(scratch, column, length, affordable);
    if (column.kind !== 'encoded') return objects;
    if (objects) this.spend(objects.fields.length * length);
    else if (affordable < most && kindsIn(scratch.arena, column, length).join() === 'struct') throw new TooManyCells();
    return objects;
  }
}
