import type { Entries, Lookup } from '@millrace/codec';
import {
  type Arena,
  BatchBuilder,
  columnsAt,
  columnValues,
  gatherBatch,
  Scratch,
  variableBytes,
} from '@millrace/columns';
import { reduceOver } from '@millrace/compiler';
import {
  type Batch,
  describeOperator,
  functionFailed,
  membersOf,
  type NativeReduce,
  type NodeOf,
  type PlannedFunction,
  type Ref,
  type UserFunction,
} from '@millrace/core';
import type { Context } from '../context.ts';
import { KeptCopies } from '../rows/kept-copies.ts';
import { hasLongDecimal } from '../rows/lost-digits.ts';
import { RecordReader } from '../rows/record-reader.ts';
import { FirstRows } from './first-rows.ts';
import type { GroupFold } from './group-fold.ts';
import { NativeReduction, type Operands } from './native-reduction.ts';

/** Which side a key field is kept from makes no difference, and the first costs nothing to keep. */
function keepingKeysFromLeft(reduce: NativeReduce, key: readonly Ref[]): NativeReduce {
  const { shape, columns } = reduce;
  const isKey = (column: number) =>
    key.some((part) =>
      shape.kind === 'object'
        ? part.kind === 'field' && part.name === shape.fields[column]
        : part.kind === 'index' && part.index === column,
    );
  return { ...reduce, columns: columns.map((how, i) => (how === 'right' && isKey(i) ? 'left' : how)) };
}

/**
 * `reduce`. It runs natively for as long as every batch allows that. From the first that does not, each group is a
 * JavaScript record and the function is called. A combiner passes the key on in slots, since the function may change it.
 */
export class ReduceFold implements GroupFold {
  heapBytes = 0;
  readonly #arena: Arena;
  readonly #entries: Entries;
  readonly #node: NodeOf<'fold'>;
  readonly #fn: () => UserFunction;
  readonly #metrics: Context['metrics'];
  readonly #scratch: Scratch;
  readonly #keys: FirstRows | undefined;
  readonly #copies: KeptCopies;
  readonly #wholeRecords: RecordReader;
  readonly #operands: RecordReader;
  readonly #records: unknown[] = [];
  /** For a group that has one record so far: the long decimals in members that the function's results leave out. */
  readonly #lone = new Map<number, object>();
  readonly #computed: readonly string[] | null | undefined;
  /** Until the first batch shows which members the records have. */
  #compiled: NativeReduce | undefined;
  #native: NativeReduction | undefined;
  /** The batch whose arithmetic the table was given. It cannot be the first. */
  #prepared: Operands | undefined;

  constructor(entries: Entries, node: NodeOf<'fold'>, fn: PlannedFunction, context: Context) {
    const { arena } = entries;
    this.#arena = arena;
    this.#entries = entries;
    this.#node = node;
    this.#fn = () => context.fn(fn.id);
    this.#metrics = context.metrics;
    this.#scratch = new Scratch(arena);
    this.#keys = node.phase === 'partial' ? new FirstRows(arena, node.key.parts.length) : undefined;
    const operator = describeOperator(node.site);
    this.#computed = fn.calledCopies?.computed;
    this.#copies = new KeptCopies(arena, operator, fn);
    this.#wholeRecords = new RecordReader(arena, null, { copies: this.#copies, input: 0 });
    this.#operands = RecordReader.for(arena, fn, this.#copies);
    if ('reduce' in fn.compiled) this.#compiled = fn.compiled.reduce;
  }

  prepare(batch: Batch, size: number): number {
    this.#scratch.reset();
    this.#prepared = this.#native?.operands(this.#scratch, batch);
    return (this.#prepared && this.#native?.updates(this.#prepared.columns, size + batch.length)) ?? 0;
  }

  add(batch: Batch, groups: Lookup, size: number): undefined {
    if (groups.newCount > 0) this.#keys?.add(columnsAt(this.#scratch, batch, this.#node.key.parts), groups);
    const reduce = this.#compiled && reduceOver(this.#compiled, batch.shape);
    this.#compiled = undefined;
    if (reduce)
      this.#native = new NativeReduction(this.#entries, keepingKeysFromLeft(reduce, this.#node.key.parts), batch);
    const operands = this.#prepared ?? this.#native?.operands(this.#scratch, batch);
    this.#metrics.countWork(this.#node.id, {
      [this.#native && operands ? 'rowsOnColumns' : 'rowsCalled']: batch.length - groups.newCount,
    });
    if (this.#native && operands) {
      this.#copies.see(0, batch);
      this.#native.add(operands, groups, size, this.#prepared !== undefined);
      return;
    }
    for (const reduced of this.#native?.batches() ?? []) this.#begin(this.#copies.restore(reduced));
    this.#native = undefined;
    if (groups.newCount > 0) this.#begin(gatherBatch(this.#scratch, batch, groups.newRows, groups.newCount));
    if (groups.newCount < batch.length) this.#call(batch, groups);
  }

  *drain(): Generator<Batch> {
    for (const [group, exact] of this.#lone) Object.assign(this.#records[group] as object, exact);
    const batches =
      this.#native?.batches() ??
      new BatchBuilder(this.#arena, describeOperator(this.#node.site)).batches(this.#records);
    let from = 0;
    for (const batch of batches) {
      yield { ...this.#copies.restore(batch), slots: this.#keys?.slice(from, from + batch.length) ?? [] };
      from += batch.length;
    }
  }

  alone(batch: Batch): Batch {
    this.#scratch.reset();
    return { ...batch, slots: columnsAt(this.#scratch, batch, this.#node.key.parts) };
  }

  /** A group's first record is whole, because it may be the result. Decoded apart, it keeps no other row's text alive. */
  #begin(firsts: Batch): void {
    const recordAt = this.#wholeRecords.open(firsts);
    this.#keepDigits(firsts);
    for (let row = 0; row < firsts.length; row++) this.#records.push(recordAt(row));
    this.heapBytes += firsts.length * (64 + 48 * firsts.columns.length);
    for (const column of firsts.columns) {
      this.heapBytes += variableBytes(this.#arena, column, firsts.length) * (column.type.kind === 'string' ? 2 : 4);
    }
  }

  /** A member that the function computes is a number in every group, so that its column has one type. */
  #keepDigits({ shape, columns, length }: Batch): void {
    for (const [i, member] of membersOf(shape).entries()) {
      const isLeftOut = member !== undefined && this.#computed?.includes(String(member)) === false;
      if (!isLeftOut || !hasLongDecimal(this.#arena, columns[i], length)) continue;
      const exact = columnValues(this.#arena, columns[i], length, 'exact');
      for (let row = 0, group = this.#records.length; row < length; row++, group++)
        if (exact[row] !== undefined) this.#lone.set(group, { ...this.#lone.get(group), [member]: exact[row] });
      this.heapBytes += length * 160;
    }
  }

  #call(batch: Batch, { numbers, newRows, newCount }: Lookup): void {
    const recordAt = this.#operands.open(batch);
    const records = this.#records;
    const fn = this.#fn();
    try {
      for (let row = 0, begun = 0; row < batch.length; row++) {
        if (begun < newCount && newRows[begun] === row) begun++;
        else {
          records[numbers[row]] = fn(records[numbers[row]], recordAt(row));
          if (this.#lone.size > 0) this.#lone.delete(numbers[row]);
        }
      }
    } catch (error) {
      throw functionFailed(describeOperator(this.#node.site), error);
    }
  }
}
