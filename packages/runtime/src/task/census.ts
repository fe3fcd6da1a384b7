import { type Arena, columnsAt, recordsOf, Scratch, TAG } from '@millrace/codec';
import { type Batch, type Column, isPlainObject, MISSING, type Ref, type Shape, type ValueKind } from '@millrace/core';

const KIND_OF_TAG: Readonly<Record<number, ValueKind>> = {
  [TAG.null]: 'null',
  [TAG.missing]: 'null',
  [TAG.int32]: 'number',
  [TAG.float64]: 'number',
  [TAG.bigint]: 'number',
  [TAG.string]: 'string',
  [TAG.boolean]: 'boolean',
  [TAG.date]: 'date',
  [TAG.bytes]: 'bytes',
  [TAG.array]: 'array',
  [TAG.object]: 'object',
  [TAG.map]: 'map',
  [TAG.set]: 'set',
};

function addKinds(kinds: Set<ValueKind>, column: Column, length: number): void {
  const { nulls } = column;
  if (column.kind === 'encoded') {
    const { data, start } = column.values;
    let lastTag = -1;
    for (let row = 0; row < length; row++) {
      const tag = data[start[row]];
      if (tag === lastTag || nulls?.[row]) continue;
      lastTag = tag;
      if (KIND_OF_TAG[tag] !== 'null') kinds.add(KIND_OF_TAG[tag]);
    }
  } else if (!nulls || nulls.subarray(0, length).includes(0)) {
    kinds.add(column.kind === 'f64' ? 'number' : 'string');
  }
}

/**
 * Notes which fields a map task's records have, and which kinds of value, null aside, its keys hold. No reader sees all
 * the rows, yet an outer join must know every field, and a join of numbers with text must fail.
 */
export class Census {
  readonly #scratch: Scratch;
  readonly #key: readonly Ref[];
  readonly #allFields: boolean;
  readonly #fields = new Set<string>();
  readonly #kinds: Set<ValueKind>[];
  #known: Shape | undefined;

  constructor(arena: Arena, key: readonly Ref[], allFields: boolean) {
    this.#scratch = new Scratch(arena);
    this.#key = key;
    this.#allFields = allFields;
    this.#kinds = key.map(() => new Set());
  }

  get fields(): string[] {
    return [...this.#fields];
  }

  get keyKinds(): ValueKind[][] {
    return this.#kinds.map((kinds) => [...kinds]);
  }

  add(batch: Batch): void {
    const { shape, length } = batch;
    if (shape !== this.#known) this.#addFields(batch);
    const isWhole = (ref: Ref) => shape.kind !== 'value' && (ref.kind === 'record' || ref.kind === 'cells');
    this.#scratch.reset();
    const parts = this.#key.filter((ref) => !isWhole(ref));
    const columns = columnsAt(this.#scratch, batch, parts);
    let next = 0;
    this.#key.forEach((ref, part) => {
      if (!isWhole(ref)) addKinds(this.#kinds[part], columns[next++], length);
      else this.#kinds[part].add(shape.kind === 'object' && ref.kind === 'record' ? 'object' : 'array');
    });
  }

  #addFields(batch: Batch): void {
    const { shape, columns, length } = batch;
    if (shape.kind === 'object') {
      this.#known = shape;
      shape.fields.forEach((field, i) => {
        if (this.#fields.has(field)) return;
        if (columns[i].nulls?.subarray(0, length).every((state) => state === MISSING)) this.#known = undefined;
        else this.#fields.add(field);
      });
    } else if (this.#allFields && shape.kind === 'value' && columns[0].kind === 'encoded') {
      for (const record of recordsOf(this.#scratch.arena, batch)) {
        if (isPlainObject(record)) for (const field of Object.keys(record)) this.#fields.add(field);
      }
    }
  }
}
