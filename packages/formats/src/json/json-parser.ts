import { type Arena, columnOf, columnValues, Scratch, sliceSpans } from '@millrace/columns';
import {
  BATCH_ROWS,
  type Column,
  type Member,
  messageOf,
  type ScanRequest,
  type Shape,
  setField,
  TYPES,
  VALUE_SHAPE,
} from '@millrace/core';
import { CellReader } from '../cells/cell-reader.ts';
import { type CellColumn, isPlainText } from '../cells/cell-type.ts';
import type { DateOptions } from '../cells/dates.ts';
import { MisfitRows } from '../cells/misfit-rows.ts';
import { excerpt, option } from '../messages.ts';
import { rowsInBatch } from '../reading/batch-size.ts';
import { ScanReport } from '../reading/scan-report.ts';
import type { Fault, Parsed, Parser } from '../reading/syntax.ts';
import { FieldNames, fieldsOfRecord, layOutSelection, mergeFields, pathsWithin } from './field-names.ts';
import { type JsonCells, jsonColumn, jsonTextCells, missingKinds } from './json-column.ts';
import { NestedIndex } from './nested-index.ts';

export interface JsonSettings {
  readonly maxDepth: number;
  readonly dates: DateOptions;
  /** The fields that `types` names. */
  readonly declared: readonly CellColumn[];
  /** Bad rows are skipped, so those fields are checked whether or not the job reads them. */
  readonly checksAll: boolean;
}

// As in `assembly/json-records.ts`.
const TAKES = { anyValue: 0, anyObject: 1, theseFields: 2 };
const TOO_DEEP = 1;
/** Records whose fields differ, and are more than this between them, are maps rather than rows, and stay whole. */
const MOST_FIELDS = 256;
/** So do records that each have more than this. */
const WIDEST_ROW = 16_384;
const BATCH_CELLS = 32 * 1024;
/** A batch of columns that is cut shorter than this by a record of another shape is not worth having. */
const FEWEST_ROWS = 64;
const MOST_LESSONS = 8;

/** The cells of each field that a scan has found. */
interface Found {
  readonly rows: number;
  cellsOf(column: number): JsonCells;
}

/**
 * Makes a column of each field that the job reads. If it reads them all, the fields are learnt from the records, and a
 * batch whose records do not agree on them is one column of whole records.
 */
export class JsonParser implements Parser<null> {
  readonly #arena: Arena;
  readonly #scratch: Scratch;
  readonly #report: ScanReport;
  readonly #maxDepth: number;
  readonly #all: boolean;
  readonly #misfits = new MisfitRows();
  readonly #cells: CellReader;
  readonly #declared: ReadonlyMap<string, CellColumn>;
  readonly #declaredNames: FieldNames;
  /** For a field of which only some nested paths are read: those paths, as the kernel takes them. */
  readonly #selections = new Map<string, number>();
  readonly #names: FieldNames;
  readonly #nested: NestedIndex | undefined;
  #shape: Shape = VALUE_SHAPE;
  #spare: Uint8Array;

  constructor(
    arena: Arena,
    { maxDepth, dates, declared, checksAll }: JsonSettings,
    members: readonly Member[] | null,
    paths: ScanRequest['paths'] = [],
  ) {
    this.#arena = arena;
    this.#scratch = new Scratch(arena);
    this.#report = new ScanReport(arena);
    this.#maxDepth = maxDepth;
    this.#all = members === null;
    this.#cells = new CellReader(this.#scratch, dates, this.#misfits.add, this.#misfits.addCurrency);
    const checked = declared.filter(({ member }) => checksAll || (members?.includes(member) ?? true));
    this.#declared = new Map(checked.map((column) => [String(column.member), column]));
    this.#declaredNames = new FieldNames(arena, [...this.#declared.keys()]);
    this.#names = new FieldNames(arena, []);
    this.#spare = arena.u8(maxDepth);
    for (const field of new Set(paths.map(([first]) => first)))
      this.#selections.set(field, layOutSelection(arena, pathsWithin(paths, field)));
    const fields = members ? [...members, ...this.#declared.keys()] : [];
    if (fields.every((field) => typeof field === 'string')) this.#expect([...new Set(fields)]);
    if (this.#all || this.#shape.kind !== 'object') return;
    const read = this.#shape.fields.flatMap((field) => {
      const within = this.#declared.has(field) ? [] : paths.filter(([first]) => first === field);
      return within.length > 0 ? within : [[field]];
    });
    this.#nested = new NestedIndex(this.#scratch, this.#report, read, rowsInBatch(read.length, BATCH_CELLS), maxDepth);
  }

  begin(): void {}

  parse(at: number, stop: number, end: number): Parsed {
    const parsed = this.#parseNested(at, stop, end) ?? this.#parseAny(at, stop, end);
    return this.#misfits.takeOut(this.#scratch, parsed, () => {
      const places = this.locate(at, parsed);
      return (row) => places[row];
    });
  }

  #parseNested(at: number, stop: number, end: number): Parsed | undefined {
    const [nested, shape] = [this.#nested, this.#shape];
    const rows = nested?.index(at, stop, end);
    if (!nested || !rows || shape.kind !== 'object') return undefined;
    const found = shape.fields.map((field) =>
      this.#declared.has(field) ? null : nested.field(field).column(this.#scratch, rows),
    );
    if (found.includes(undefined)) {
      nested.giveWay();
      return undefined;
    }
    const columns = shape.fields.map((field, i) => found[i] ?? this.#column(field, nested.field(field).cells(rows)));
    return {
      batch: { length: rows, shape, columns, slots: [] },
      next: this.#report.next,
      lines: rows,
      faults: [],
      emptyRows: 0,
    };
  }

  #parseAny(at: number, stop: number, end: number): Parsed {
    const report = this.#report;
    this.#spare = this.#arena.grown(this.#spare, end - at);
    let shape = this.#shape;
    let found = this.#indexAs(shape, at, stop, end);
    for (let lessons = 0; report.detail === 1 && found.rows < FEWEST_ROWS; lessons++) {
      shape = this.#all && lessons < MOST_LESSONS && this.#learn(report.next, end) ? this.#shape : VALUE_SHAPE;
      found = this.#indexAs(shape, at, stop, end);
    }
    const { next, lines } = report;
    const faults = report.faults((start, last, what) => this.#fault(start, last, what));
    if (found.rows === 0) return { batch: null, next, lines, faults, emptyRows: 0 };
    const columns =
      shape.kind === 'object'
        ? shape.fields.map((field, i) => this.#column(field, found.cellsOf(i)))
        : [this.#wholeRecords(found.cellsOf(0), at, next, end)];
    return { batch: { length: found.rows, shape, columns, slots: [] }, next, lines, faults, emptyRows: 0 };
  }

  /** Every line that is neither blank nor a fault is a row. */
  locate(at: number, { next, faults }: Parsed): { start: number; end: number }[] {
    const faulty = new Set(faults.map(({ start }) => start));
    const lines = this.#arena.heap.bytes.toString('latin1', at, next).matchAll(/[^ \t\r\n][^\r\n]*/g);
    const places = Array.from(lines, ({ index, 0: line }) => ({ start: at + index, end: at + index + line.length }));
    return places.filter(({ start }) => !faulty.has(start));
  }

  #column(field: string, cells: JsonCells): Column {
    const declared = this.#declared.get(field);
    if (!declared) return jsonColumn(this.#scratch, cells, this.#selections.get(field));
    const text = jsonTextCells(this.#scratch, cells, declared.typeName === 'json');
    if (!isPlainText(declared.type)) return this.#cells.read(declared, text, cells.rows);
    return { kind: 'utf8', type: TYPES.string, values: text.spans, nulls: text.hasNulls ? text.nulls : undefined };
  }

  /** Records that are not split into columns get their declared fields one by one. */
  #wholeRecords(cells: JsonCells, at: number, stop: number, end: number): Column {
    const { rows } = cells;
    const whole = jsonColumn(this.#scratch, cells);
    if (this.#declared.size === 0) return whole;
    const records = columnValues(this.#arena, whole, rows, 'exact');
    const found = this.#index(this.#declaredNames, TAKES.anyValue, rows, at, stop, end);
    for (const [i, field] of [...this.#declared.keys()].entries()) {
      const values = columnValues(this.#arena, this.#column(field, found.cellsOf(i)), rows, 'exact');
      for (let row = 0; row < rows; row++)
        if (values[row] !== undefined) setField(records[row] as Record<string, unknown>, field, values[row]);
    }
    return columnOf(
      this.#scratch,
      Array.from({ length: rows }, (_, row) => records[row]),
      'Reading JSON',
    );
  }

  #indexAs(shape: Shape, at: number, stop: number, end: number): Found {
    this.#scratch.reset();
    if (shape.kind !== 'object') return this.#index(null, TAKES.anyValue, BATCH_ROWS, at, stop, end);
    const takes = this.#all ? TAKES.theseFields : TAKES.anyObject;
    return this.#index(this.#names, takes, rowsInBatch(shape.fields.length, BATCH_CELLS), at, stop, end);
  }

  /** Finds these fields, or whole records, in at most `stride` rows. */
  #index(names: FieldNames | null, takes: number, stride: number, at: number, stop: number, end: number): Found {
    const cells = Math.max(1, names?.count ?? 1) * stride;
    const kinds = missingKinds(this.#scratch, cells);
    const spans = this.#scratch.spans(cells);
    const rows = this.#arena.kernels.jsonIndex(
      at,
      stop,
      end,
      names?.address ?? 0,
      names?.count ?? -1,
      takes,
      this.#maxDepth,
      stride,
      kinds.byteOffset,
      spans.start.byteOffset,
      spans.end.byteOffset,
      this.#spare.byteOffset,
      this.#report.faultsAddress,
      this.#report.address,
    );
    const cellsOf = (column: number) => {
      const [from, to] = [column * stride, column * stride + rows];
      return { rows, kinds: kinds.subarray(from, to), spans: sliceSpans(spans, from, to) };
    };
    return { rows, cellsOf };
  }

  #expect(fields: readonly string[]): void {
    // A lone surrogate has no UTF-8, so only whole records can be searched for such a name.
    if (fields.some((field) => !field.isWellFormed())) return;
    this.#names.set(fields);
    this.#shape = { kind: 'object', fields };
  }

  /** Takes in the fields of the record at `at`, and returns whether that changed anything. */
  #learn(at: number, end: number): boolean {
    const rest = this.#arena.heap.bytes.subarray(at, end);
    const line = rest.toString(
      'utf8',
      0,
      rest.findIndex((byte) => byte === 0x0a || byte === 0x0d),
    );
    const known = this.#shape;
    if (!line.trimStart().startsWith('{') || known.kind !== 'object') return false;
    const fields = fieldsOfRecord(line);
    const merged = fields.length > WIDEST_ROW ? undefined : mergeFields(known.fields, fields);
    if (merged?.length === known.fields.length) return false;
    const fits = merged && merged.length <= Math.min(WIDEST_ROW, Math.max(MOST_FIELDS, fields.length * 1.25));
    if (fits || fields.length <= MOST_FIELDS) this.#expect(fits ? merged : fields);
    return this.#shape !== known;
  }

  #fault(start: number, end: number, what: number): Fault {
    if (what === TOO_DEEP) {
      const reason = `The record is nested more than ${this.#maxDepth} deep. If that is right, raise ${option('maxDepth')}.`;
      return { start, end, reason, code: 'LIMIT_EXCEEDED' };
    }
    const text = this.#arena.heap.bytes.toString('utf8', start, end);
    let detail = '';
    try {
      JSON.parse(text);
    } catch (error) {
      detail = ` (${excerpt(messageOf(error), 120)})`;
    }
    const spread = /^(\[\s*(\{|$)|\{\s*$)/.test(text)
      ? ` If records span lines or lie in one array, read the file with ${option('format', 'json')}.`
      : '';
    return { start, end, reason: `The record is not valid JSON${detail}.${spread}` };
  }
}
