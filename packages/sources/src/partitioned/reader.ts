import { type Arena, columnOf, constantColumn, nullColumn, recordsOf, Scratch } from '@millrace/columns';
import {
  type Batch,
  type Column,
  compareValues,
  type FileInfo,
  type FlatColumn,
  type Format,
  hasMissing,
  isPlainObject,
  MISSING,
  MillraceError,
  type ReadContext,
  type ScanRequest,
  type Shape,
} from '@millrace/core';
import { extended, type PartitionField, type TypedValue, valuesOf, withPartitionFields } from './fields.ts';

/** A prefix for a format's name, which selects its reader for partitioned tables. */
export const PARTITIONED = '(partitioned) ';

/** A format's own split, and what to add to its records. */
export interface PartitionedSplit {
  readonly split: unknown;
  /** What the format is asked for. */
  readonly request: ScanRequest;
  /** Which of the source's bindings it is from. */
  readonly group: number;
  /** The file to take values from, until the format names one. */
  readonly path: string;
  /** Those that the job reads, and that these files' schema lacks. */
  readonly fields: readonly PartitionField[];
  /** Those of `fields` that the records hold themselves. A record that lacks one gets no null for it. */
  readonly own: readonly string[];
  /** Folders were skipped by these fields, on the assumption that no record contradicts its folder. */
  readonly trusted: readonly string[];
  /** The fields of the result in order, if the source has a schema. */
  readonly order: readonly string[] | null;
}

/** The one value as a column. A number does not say by itself whether it is an integer. */
function entryOf(scratch: Scratch, { value, type }: TypedValue): FlatColumn {
  const column = columnOf(scratch, [value], 'Reading a partitioned folder');
  const isNumber = column.type.kind === 'float' || column.type.kind === 'integer';
  const fits = type.kind === 'integer' || type.kind === column.type.kind;
  return isNumber && fits ? { ...column, type } : column;
}

/** Gives the batches of one file its partition values, as constant columns. */
class FileValues {
  readonly #path: string;
  readonly #trusted: readonly string[];
  readonly #fields: readonly PartitionField[];
  readonly #values: readonly TypedValue[];
  readonly #entries: ReadonlyMap<string, FlatColumn>;
  readonly #order: readonly string[] | null;
  #shapes: { readonly from: Shape; readonly to: Shape & { kind: 'object' }; readonly places: number[] } | undefined;

  constructor(path: string, { fields, own, order, trusted }: PartitionedSplit, scratch: Scratch) {
    this.#path = path;
    this.#trusted = trusted;
    const values = valuesOf(path, fields);
    const isAdded = (_: unknown, i: number) => values[i].value !== null || !own.includes(fields[i].name);
    this.#fields = fields.filter(isAdded);
    this.#values = values.filter(isAdded);
    this.#entries = new Map(this.#fields.map(({ name }, i) => [name, entryOf(scratch, this.#values[i])]));
    this.#order = order;
  }

  readonly toRecord = (record: unknown): unknown => {
    for (const name of this.#trusted) this.#refuseContradiction(record, name);
    return extended(record, this.#fields, this.#values);
  };

  #refuseContradiction(record: unknown, name: string): void {
    const folder = this.#values[this.#fields.findIndex((field) => field.name === name)];
    if (
      !folder ||
      !isPlainObject(record) ||
      !Object.hasOwn(record, name) ||
      compareValues(record[name], folder.value) === 0
    )
      return;
    const cure = 'Other folders were skipped by that field. To read them all, set `optimize: false`.';
    const message = `A record of ${this.#path} has another '${name}' than its folder says. ${cure}`;
    throw new MillraceError('AMBIGUOUS_INPUT', message, { file: this.#path, column: name });
  }

  /**
   * Adds the values to a batch. It returns plain records instead if the records differ in shape, or only some have a
   * field.
   */
  toBatch(batch: Batch, scratch: Scratch): Batch | unknown[] {
    const { shape, length } = batch;
    const asRecords = () => recordsOf(scratch.arena, batch, 'exact').map(this.toRecord);
    if (shape.kind === 'array') return batch;
    if (shape.kind === 'value') return asRecords();
    if (this.#shapes?.from !== shape) {
      const fields = this.#order ?? withPartitionFields(shape.fields, this.#fields);
      const placeOf = new Map(shape.fields.map((name, place) => [name, place]));
      const places = fields.map((name) => placeOf.get(name) ?? -1);
      this.#shapes = { from: shape, to: { kind: 'object', fields }, places };
    }
    const { to, places } = this.#shapes;
    const columns: Column[] = [];
    for (const [i, name] of to.fields.entries()) {
      const column: Column | undefined = batch.columns[places[i]];
      const entry = this.#entries.get(name);
      if (column && !(entry && (hasMissing(column, length) || this.#trusted.includes(name)))) columns.push(column);
      else if (column && !column.nulls?.subarray(0, length).every((state) => state === MISSING)) return asRecords();
      else columns.push(entry ? constantColumn(scratch, entry, length) : nullColumn(scratch, length));
    }
    return { ...batch, shape: to, columns };
  }
}

type Reader = Pick<Format<unknown, unknown, Arena>, 'read'>;

/** Reads with `format`, and adds the values of each file's folders. */
export function partitionedReader(format: Reader): Reader {
  async function* read(split: PartitionedSplit, _request: ScanRequest, context: ReadContext<unknown, Arena>) {
    const arena = context.arena.child();
    const [ofFile, ofBatch] = [new Scratch(arena), new Scratch(arena)];
    let values = new FileValues(split.path, split, ofFile);
    const { check } = context;
    const inner = {
      ...context,
      check: check && ((record: unknown) => check(values.toRecord(record))),
      beginFile(file: FileInfo) {
        context.beginFile?.(file);
        ofFile.reset();
        values = new FileValues(file.path, split, ofFile);
      },
    };
    try {
      for await (const piece of format.read(split.split, split.request, inner)) {
        ofBatch.reset();
        if (check) yield piece;
        else yield 'columns' in piece ? values.toBatch(piece, ofBatch) : piece.map(values.toRecord);
      }
    } finally {
      arena.close();
    }
  }
  return { read };
}
