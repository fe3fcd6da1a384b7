import { type Batch, type Shape, sameShape, VALUE_SHAPE } from '@millrace/core';

/** What a row's values are: its slots, then its columns, then the kept text of the columns in `texts`. */
export interface Layout {
  readonly shape: Shape;
  readonly slots: number;
  readonly texts: readonly number[];
}

/** A row gives its layout in one byte. */
const MOST_LAYOUTS = 256;

export function layoutOf({ shape, slots, columns }: Batch): Layout {
  return { shape, slots: slots.length, texts: columns.flatMap((column, i) => (column.text ? [i] : [])) };
}

/** The layouts that one `RowCodec` has met, by number. The first holds whole records, and so can stand in for any. */
export class Layouts {
  readonly all: Layout[] = [];
  #last = 0;

  /** Returns -1 when there is no number left. */
  numberOf(layout: Layout): number {
    if (this.all.length === 0) this.all.push({ shape: VALUE_SHAPE, slots: layout.slots, texts: [] });
    const isIt = (known: Layout) =>
      known.slots === layout.slots &&
      sameShape(known.shape, layout.shape) &&
      known.texts.length === layout.texts.length &&
      known.texts.every((text, i) => text === layout.texts[i]);
    if (isIt(this.all[this.#last])) return this.#last;
    const known = this.all.findIndex(isIt);
    if (known < 0 && this.all.length === MOST_LAYOUTS) return -1;
    this.#last = known < 0 ? this.all.push(layout) - 1 : known;
    return this.#last;
  }
}
