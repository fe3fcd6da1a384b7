import { gatherBatch, type Scratch } from '@millrace/columns';
import type { Batch } from '@millrace/core';
import type { CurrencyUse, Fault, Parsed } from '../reading/syntax.ts';
import type { OnCurrency, OnMisfit } from './cell-reader.ts';
import type { CellColumn } from './cell-type.ts';
import { misfitReason } from './misfits.ts';

/** Gathers the rows of one batch that have a cell which does not fit its type, and makes bad rows of them. */
export class MisfitRows {
  /** The first such cell of each row. */
  readonly #rows = new Map<number, Omit<Fault, 'start' | 'end'>>();

  /** By column and sign, the rows that have a currency. Whether it fits depends on all other rows, so it is only reported. */
  readonly #currencies = new Map<string, Omit<CurrencyUse, 'start'> & { readonly rows: number[] }>();

  readonly addCurrency: OnCurrency = (row, { member }, sign) => {
    const key = `${sign} ${member}`;
    if (!this.#currencies.get(key)?.rows.push(row))
      this.#currencies.set(key, { column: String(member), sign, rows: [row] });
  };

  readonly add: OnMisfit = (row, column, text) => {
    if (this.#rows.has(row)) return;
    this.#rows.set(row, { reason: misfitReason(text, column), column: String(column.member), fatal: column.forced });
  };

  /** Adds a cell that shows that its column's type was inferred wrongly. Such a row is never skipped. */
  addSurprise(row: number, { member }: CellColumn, reason: string): void {
    this.#rows.set(row, { reason, column: String(member), fatal: true, guessed: true });
  }

  /** Moves them from the batch to the faults. `locate` is called only if there are any. */
  takeOut(scratch: Scratch, parsed: Parsed, locate: () => (row: number) => Pick<Fault, 'start' | 'end'>): Parsed {
    if (this.#rows.size === 0 && this.#currencies.size === 0) return parsed;
    const batch = parsed.batch as Batch;
    const placeOf = locate();
    const currencies = [...this.#currencies.values()].flatMap(({ rows, ...use }) => {
      const row = rows.find((each) => !this.#rows.has(each));
      return row === undefined ? [] : [{ ...use, start: placeOf(row).start }];
    });
    this.#currencies.clear();
    if (this.#rows.size === 0) return { ...parsed, currencies };
    const misfits = Array.from(this.#rows, ([row, fault]) => ({ ...placeOf(row), ...fault }));
    const picks = scratch.i32(batch.length);
    let count = 0;
    for (let row = 0; row < batch.length; row++) if (!this.#rows.has(row)) picks[count++] = row;
    this.#rows.clear();
    return {
      ...parsed,
      currencies,
      batch: count === 0 ? null : gatherBatch(scratch, batch, picks, count),
      faults: parsed.faults.concat(misfits).sort((a, b) => a.start - b.start),
    };
  }
}

/** Where the rows of a batch lie, given the places of all `count` that were parsed, some of which were taken out. */
export function placesKept(count: number, placeOf: (row: number) => Pick<Fault, 'start' | 'end'>, { faults }: Parsed) {
  const faulty = new Set(faults.map(({ start }) => start));
  return Array.from({ length: count }, (_, row) => placeOf(row)).filter(({ start }) => !faulty.has(start));
}
