import { inputOf, placeOf } from '@millrace/core';
import { fieldRead } from '../analysis/expression-types.ts';
import type { FunctionCatalog } from '../analysis/function-catalog.ts';
import type { RowTypes } from '../analysis/row-types.ts';
import type { Sizes } from '../analysis/sizes.ts';
import { rewrite } from '../graph.ts';
import { givesLeftRecords, type Operator } from '../operators.ts';
import { Passages } from '../predicates/passages.ts';
import { canMove, keyFieldsOf } from './join-graph.ts';

const MOST_STEPS = 16;
/** Below a grouping it looks up every row and not every group, which pays if it keeps no more than this share. */
const MOST_KEPT = 0.5;
/** And if its own table stays small, so that the rows are not shuffled once more. */
const MOST_KEYS = 1_000_000;

const GROUPINGS: readonly Operator['kind'][] = ['aggregate', 'distinct', 'best', 'first', 'window'];

/**
 * A semi or an anti join is a filter on its left key, and goes where one would: below a sort, an outer join, and a
 * grouping by that key. It stops on top of inner joins, among which `reorderJoins` finds its place.
 */
export function pushSemiJoins(
  roots: readonly Operator[],
  functions: FunctionCatalog,
  types: RowTypes,
  sizes: Sizes,
): Operator[] {
  const passages = new Passages(functions, types);
  return rewrite(roots, (join, isShared) => {
    if (!canMove(join, types) || !givesLeftRecords(join)) return join;
    const [left, right] = join.inputs;
    const isSelective = () =>
      !sizes.of(right).open &&
      sizes.of(right).rows <= MOST_KEYS &&
      sizes.of(join).rows <= sizes.of(left).rows * MOST_KEPT;

    /** `operator` after the join, if the join is any better off there or beneath. */
    const placed = (
      operator: Operator,
      key: readonly string[],
      gained: boolean,
      steps: number,
    ): Operator | undefined => {
      const joinsFreely = !isShared(operator) && canMove(operator, types);
      const isGrouping = GROUPINGS.includes(operator.kind);
      const passes = steps > 0 && !joinsFreely && !isShared(operator) && (!isGrouping || isSelective());
      for (const { input, fieldValue } of passes ? passages.of(operator) : []) {
        const below = key.map(fieldValue).flatMap((value) => (value && fieldRead(value)) ?? []);
        // An inner join that stays as it is may well leave fewer rows than it gets.
        if (
          below.length < key.length ||
          (operator.kind === 'join' && operator.type !== 'left' && operator.type !== 'right')
        )
          continue;
        const gains = isGrouping || operator.kind === 'join' || operator.kind === 'sort';
        const moved = placed(inputOf(operator, input), below, gains, steps - 1);
        if (moved) return { ...operator, inputs: operator.inputs.with(input, moved) };
      }
      if (!gained && !(joinsFreely && operator !== left)) return undefined;
      return { ...join, left: { ...join.left, parts: key.map(placeOf) }, inputs: [operator, right] };
    };
    return placed(left, keyFieldsOf(join, 0, types), false, MOST_STEPS) ?? join;
  });
}
