import type { Expression } from '@millrace/core';
import type { Evaluator } from './evaluator.ts';
import { choose, not, uniformly } from './logic.ts';
import { filled, forEachRow } from './loops.ts';
import { gatherVector, mustCall, type Rows, type Vector } from './vector.ts';

/** The records that a `flatMap` gives for all rows, in order. */
interface Flattened {
  readonly items: Vector;
  readonly count: number;
}

/** An item of an array literal, with a mask of the rows that return that literal. */
interface Candidate {
  readonly item: Vector;
  readonly mask: Float64Array;
}

function candidatesOf(evaluator: Evaluator, expression: Expression, mask: Float64Array): Candidate[] {
  const { rows } = evaluator;
  if (uniformly(rows, mask) === false) return [];
  const result = evaluator.afterChecks(expression);
  if (result.kind === 'array') return result.items.map((item) => ({ item: evaluator.value(item), mask }));
  if (result.kind !== 'conditional') return mustCall();
  const test = evaluator.test(result.test);
  const branch = (taken: Expression, where: Float64Array) =>
    candidatesOf(evaluator, taken, forEachRow(rows, 'a[i] * b[i]', mask, where));
  return [...branch(result.yes, test), ...branch(result.no, not(rows, test))];
}

function interleaved({ scratch, length }: Rows, candidates: readonly Candidate[]): Flattened {
  // For each record that comes out, its row and its candidate.
  const owners = scratch.i32(length * candidates.length);
  const sources = scratch.i32(length * candidates.length);
  let count = 0;
  for (let row = 0; row < length; row++) {
    for (let source = 0; source < candidates.length; source++) {
      owners[count] = row;
      sources[count] = source;
      count += candidates[source].mask[row] | 0;
    }
  }
  const rows = { scratch, length: count };
  let items: Vector = { kind: 'constant', value: null };
  for (const [source, { item }] of candidates.entries()) {
    const mask = scratch.f64(count);
    for (let i = 0; i < count; i++) mask[i] = sources[i] === source ? 1 : 0;
    const gathered = gatherVector(rows, item, owners);
    items = source === 0 ? gathered : choose(rows, mask, gathered, items);
  }
  return { items, count };
}

/** Works out the expression of a `flatMap`, which gives the pieces of a split or chooses among array literals. */
export function flattened(evaluator: Evaluator, expression: Expression): Flattened {
  const { rows } = evaluator;
  const result = evaluator.afterChecks(expression);
  if (result.kind === 'array' || result.kind === 'conditional') {
    return interleaved(rows, candidatesOf(evaluator, result, filled(rows, 1)));
  }
  const list = evaluator.value(result);
  return list.kind === 'list' ? list : mustCall();
}
