import { type Arena, flatten, gatherColumn, Scratch, selectColumn, totalLength } from '@millrace/columns';
import { type Column, type ColumnOf, type FlatColumn, NULL, sameType, TYPES } from '@millrace/core';
import { isColumn, type Operand, picked, type Rows, type Selection, type Values } from './operands/operand.ts';
import { asColumn } from './operands/stored.ts';
import { valuesOf } from './operands/values.ts';
import { addresses } from './operators/text.ts';

type Dictionary = ColumnOf<'dictionary'>;

/** A selection vector has each entry at most once, in order. A real dictionary soon goes back or repeats. */
export function repeatsEntries({ codes }: Dictionary, length: number): boolean {
  for (let row = 1; row < length; row++) if (codes[row] <= codes[row - 1]) return true;
  return false;
}

/**
 * An expression's result for each entry of one dictionary, worked out when a row first has that entry. Null and
 * undefined count as two more entries, after the others.
 */
export class EntryResults {
  readonly entries: FlatColumn;
  readonly #size: number;
  readonly #scratch: Scratch;
  readonly #reached: Uint8Array;
  readonly #nulls: Uint8Array;
  #anyNull = false;
  #results: ColumnOf<'f64' | 'i53' | 'utf8'> | Values | undefined;
  /** Results that do not fit one column are worked out for each batch. */
  #keeps = true;

  constructor(arena: Arena, { entries, size }: Dictionary) {
    this.entries = entries;
    this.#size = size + 2;
    this.#scratch = new Scratch(arena.child());
    this.#reached = this.#scratch.u8(this.#size).fill(0);
    this.#nulls = this.#scratch.u8(this.#size).fill(0);
  }

  close(): void {
    this.#scratch.arena.close();
  }

  /** The result for each row. `evaluate` is given the entries that are new. */
  over(rows: Rows, column: Dictionary, evaluate: (rows: Rows, entries: Column) => Operand): Operand {
    const { scratch, length } = rows;
    const codes = this.#codesOf(rows, column);
    const [firstRows, picks] = [scratch.i32(length), scratch.i32(length)];
    const marks = [this.#reached.byteOffset, firstRows.byteOffset, picks.byteOffset] as const;
    const fresh = { picks, count: scratch.arena.kernels.reachEntries(codes.byteOffset, length, ...marks) };
    if (fresh.count > 0) {
      const wasEmpty = !this.#results;
      const freshRows = { scratch, length: fresh.count };
      // They count as reached only once their results are kept.
      for (let i = 0; i < fresh.count; i++) this.#reached[picks[i]] = 0;
      const input = flatten(scratch, gatherColumn(scratch, column, firstRows, fresh.count), fresh.count);
      const results = evaluate(freshRows, input);
      this.#keeps &&= this.#keep(freshRows, results, fresh);
      if (!this.#keeps) {
        this.#results = undefined;
        this.#reached.fill(0);
        return wasEmpty ? this.#spread(rows, codes, results, fresh) : this.over(rows, column, evaluate);
      }
      for (let i = 0; i < fresh.count; i++) this.#reached[picks[i]] = 1;
    }
    const results = this.#results as Column | Values;
    if (isColumn(results)) return selectColumn(scratch, results, this.#size, codes, length);
    return picked(scratch, results, this.#size, { picks: codes, count: length });
  }

  #codesOf({ scratch, length }: Rows, { codes, nulls, size }: Dictionary): Int32Array {
    if (!nulls) return codes;
    const own = scratch.i32(length);
    for (let row = 0; row < length; row++)
      own[row] = nulls[row] === 0 ? codes[row] : size + (nulls[row] === NULL ? 0 : 1);
    return own;
  }

  #spread({ scratch, length }: Rows, codes: Int32Array, results: Operand, { picks, count }: Selection): Operand {
    const [places, own] = [scratch.i32(this.#size), scratch.i32(length)];
    for (let i = 0; i < count; i++) places[picks[i]] = i;
    for (let row = 0; row < length; row++) own[row] = places[codes[row]];
    return picked(scratch, results, count, { picks: own, count: length });
  }

  #keep(rows: Rows, results: Operand, fresh: Selection): boolean {
    if (results.kind === 'records' || (isColumn(results) && results.type.kind === 'list')) return false;
    const column = this.#results?.kind === 'values' ? undefined : asColumn(rows, results, 'passed');
    if (column) return this.#keepColumn(rows, flatten(rows.scratch, column, rows.length), fresh);
    this.#results ??= { kind: 'values', values: new Array(this.#size) };
    if (this.#results.kind !== 'values' || (isColumn(results) && results.type.kind === 'decimal')) return false;
    const [kept, values] = [this.#results.values as unknown[], valuesOf(rows, results)];
    for (let i = 0; i < fresh.count; i++) kept[fresh.picks[i]] = values[i];
    return true;
  }

  #keepColumn({ scratch }: Rows, column: FlatColumn, { picks, count }: Selection): boolean {
    if (column.kind !== 'f64' && column.kind !== 'i53' && column.kind !== 'utf8') return false;
    let kept = this.#results as ColumnOf<'f64' | 'i53' | 'utf8'> | undefined;
    if (!kept || (kept.type.kind === 'null' && column.type.kind !== 'null')) kept = this.#emptyLike(column);
    const isNull = sameType(column.type, TYPES.null);
    if (!isNull && (kept.kind !== column.kind || !sameType(kept.type, column.type))) return false;
    if (column.kind === 'utf8' && kept.kind === 'utf8') {
      const copy = scratch.spans(count);
      const room = this.#scratch.allocate(totalLength(scratch.arena, column.values, count));
      scratch.arena.kernels.packSpans(...addresses(column.values), count, room, ...addresses(copy));
      for (const side of ['start', 'end'] as const)
        for (let i = 0; i < count; i++) kept.values[side][picks[i]] = copy[side][i];
    } else if (!isNull && column.kind !== 'utf8' && kept.kind !== 'utf8') {
      for (let i = 0; i < count; i++) kept.values[picks[i]] = column.values[i];
    }
    if (column.nulls) for (let i = 0; i < count; i++) this.#nulls[picks[i]] = column.nulls[i];
    this.#anyNull ||= column.nulls !== undefined;
    // Make a new object, since others cache work by a dictionary's identity and this one has new entries.
    this.#results = { ...kept, nulls: this.#anyNull ? this.#nulls : undefined };
    return true;
  }

  #emptyLike({ kind, type }: ColumnOf<'f64' | 'i53' | 'utf8'>): ColumnOf<'f64' | 'i53' | 'utf8'> {
    if (kind !== 'utf8') return { kind, type, values: this.#scratch.f64(this.#size).fill(0) };
    const values = this.#scratch.spans(this.#size);
    values.start.fill(0);
    values.end.fill(0);
    return { kind, type, values };
  }
}
