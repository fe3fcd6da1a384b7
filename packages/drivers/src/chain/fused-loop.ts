import type { BatchBuilder, ColumnBuilder } from '@millrace/columns';
import { newRecordMaker } from '@millrace/columns';
import { BATCH_ROWS, generate, type Shape, type UserFunction } from '@millrace/core';
import type { RecordCopier } from './record-copier.ts';

/**
 * The most records that one call of a loop handles, so that an endless `flatMap` can be cancelled. It is more than a
 * batch has, because a selector's loop is called only once for each.
 */
const TURNS = 2 * BATCH_ROWS;

/** What a loop does, apart from which functions it calls. */
export interface LoopPlan {
  readonly steps: readonly { readonly kind: 'map' | 'filter' | 'flatMap'; readonly broadcasts: boolean }[];
  /** What it keeps of a record that gets through: a copy, the number of its input row, or the record as one cell. */
  readonly keeps: 'record' | 'row' | 'cell';
}

/** Where a loop has got to. The arrays have an entry for each step. */
export interface LoopState {
  /** The next input row, and the step that is running. */
  row: number;
  step: number;
  /** The row of the batch at which the loop's columns begin. */
  offset: number;
  readonly sets: readonly unknown[];
  /** For each `flatMap`, the unfinished result: an array with a position, or an iterator with -1. */
  readonly lists: (unknown[] | Iterator<unknown> | undefined)[];
  readonly positions: number[];
  readonly counts: number[];
  /** The input row of each record that got through. */
  readonly picks: Int32Array;
  picked: number;
  readonly records: BatchBuilder;
  readonly cells: ColumnBuilder;
  /** Copies records of `copied`, the shape that `records` had when `specialize` was last called. */
  copy: RecordCopier;
  copied: Shape | undefined;
  specialize(): void;
  iteratorOf(step: number, result: unknown): Iterator<unknown>;
  refusePromise(step: number): never;
}

/** Returns true at the end of the input, and false when it pauses. */
export type FusedLoop = (state: LoopState, columns: readonly ArrayLike<unknown>[], length: number) => boolean;

const KEEP = {
  row: 'picks[state.picked++] = offset + row - 1;',
  cell: 'cells.push(value ?? null);',
  record: `
    picks[records.length] = offset + row - 1;
    if (records.shape !== state.copied) state.specialize();
    if (!state.copy(records, value)) records.push(value);
    if (records.full) return false;`,
};

/** Takes `value` through the steps from `first`, as far as the next `flatMap` or the end. */
function stepsSource(plan: LoopPlan, first: number): string {
  const step = plan.steps[first];
  if (!step) return KEEP[plan.keeps];
  const call = `step = ${first};\n const result${first} = fn${first}(value${step.broadcasts ? `, sets${first}` : ''});`;
  const result = `result${first}`;
  if (step.kind === 'flatMap') {
    return `${call}
      at${first} = Array.isArray(${result}) ? 0 : -1;
      list${first} = at${first} === 0 ? ${result} : state.iteratorOf(${first}, ${result});`;
  }
  const use =
    step.kind === 'map'
      ? `value = ${result};`
      : `if (!${result}) continue;
         if (${result} !== true && typeof ${result}?.then === 'function') state.refusePromise(${first});`;
  return `${call}\n ${use}\n count${first}++;\n ${stepsSource(plan, first + 1)}`;
}

/** Takes the next item of a `flatMap`'s list through the steps after it. */
function itemSource(plan: LoopPlan, i: number): string {
  return `if (list${i} !== undefined) {
    step = ${i};
    if (at${i} >= 0) {
      if (at${i} >= list${i}.length) { list${i} = undefined; continue; }
      value = list${i}[at${i}++];
    } else {
      const next = list${i}.next();
      if (next.done) { list${i} = undefined; continue; }
      value = next.value;
    }
    count${i}++;
    ${stepsSource(plan, i + 1)}
    continue;
  }`;
}

/**
 * One function for a run of steps, in which every call has one target and every record one hidden class. Each turn
 * takes a value from the last `flatMap` that has one left, or else from the input, so it can pause after any of them.
 */
export function fusedLoop(plan: LoopPlan, fns: readonly UserFunction[], input: Shape): FusedLoop {
  const steps = [...plan.steps.keys()];
  const flatMaps = steps.filter((i) => plan.steps[i].kind === 'flatMap');
  const lines = (indexes: number[], line: (i: number) => string) => indexes.map(line).join('\n');
  return generate(
    `${lines(steps, (i) => `const fn${i} = fns[${i}];`)}
    return (state, columns, length) => {
      const { picks, records, cells, offset } = state;
      ${lines(steps, (i) => `const sets${i} = state.sets[${i}]; let count${i} = 0;`)}
      ${lines(flatMaps, (i) => `let list${i} = state.lists[${i}], at${i} = state.positions[${i}];`)}
      let row = state.row, step = 0;
      try {
        for (let turn = 0; turn < ${TURNS}; turn++) {
          let value;
          ${lines(flatMaps.toReversed(), (i) => itemSource(plan, i))}
          if (row === length) return true;
          value = recordAt(columns, row++);
          ${stepsSource(plan, 0)}
        }
        return false;
      } finally {
        state.row = row;
        state.step = step;
        ${lines(steps, (i) => `state.counts[${i}] = count${i};`)}
        ${lines(flatMaps, (i) => `state.lists[${i}] = list${i}; state.positions[${i}] = at${i};`)}
      }
    };`,
    { fns, recordAt: newRecordMaker(input) },
  );
}
