import { type Arena, Scratch } from '@millrace/codec';
import { BATCH_ROWS, isPlainObject, type Member, MISSING, messageOf, type Shape, VALUE_SHAPE } from '@millrace/core';
import { excerpt, option } from '../messages.ts';
import { ScanReport } from '../reading/scan-report.ts';
import type { Fault, Parsed, Parser } from '../reading/syntax.ts';
import { type JsonCells, jsonColumn } from './json-column.ts';

export interface JsonSettings {
  readonly maxDepth: number;
}

const TOO_DEEP = 1;
/** Records with more fields than this between them are maps rather than rows, and stay whole. */
const MOST_FIELDS = 256;
const BATCH_CELLS = 32 * 1024;
/** A batch of columns that is cut shorter than this by a record of another shape is not worth having. */
const FEWEST_ROWS = 64;
const MOST_LESSONS = 8;

/** `known` with the new ones of `fields`, so that both keep their order; undefined if they disagree about it. */
function mergeFields(known: readonly string[], fields: readonly string[]): string[] | undefined {
  const merged = [...known];
  let next = 0;
  for (const field of fields) {
    const place = merged.indexOf(field);
    if (place >= 0 && place < next) return undefined;
    if (place < 0) merged.splice(next, 0, field);
    next = Math.max(place, next) + 1;
  }
  return merged;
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
  #shape: Shape = VALUE_SHAPE;
  /** The address of each name, and of the end of the last; then the names. */
  #names: Int32Array;
  #spare: Uint8Array;

  constructor(arena: Arena, { maxDepth }: JsonSettings, members: readonly Member[] | null) {
    this.#arena = arena;
    this.#scratch = new Scratch(arena);
    this.#report = new ScanReport(arena);
    this.#maxDepth = maxDepth;
    this.#all = members === null;
    this.#names = arena.i32(1);
    this.#spare = arena.u8(maxDepth);
    const fields = members ?? [];
    if (fields.every((field) => typeof field === 'string')) this.#expect([...new Set(fields)]);
  }

  begin(): void {}

  parse(at: number, stop: number, end: number): Parsed {
    const report = this.#report;
    this.#spare = this.#arena.grown(this.#spare, end - at);
    let shape = this.#shape;
    let cells = this.#index(shape, at, stop, end);
    for (let lessons = 0; report.detail === 1 && cells.rows < FEWEST_ROWS; lessons++) {
      shape = this.#all && lessons < MOST_LESSONS && this.#learn(report.next, end) ? this.#shape : VALUE_SHAPE;
      cells = this.#index(shape, at, stop, end);
    }
    const { rows } = cells;
    const faults = report.faults((start, last, what) => this.#fault(start, last, what));
    const width = shape.kind === 'object' ? shape.fields.length : 1;
    const columns = Array.from({ length: width }, (_, column) => jsonColumn(this.#scratch, cells, column));
    const batch = rows === 0 ? null : { length: rows, shape, columns, slots: [] };
    return { batch, next: report.next, lines: report.lines, faults, emptyRows: 0 };
  }

  /** Every line that is neither blank nor a fault is a row. */
  locate(at: number, { next, faults }: Parsed): { start: number; end: number }[] {
    const faulty = new Set(faults.map(({ start }) => start));
    const lines = this.#arena.heap.bytes.toString('latin1', at, next).matchAll(/[^ \t\r\n][^\r\n]*/g);
    const places = Array.from(lines, ({ index, 0: line }) => ({ start: at + index, end: at + index + line.length }));
    return places.filter(({ start }) => !faulty.has(start));
  }

  #index(shape: Shape, at: number, stop: number, end: number): JsonCells {
    const scratch = this.#scratch;
    const count = shape.kind === 'object' ? shape.fields.length : -1;
    const width = Math.max(1, count);
    const stride = Math.min(BATCH_ROWS, Math.ceil(BATCH_CELLS / width));
    scratch.reset();
    const kinds = scratch.u8(width * stride).fill(MISSING);
    const spans = scratch.spans(width * stride);
    const rows = this.#arena.kernels.jsonIndex(
      at,
      stop,
      end,
      this.#names.byteOffset,
      count,
      Number(this.#all),
      this.#maxDepth,
      stride,
      kinds.byteOffset,
      spans.start.byteOffset,
      spans.end.byteOffset,
      this.#spare.byteOffset,
      this.#report.faultsAddress,
      this.#report.address,
    );
    return { rows, stride, kinds, spans };
  }

  #expect(fields: readonly string[]): void {
    // A lone surrogate has no UTF-8, so only whole records can be searched for such a name.
    if (fields.some((field) => !field.isWellFormed())) return;
    const { bytes } = this.#arena.heap;
    const length = fields.reduce((sum, field) => sum + Buffer.byteLength(field), 0);
    const names = this.#arena.grown(this.#names, fields.length + 2 + Math.ceil(length / 4));
    names[0] = names.byteOffset + (fields.length + 1) * 4;
    fields.forEach((field, i) => {
      names[i + 1] = names[i] + bytes.write(field, names[i], Buffer.byteLength(field));
    });
    this.#names = names;
    this.#shape = { kind: 'object', fields };
  }

  /** Takes in the fields of the record at `at`, and returns whether that changed anything. */
  #learn(at: number, end: number): boolean {
    const rest = this.#arena.heap.bytes.subarray(at, end);
    const record: unknown = JSON.parse(
      rest.toString(
        'utf8',
        0,
        rest.findIndex((byte) => byte === 0x0a || byte === 0x0d),
      ),
    );
    if (!isPlainObject(record) || this.#shape.kind !== 'object') return false;
    const known = this.#shape;
    const fields = Object.keys(record);
    if (fields.length > MOST_FIELDS) return false;
    const merged = mergeFields(known.fields, fields);
    if (merged?.length === known.fields.length) return false;
    this.#expect(merged && merged.length <= MOST_FIELDS ? merged : fields);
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
