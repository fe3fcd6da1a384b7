import { placeOfField } from '@millrace/columns';
import { type Batch, type Column, type ColumnOf, placeOf, type Ref, type Shape, type Spans } from '@millrace/core';
import type { RowLayout } from './layouts.ts';

/** An own property, so that `{ ...batch }` has the columns too. */
const COLUMNS = {
  enumerable: true,
  get(this: StoredBatch) {
    return StoredBatch.columnsOf(this);
  },
};

function widthOf(shape: Shape): number {
  return shape.kind === 'object' ? shape.fields.length : shape.kind === 'array' ? shape.length : 1;
}

/**
 * A batch that is decoded lazily from rows of one layout. A row that is only sorted or sent on is decoded up to its
 * key, and is then moved as bytes.
 */
export class StoredBatch implements Batch {
  readonly length: number;
  readonly shape: Shape;
  readonly slots: readonly Column[];
  declare readonly columns: readonly Column[];
  readonly #rows: Spans;
  readonly #layout: RowLayout;
  /** Decodes the next value of every row. */
  readonly #next: () => Column;
  readonly #leading: Column[] = [];
  #all: Column[] | undefined;

  constructor(rows: Spans, length: number, layout: RowLayout, next: () => Column) {
    this.length = length;
    this.shape = layout.shape;
    this.slots = Array.from({ length: layout.slots }, next);
    this.#rows = rows;
    this.#layout = layout;
    this.#next = next;
    Object.defineProperty(this, 'columns', COLUMNS);
  }

  static columnsOf(batch: StoredBatch): Column[] {
    if (!batch.#all) {
      const columns = [...batch.#upTo(widthOf(batch.shape))];
      for (const i of batch.#layout.texts)
        columns[i] = { ...columns[i], text: (batch.#next() as ColumnOf<'utf8'>).values };
      batch.#all = columns;
    }
    return batch.#all;
  }

  get stored(): { rows: Spans; layout: RowLayout } {
    return { rows: this.#rows, layout: this.#layout };
  }

  /** A batch that is good for selecting `refs` and nothing else: it may lack later columns, and kept text. */
  enoughFor(refs: readonly Ref[]): Batch {
    const { length, shape, slots } = this;
    const needs = (ref: Ref): number => {
      if (ref.kind === 'parsed') return needs(placeOf(ref.member));
      if (ref.kind === 'slot') return 0;
      if (ref.kind === 'field' && shape.kind === 'object') return placeOfField(shape.fields, ref.name) + 1;
      return ref.kind === 'index' && shape.kind === 'array' ? ref.index + 1 : Infinity;
    };
    // Whoever selects from bare values looks at their column, whatever the refs are.
    const count = shape.kind === 'value' ? 1 : Math.min(widthOf(shape), Math.max(0, ...refs.map(needs)));
    return { length, shape, columns: this.#upTo(count), slots };
  }

  #upTo(count: number): Column[] {
    while (this.#leading.length < count) this.#leading.push(this.#next());
    return this.#leading;
  }
}
