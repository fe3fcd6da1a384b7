import { columnsAt, gatherBatch, Scratch } from '@millrace/columns';
import {
  type Batch,
  type Batches,
  type FunctionFacts,
  KEY_INPUT,
  type Key,
  keyValue,
  membersOf,
  type Ref,
  type Shape,
  VALUE_SHAPE,
} from '@millrace/core';
import type { Space } from '../context.ts';
import type { KeptCopies } from '../rows/kept-copies.ts';
import { RecordReader } from '../rows/record-reader.ts';
import { GroupRecords } from './group-records.ts';
import { type Groups, wholeGroups } from './whole-groups.ts';

function shapeOfKey(key: Key<Ref>): Shape {
  if (key.form === 'single') return VALUE_SHAPE;
  return key.form === 'object' ? { kind: 'object', fields: key.names } : { kind: 'array', length: key.parts.length };
}

/**
 * A cursor over an input's groups, for functions that iterate synchronously. It waits for input only between groups, in
 * `refill`.
 */
export class GroupCursor {
  /** Whether the input has no more groups. */
  ended = false;
  readonly #operator: string;
  readonly #key: Key<Ref>;
  readonly #source: AsyncGenerator<Groups>;
  readonly #reader: RecordReader;
  readonly #copies: KeptCopies;
  readonly #scratch: Scratch;
  #groups!: Groups;
  #count = 0;
  #next = 0;
  #keyParts: ArrayLike<unknown>[] | undefined;
  #recordAt: ((row: number) => unknown) | undefined;
  #lent: GroupRecords | undefined;

  constructor(
    space: Space,
    operator: string,
    input: Batches,
    key: Key<Ref>,
    fn: FunctionFacts,
    copies: KeptCopies,
    side = 0,
  ) {
    this.#operator = operator;
    this.#key = key;
    this.#source = wholeGroups(space, operator, input, key.parts);
    this.#reader = RecordReader.for(space.arena, fn, copies, side);
    this.#copies = copies;
    this.#scratch = new Scratch(space.arena);
  }

  /** Whether there is a next group that can be taken without waiting. */
  get ready(): boolean {
    return this.#next < this.#count;
  }

  /** Afterwards it is `ready` or has `ended`. */
  async refill(): Promise<void> {
    if (this.ready || this.ended) return;
    const next = await this.#source.next();
    if (next.done) this.ended = true;
    else this.#open(next.value);
  }

  /** Compares the next groups' keys. */
  compare(other: GroupCursor): number {
    const [a, b] = [this.#groups.keys, other.#groups.keys];
    const [i, j] = [this.#next, other.#next];
    return this.#scratch.arena.kernels.compareGroupKeys(a.start[i], a.end[i], b.start[j], b.end[j]);
  }

  /** The next group's key, in the form in which the user gave it. */
  key(): unknown {
    const group = this.#next;
    this.#keyParts ??= this.#decodeKeys();
    if (this.#key.form === 'single') return this.#keyParts[0][group] ?? null;
    const values = this.#keyParts.map((part) => part[group] ?? null);
    return keyValue(this.#key, values);
  }

  /** The batch that the next group begins in, and its row there. */
  get batch(): Batch {
    return this.#groups.batch;
  }

  get firstRow(): number {
    return this.#groups.bounds[this.#next];
  }

  /** Whether the next group is larger than its batch, and so is in a spool. */
  get isSpooled(): boolean {
    return this.#groups.spool !== undefined;
  }

  /** Moves on, and gives the number of rows that the group has in its batch. */
  skip(): number {
    const { bounds } = this.#groups;
    return bounds[++this.#next] - bounds[this.#next - 1];
  }

  /** Lends the next group's records, until `release`, and moves on. */
  take(): GroupRecords {
    const { batch, bounds, spool } = this.#groups;
    const group = this.#next++;
    if (spool) {
      this.#lent = GroupRecords.inBatches(this.#operator, this.#reader, spool.batches());
    } else {
      this.#recordAt ??= this.#reader.open(batch);
      this.#lent = GroupRecords.inBatch(this.#operator, this.#recordAt, bounds[group], bounds[group + 1]);
    }
    return this.#lent;
  }

  release(): void {
    GroupRecords.expire(this.#lent);
    this.#lent = undefined;
  }

  async close(): Promise<void> {
    this.release();
    await this.#source.return(undefined);
  }

  #decodeKeys(): ArrayLike<unknown>[] {
    const scratch = this.#scratch;
    const { batch, bounds, count } = this.#groups;
    scratch.reset();
    const firstRows = gatherBatch(scratch, batch, bounds, count);
    const parts = columnsAt(scratch, firstRows, this.#key.parts);
    const shape = shapeOfKey(this.#key);
    const members = membersOf(shape);
    this.#copies.see(KEY_INPUT, { length: count, shape, columns: parts, slots: [] });
    return parts.map((part, i) => this.#copies.values(KEY_INPUT, members[i], part, count));
  }

  #open(groups: Groups): void {
    this.#groups = groups;
    this.#count = groups.count;
    this.#keyParts = undefined;
    this.#next = 0;
    this.#recordAt = undefined;
  }
}
