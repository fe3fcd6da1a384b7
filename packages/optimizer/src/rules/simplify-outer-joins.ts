import { inputOf, mayRepeat } from '@millrace/core';
import { fieldsOf } from '../analysis/columns.ts';
import { mergedNames, type RowTypes } from '../analysis/row-types.ts';
import { rewrite } from '../graph.ts';
import { givesLeftRecords, mayBeMissing, type Operator, type OperatorOf, sharedKeyFields } from '../operators.ts';

/** Bounds the work for a plan with thousands of joins. */
const MOST_STEPS = 16;

/**
 * A null key matches nothing. So where a later join drops unmatched rows, and its key comes from the side that an outer
 * join pads with nulls, that one is an inner join, which can be reordered and filtered at run time.
 */
export function simplifyOuterJoins(roots: readonly Operator[], types: RowTypes): Operator[] {
  return rewrite(roots, (top, isShared) => {
    let steps = MOST_STEPS;

    function withKeysNeeded(join: OperatorOf<'join'>): Operator {
      const inputs = join.inputs.map((input, side) => {
        const dropsUnmatched = join.type === 'semi' || mayRepeat(join.type, side === 0 ? 'left' : 'right');
        const { parts } = side === 0 ? join.left : join.right;
        const fields = dropsUnmatched ? parts.flatMap((part) => (part.kind === 'field' ? part.name : [])) : [];
        return fields.reduce(withoutNullsIn, input);
      });
      return inputs.every((input, side) => input === join.inputs[side]) ? join : { ...join, inputs };
    }

    /** The same rows, but for some in which a field is null. */
    function withoutNullsIn(join: Operator, field: string): Operator {
      if (join.kind !== 'join' || join.fn || givesLeftRecords(join) || join.type === 'full') return join;
      const [left, right] = join.inputs.map((input) => fieldsOf(types.of(input)));
      const shared = sharedKeyFields(join);
      // A right join takes a shared key from its right side, and an inner join from its left.
      if (!left || !right || isShared(join) || (join.type === 'right' && shared.length > 0) || steps-- <= 0)
        return join;
      const [own] = [...mergedNames(join, left, right)].findLast(([, name]) => name === field) ?? [];
      const side = own === undefined ? 0 : 1;
      const input = withoutNullsIn(inputOf(join, side), own ?? field);
      const narrowed = input === join.inputs[side] ? join : { ...join, inputs: join.inputs.with(side, input) };
      return mayBeMissing(join, side) ? withKeysNeeded({ ...narrowed, type: 'inner' }) : narrowed;
    }

    return top.kind === 'join' ? withKeysNeeded(top) : top;
  });
}
