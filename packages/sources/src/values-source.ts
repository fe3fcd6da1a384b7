import { BlockReader, BlockWriter } from '@millrace/codec';
import { type Arena, BatchBuilder } from '@millrace/columns';
import type { JobSource } from '@millrace/core';
import {
  type Batch,
  type Block,
  type BoundSource,
  type DataType,
  eitherType,
  type Format,
  isMap,
  isPlainObject,
  isSet,
  MiB,
  pace,
  type SourceFacts,
  TYPES,
  typeOfValue,
} from '@millrace/core';
import { isReadOnce, iterateOnce, noteRecords, refuseIfDrained, streamOnce, type Values } from './streams.ts';

export const VALUES = '(values)';
const SAMPLE_ROWS = 1000;
const ROWS_WEIGHED = 64;
const ROWS_BETWEEN_TURNS = 1024;
/** Splits hold their bytes, and the scheduler asks for several ahead. */
const LARGEST_SPLIT = 2 * MiB;
/** An iterator's first splits are short, so that a short or slow one still reaches every thread. */
const FIRST_SPLIT_ROWS = 16;
/** Looking at every record of a longer array, to learn its fields, would hold up the event loop. */
const LONGEST_CHECKED = 100_000;

/** Encodes records on the calling thread, as the blocks of one split after another. */
class Packer {
  rows = 0;
  readonly #builder: BatchBuilder;
  readonly #writer: BlockWriter;

  constructor(arena: Arena, operator: string) {
    this.#builder = new BatchBuilder(arena, operator);
    this.#writer = new BlockWriter(arena);
  }

  get bytes(): number {
    return this.#writer.bytes;
  }

  /** Returns whether it is time to see if the event loop is due a turn. */
  push(record: unknown): boolean {
    this.#builder.push(record);
    if (this.#builder.full) this.#writer.add(this.#builder.finish());
    return ++this.rows % ROWS_BETWEEN_TURNS === 0;
  }

  split(): Block[] {
    if (this.#builder.length > 0) this.#writer.add(this.#builder.finish());
    this.rows = 0;
    return Array.from(this.#writer.flush(), ({ block }) => block.slice());
  }
}

function spread(records: readonly unknown[], count: number): unknown[] {
  const length = Math.min(count, records.length);
  return Array.from({ length }, (_, i) => records[Math.floor((i * records.length) / length)]);
}

function typeOf(records: readonly unknown[], field?: string): DataType {
  let type: DataType = TYPES.null;
  for (const record of records) {
    const own = typeOfValue(field === undefined ? record : (record as Record<string, unknown>)[field]);
    if (own !== type) type = eitherType(type, own);
    if (type.kind === 'any') break;
  }
  return type;
}

/** A schema is a promise about every record, so every record is looked at. */
function schemaOf(records: readonly unknown[]): SourceFacts['schema'] {
  if (records.length === 0 || records.length > LONGEST_CHECKED) return null;
  const [first] = records;
  if (!isPlainObject(first)) {
    const type = typeOf(records);
    return type.kind === 'any' ? null : { shape: { kind: 'value' }, types: [type] };
  }
  const fields = Object.keys(first);
  for (const record of records) {
    if (!isPlainObject(record)) return null;
    let count = 0;
    for (const field in record) if (field !== fields[count++]) return null;
    if (count !== fields.length) return null;
  }
  return { shape: { kind: 'object', fields }, types: fields.map((field) => typeOf(records, field)) };
}

/** The values of a `from`. They are encoded only a little ahead of the tasks, so an iterator may be endless. */
export function bindValues(given: Values, operator: string, arena: Arena): JobSource {
  const values = isSet(given) || isMap(given) ? [...given] : given;
  const array: readonly unknown[] | undefined = Array.isArray(values) ? values : undefined;
  const pack = (records: readonly unknown[]) => {
    const room = arena.child();
    const packer = new Packer(room, operator);
    for (const record of records) packer.push(record);
    const split = packer.split();
    room.close();
    return split;
  };
  const weighed = spread(array ?? [], ROWS_WEIGHED);
  const rowBytes = Math.ceil(pack(weighed).reduce((sum, block) => sum + block.length, 0) / Math.max(1, weighed.length));

  // A slow iterator may answer after the job has ended, when its heap memory belongs to another job.
  let closed = false;

  async function* splits(bytes: number): AsyncGenerator<Block[]> {
    const room = arena.child();
    const packer = new Packer(room, operator);
    let rows = array ? Math.ceil(bytes / rowBytes) : FIRST_SPLIT_ROWS;
    const isFull = () =>
      packer.rows >= rows || packer.bytes >= (array ? LARGEST_SPLIT : Math.min(bytes, LARGEST_SPLIT));
    const split = () => {
      if (!array) rows *= 2;
      return packer.split();
    };
    try {
      if (Symbol.iterator in values) {
        for (const record of iterateOnce(values, operator)) {
          if (packer.push(record)) await pace();
          if (closed) return;
          if (isFull()) yield split();
        }
      } else {
        let hadRecords = false;
        for await (const record of streamOnce(values, operator)) {
          if (!hadRecords) noteRecords(values);
          hadRecords = true;
          if (closed) return;
          if (packer.push(record)) await pace();
          if (closed) return;
          if (isFull()) yield split();
        }
        if (!hadRecords) refuseIfDrained(values, operator);
      }
      if (packer.rows > 0 && !closed) yield split();
    } finally {
      room.close();
    }
  }

  const bound: BoundSource<Block[]> = {
    facts: {
      description: array ? `${array.length} ${array.length === 1 ? 'value' : 'values'}` : 'an iterator',
      schema: array ? schemaOf(array) : null,
      bytes: array ? array.length * rowBytes : null,
      rows: array?.length ?? null,
      sample: () => spread(array ?? [], SAMPLE_ROWS),
      sampleIsAll: array !== undefined && array.length <= SAMPLE_ROWS,
      seekable: array !== undefined,
      once: isReadOnce(values),
    },
    scan: ({ bytes }) => ({ splits: splits(bytes) }),
    close() {
      closed = true;
    },
    pieces: (_request, count, bytes) => [pack(spread(array ?? [], Math.ceil((count * bytes) / Math.max(1, rowBytes))))],
  };
  return { format: VALUES, bound };
}

export const valuesReader: Pick<Format<Block[], unknown, Arena>, 'read'> = {
  read(blocks, _request, { arena, advance }): AsyncGenerator<Batch> {
    for (const block of blocks) advance(block.length);
    return new BlockReader(arena).read(blocks);
  },
};
