import { KeyEncoder } from '@millrace/codec';
import { type Arena, columnsAt, Scratch } from '@millrace/columns';
import { ascending, type Batch, type Column, type Keys, type Ref, type Spans } from '@millrace/core';
import { KeyKinds } from './key-kinds.ts';

const isWhole = (ref: Ref) => ref.kind === 'record' || ref.kind === 'cells';

/** Reads one side's keys, and notes which kinds of value they hold. What it gives is lent until its next batch. */
export class JoinKeys {
  readonly kinds: KeyKinds;
  readonly #refs: readonly Ref[];
  readonly #scratch: Scratch;
  readonly #encoder: KeyEncoder;
  #parts: Column[] = [];

  constructor(arena: Arena, refs: readonly Ref[]) {
    this.kinds = new KeyKinds(refs.length);
    this.#refs = refs;
    this.#scratch = new Scratch(arena);
    // Finding a part may mean decoding records, so it is done once, here, and the encoder finds it in a slot.
    const slots = refs.map((ref, slot): Ref => (isWhole(ref) ? ref : { kind: 'slot', slot }));
    this.#encoder = new KeyEncoder(arena, ascending(slots));
  }

  /** Whether the key is one field, element or slot. */
  get isSingle(): boolean {
    return this.#refs.length === 1 && !isWhole(this.#refs[0]);
  }

  /** The values of a key that has one part. */
  column(batch: Batch): Column {
    return this.#withParts(batch).slots[0] ?? columnsAt(this.#scratch, batch, this.#refs)[0];
  }

  keys(batch: Batch): Keys {
    return this.#encoder.keys(this.#withParts(batch));
  }

  bytes(batch: Batch): Spans {
    return this.#encoder.bytes(this.#withParts(batch));
  }

  /** Sets to -1 the number of each key with a null part. `numbers` are for `count` rows of the last batch. */
  forgetNulls(numbers: Int32Array, count: number, firstRow = 0): void {
    for (const { nulls } of this.#parts) {
      if (nulls) this.#scratch.arena.kernels.forgetNullKeys(nulls.byteOffset + firstRow, count, numbers.byteOffset);
    }
  }

  /** Notes the kinds in a batch whose keys are not needed. */
  note(batch: Batch): void {
    this.#withParts(batch);
  }

  #withParts(batch: Batch): Batch {
    this.#scratch.reset();
    const slots: Column[] = [];
    const members = this.#refs.filter((ref) => !isWhole(ref));
    const found = columnsAt(this.#scratch, batch, members);
    this.#parts = [];
    this.#refs.forEach((ref, part) => {
      // A whole object or array is neither null, a number nor text.
      const column = isWhole(ref) ? batch.shape.kind === 'value' && batch.columns[0] : found.shift();
      this.kinds.note(this.#scratch.arena, part, column || undefined, batch.length);
      if (!column) return;
      slots[part] = column;
      this.#parts.push(column);
    });
    return { ...batch, slots };
  }
}
