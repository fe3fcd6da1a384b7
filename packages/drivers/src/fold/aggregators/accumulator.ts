import type { Scratch } from '@millrace/columns';
import { type Aggregator, type Batch, type Column, type FlatColumn, NULL, type Ref, TYPES } from '@millrace/core';
import type { Update } from '../updates.ts';

/** One aggregator's state for every group of a table. In each call, row `i` belongs to the group `groups[i]`. */
export interface Accumulator {
  /** How many columns a combiner needs to pass its state on. */
  readonly stateWidth: number;
  readonly heapBytes: number;
  /** Makes room for `size` groups in whatever it keeps outside `GroupStates`. With 0, it forgets them all. */
  resize?(size: number): void;
  /** Describes a kernel update that does all that `add` would, if there is one. `input` is its selector's column. */
  update?(input: FlatColumn): Update | undefined;
  /** For a batch that `update` does not take. */
  add?(input: FlatColumn, groups: Int32Array, batch: Batch): void;
  merge(states: readonly Column[], groups: Int32Array, length: number): void;
  states(scratch: Scratch, from: number, to: number): Column[];
  /** Called for one range of groups after another, in order. */
  results(scratch: Scratch, from: number, to: number): Column;
  /** Where results can be large: an end for the range that starts at `from`, at most `to`. */
  endOfRange?(from: number, to: number): number;
}

/** What errors call an aggregator. */
export interface AggregatorName {
  readonly operator: string;
  /** Such as `sum('price')`. */
  readonly call: string;
  /** The field of the result that it makes. */
  readonly field: string;
}

export function nameOfAggregator(
  operator: string,
  field: string,
  aggregator: Aggregator<Ref, unknown>,
): AggregatorName {
  const of = 'of' in aggregator && aggregator.of?.kind === 'field' ? `'${aggregator.of.name}'` : '…';
  return { operator, field, call: `${aggregator.kind}(${of})` };
}

/** A column of the numbers that `result` gives for a range of groups. */
export function numberColumn(
  scratch: Scratch,
  from: number,
  to: number,
  result: (group: number) => number | null,
): Column {
  const values = scratch.f64(to - from);
  let nulls: Uint8Array | undefined;
  for (let group = from; group < to; group++) {
    const value = result(group);
    if (value !== null) {
      values[group - from] = value;
    } else {
      nulls ??= scratch.u8(to - from).fill(0);
      nulls[group - from] = NULL;
    }
  }
  return { kind: 'f64', type: TYPES.float64, values, nulls };
}
