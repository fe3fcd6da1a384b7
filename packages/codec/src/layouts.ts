import {
  type Batch,
  commonType,
  type DataType,
  memberAt,
  membersOf,
  type Ref,
  type Shape,
  sameShape,
  TYPES,
  VALUE_SHAPE,
} from '@millrace/core';

/** What a row's values are: its slots, then its columns, then the kept text of the columns in `texts`. */
export interface RowLayout {
  readonly shape: Shape;
  readonly slots: number;
  readonly texts: readonly number[];
  /** For each slot and column, a type that covers all rows so far. Each value's own tag gives any finer detail. */
  readonly types: readonly DataType[];
}

/** A row gives its layout in one byte. */
const MOST_LAYOUTS = 256;

export function layoutOf({ shape, slots, columns }: Batch): RowLayout {
  const texts = columns.flatMap((column, i) => (column.text ? [i] : []));
  return { shape, slots: slots.length, texts, types: [...slots, ...columns].map(({ type }) => type) };
}

export function typeAt({ shape, slots, types }: RowLayout, ref: Ref): DataType {
  if (ref.kind === 'slot') return ref.parsed ? TYPES.any : types[ref.slot];
  if (ref.kind === 'parsed') return TYPES.any;
  const member = memberAt(ref);
  if (shape.kind === 'value') return member === undefined || types[slots].kind === 'null' ? types[slots] : TYPES.any;
  if (member === undefined) return TYPES.any;
  const place = membersOf(shape).indexOf(member);
  return place < 0 ? TYPES.null : types[slots + place];
}

/** The layouts that one `RowCodec` has met, by number. The first holds whole records, and so can stand in for any. */
export class RowLayouts {
  readonly all: RowLayout[] = [];
  /** Goes up whenever a layout is added, or its types widen. */
  revision = 0;
  #last = 0;

  /** Returns -1 when there is no number left, and rows have to be stored as whole records. */
  numberOf(layout: RowLayout): number {
    if (this.all.length === 0) {
      const types = Array.from({ length: layout.slots + 1 }, () => TYPES.null);
      this.all.push({ shape: VALUE_SHAPE, slots: layout.slots, texts: [], types });
      this.revision++;
    }
    const isIt = (known: RowLayout) =>
      known.slots === layout.slots &&
      sameShape(known.shape, layout.shape) &&
      known.texts.length === layout.texts.length &&
      known.texts.every((text, i) => text === layout.texts[i]);
    const known = isIt(this.all[this.#last]) ? this.#last : this.all.findIndex(isIt);
    if (known >= 0) {
      this.#last = known;
      this.#widen(layout.types);
    } else if (this.all.length < MOST_LAYOUTS) {
      this.#last = this.all.push(layout) - 1;
      this.revision++;
    } else return -1;
    return this.#last;
  }

  #widen(more: readonly DataType[]): void {
    const layout = this.all[this.#last];
    const types = layout.types.map((type, i) => commonType(type, more[i]));
    if (types.every((type, i) => type === layout.types[i])) return;
    this.all[this.#last] = { ...layout, types };
    this.revision++;
  }
}
