import { type Batch, MillraceError } from '@millrace/core';
import type { RecordReader } from '../rows/record-reader.ts';

type RecordAt = (row: number) => unknown;

function consumed(operator: string, how: string): MillraceError {
  const cure = 'Records are streamed, since they need not fit in memory: copy them first, with [...records].';
  return new MillraceError('GROUP_CONSUMED', `The function of ${operator} ${how}. ${cure}`, { operator });
}

/** Walks rows of one batch, and then those of any that follow. */
class RecordIterator implements IterableIterator<unknown> {
  readonly #operator: string;
  #recordAt: RecordAt;
  #row: number;
  #end: number;
  readonly #rest: { readonly reader: RecordReader; readonly batches: Iterator<Batch> } | undefined;
  #expired = false;

  constructor(
    operator: string,
    recordAt: RecordAt,
    from: number,
    to: number,
    rest?: { readonly reader: RecordReader; readonly batches: Iterator<Batch> },
  ) {
    this.#operator = operator;
    this.#recordAt = recordAt;
    this.#row = from;
    this.#end = to;
    this.#rest = rest;
  }

  [Symbol.iterator](): this {
    return this;
  }

  next(): IteratorResult<unknown> {
    // With a single object literal here, V8 can do without it once this is inlined into the caller's loop.
    const done = this.#row >= this.#end && !this.#nextBatch();
    return { done, value: done ? undefined : this.#recordAt(this.#row++) };
  }

  expire(): void {
    this.#expired = true;
    this.#end = 0;
    this.#rest?.batches.return?.();
  }

  #nextBatch(): boolean {
    if (this.#expired) throw consumed(this.#operator, 'read its records after their group had ended');
    const next = this.#rest?.batches.next();
    if (!this.#rest || !next || next.done) return false;
    this.#recordAt = this.#rest.reader.open(next.value);
    this.#row = 0;
    this.#end = next.value.length;
    return true;
  }
}

const NO_RECORD: RecordAt = () => undefined;

/** The records that a function gets: they can be iterated once, and only until the engine moves on. */
export class GroupRecords implements Iterable<unknown> {
  readonly #operator: string;
  readonly #iterator: RecordIterator;
  #state: 'fresh' | 'taken' | 'expired' = 'fresh';

  static inBatch(operator: string, recordAt: RecordAt, from: number, to: number): GroupRecords {
    return new GroupRecords(operator, new RecordIterator(operator, recordAt, from, to));
  }

  static inBatches(operator: string, reader: RecordReader, batches: Iterator<Batch>): GroupRecords {
    return new GroupRecords(operator, new RecordIterator(operator, NO_RECORD, 0, 0, { reader, batches }));
  }

  static none(operator: string): GroupRecords {
    return GroupRecords.inBatch(operator, NO_RECORD, 0, 0);
  }

  /** Invalidates a group's records. It is static so that the user's function does not see it. */
  static expire(records: GroupRecords | undefined): void {
    if (!records) return;
    records.#state = 'expired';
    records.#iterator.expire();
  }

  private constructor(operator: string, iterator: RecordIterator) {
    this.#operator = operator;
    this.#iterator = iterator;
  }

  [Symbol.iterator](): Iterator<unknown> {
    if (this.#state === 'taken') throw consumed(this.#operator, 'iterated its records twice');
    if (this.#state === 'expired') throw consumed(this.#operator, 'read its records after their group had ended');
    this.#state = 'taken';
    return this.#iterator;
  }
}
