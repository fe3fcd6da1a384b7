import { AMOUNT, describeOperator, inputOf, MillraceError, nodesOf } from '@millrace/core';
import { cellsOf } from '../analysis/columns.ts';
import { aggregatorsOf, type Operator } from '../operators.ts';
import type { CheckedFunction } from './check-functions.ts';
import { shown } from './columns-in-words.ts';
import { cellsPastFilters, takesEveryRecord } from './reaching-cells.ts';

const isNumeral = (cell: unknown): cell is string => typeof cell === 'string' && AMOUNT.test(cell);

/** Throws for `min` or `max` of a field of JSON that has some of its numbers in quotes. All text sorts after numbers. */
export function checkExtremes(roots: readonly Operator[], plan: CheckedFunction['plan']): void {
  for (const operator of nodesOf(roots)) {
    for (const aggregator of aggregatorsOf(operator)) {
      if (aggregator.kind !== 'min' && aggregator.kind !== 'max') continue;
      const { inputs } = operator;
      const column = plan.types.selected(plan.types.of(inputOf(operator)), aggregator.of);
      if (!column.origin?.source.mayHoldDates || column.isCopy) continue;
      const sampled = cellsOf(column);
      if (!sampled.some((cell) => typeof cell === 'number')) continue;
      if (!sampled.some(isNumeral)) {
        plan.premises.add(column, { cells: 'unquoted', isFatal: takesEveryRecord(inputs) });
        continue;
      }
      const cells = cellsPastFilters(column, { inputs, plan });
      const stray = cells.find(isNumeral);
      if (stray === undefined || !cells.some((cell) => typeof cell === 'number')) continue;
      const { source, member } = column.origin;
      const name = describeOperator(operator.site);
      const message =
        `${name} takes the ${aggregator.kind} of '${member}' in ${source.description}, which has the text ${shown(stray)} among its numbers. ` +
        `Set \`types: { '${member}': 'number?' }\`, or convert it with Number().`;
      throw new MillraceError('TYPE_MISMATCH', message, { operator: name, column: String(member) });
    }
  }
}
