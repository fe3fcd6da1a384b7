import { type Arena, nullColumn, recordColumn, Scratch, sliceBatch, variableBytes } from '@millrace/columns';
import { type Batch, describeOperator, MiB, MillraceError, type NodeOf, type PlannedFunction } from '@millrace/core';
import { CompiledFunction } from '@millrace/expressions';
import type { Context } from '../context.ts';
import { KeptCopies } from '../rows/kept-copies.ts';
import { RecordReader } from '../rows/record-reader.ts';
import { Results } from '../rows/results.ts';
import { RowMerger } from './row-merger.ts';

/** Makes an operator's result from pairs of rows. */
export interface PairOutput {
  /** Row `i` of `left` goes with row `i` of `right`. A null stands for a side that is missing from all of them. */
  pairs(left: Batch | null, right: Batch | null, length: number): Iterable<Batch>;
  /** Gives what is still waiting for its batch to fill. */
  rest(): Iterable<Batch>;
}

/** Bounds a batch's text. One large row can be in every pair, and a later operator would copy it each time. */
const MOST_TEXT_BYTES = 2 * MiB;
const NO_RECORD = () => null;

function textBytes(arena: Arena, batch: Batch | null): number {
  let bytes = 0;
  for (const column of batch?.columns ?? []) {
    if (batch) bytes += variableBytes(arena, column, batch.length);
  }
  return bytes;
}

function inModestBatches(arena: Arena, output: PairOutput): PairOutput {
  function* pairs(left: Batch | null, right: Batch | null, length: number): Generator<Batch> {
    if (length === 1 || textBytes(arena, left) + textBytes(arena, right) <= MOST_TEXT_BYTES) {
      yield* output.pairs(left, right, length);
      return;
    }
    const half = length >> 1;
    yield* pairs(left && sliceBatch(left, 0, half), right && sliceBatch(right, 0, half), half);
    yield* pairs(left && sliceBatch(left, half, length), right && sliceBatch(right, half, length), length - half);
  }
  return { pairs, rest: output.rest };
}

/** The pairs as arrays of two, which is what `cross` gives without a function. */
export function plainPairs({ arena }: Context): PairOutput {
  const scratch = new Scratch(arena);
  return inModestBatches(arena, {
    pairs(left, right, length) {
      scratch.reset();
      const columns = [left, right].map((side) => (side ? recordColumn(scratch, side) : nullColumn(scratch, length)));
      return [{ length, shape: { kind: 'array', length: 2 }, columns, slots: [] }];
    },
    rest: () => [],
  });
}

/** Runs a `with` on columns, and calls it for the batches where that does not work. */
export function functionOutput(node: NodeOf<'join' | 'cross'>, planned: PlannedFunction, context: Context): PairOutput {
  const operator = describeOperator(node.site);
  const { arena, captured } = context;
  const fn = context.fn(planned.id);
  const compiled =
    'expression' in planned.compiled
      ? new CompiledFunction(planned.compiled.expression, 'map', arena, { self: fn, captured })
      : undefined;
  const copies = new KeptCopies(arena, operator, planned);
  const readers = [0, 1].map((side) => RecordReader.for(arena, planned, copies, side));
  const results = new Results(context, operator, copies);
  const { builder } = results;
  return inModestBatches(arena, {
    pairs(left, right, length) {
      const batch = compiled?.pairs([left, right], length);
      context.metrics.countWork(
        node.id,
        batch ? { rowsOnColumns: length, operationsCalled: compiled?.calls } : { rowsCalled: length },
      );
      if (batch) return [...results.rest(), batch];
      const leftAt = left ? readers[0].open(left) : NO_RECORD;
      const rightAt = right ? readers[1].open(right) : NO_RECORD;
      let row = 0;
      return results.batchesOf(() => {
        for (; row < length && !builder.full; row++) builder.push(fn(leftAt(row), rightAt(row)));
        return row === length;
      });
    },
    rest: () => results.rest(),
  });
}

/** For a semi or anti join, whose rows have no partner and come out as they went in. */
const UNCHANGED: PairOutput = { pairs: (left) => (left ? [{ ...left, slots: [] }] : []), rest: () => [] };

export function joinOutput(node: NodeOf<'join'>, context: Context): PairOutput {
  const { type, output } = node;
  const operator = describeOperator(node.site);
  if (type === 'semi' || type === 'anti') return UNCHANGED;
  if ('fn' in output) return functionOutput(node, output.fn, context);
  const { leftFields, rightFields, open } = output.merge;
  const fieldsOf = (side: 0 | 1, planned: readonly string[]) => {
    const seen = open.includes(side) ? context.exchangeInput(side)?.fields : [];
    if (!seen) throw new MillraceError('BAD_PLAN', `${operator} cannot tell the fields of a side.`, { operator });
    return [...new Set([...planned, ...seen])];
  };
  const merge = { ...output.merge, leftFields: fieldsOf(0, leftFields), rightFields: fieldsOf(1, rightFields) };
  const merger = new RowMerger(context.arena, operator, merge);
  return inModestBatches(context.arena, { pairs: (...pair) => merger.merge(...pair), rest: () => [] });
}
