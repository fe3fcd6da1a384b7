import { AMOUNT, describeOperator, inputOf, MARKER, MillraceError, nodesOf, type Selector } from '@millrace/core';
import { type ColumnType, cellsOf, type RowType } from '../analysis/columns.ts';
import { aggregatorsOf, type Operator } from '../operators.ts';
import type { CheckedFunction } from './check-functions.ts';
import { shown } from './columns-in-words.ts';
import { cellsPastFilters, takesEveryRecord } from './reaching-cells.ts';

/** A function that copies a column may leave out its text, but `row.a.n` and `row.n ?? 0` are known not to. */
function mayHaveLostText(column: ColumnType, rows: RowType, of: Selector, plan: CheckedFunction['plan']): boolean {
  if (!column.isCopy) return false;
  const isCompiled = of.kind === 'function' && 'expression' in plan.functions.facts(of.fn, 'selector').compiled;
  const earlier = [...rows.columns.values(), ...(rows.value ? [rows.value] : [])];
  return !isCompiled || column.isScreened === true || earlier.some(({ isCopy }) => isCopy);
}

/**
 * Throws for `min` or `max` of a field of JSON that has some of its numbers in quotes, and for `max` of one that has
 * markers such as `NA`. All text sorts after numbers.
 */
export function checkExtremes(roots: readonly Operator[], plan: CheckedFunction['plan']): void {
  for (const operator of nodesOf(roots)) {
    for (const aggregator of aggregatorsOf(operator)) {
      if (aggregator.kind !== 'min' && aggregator.kind !== 'max') continue;
      const { inputs } = operator;
      const rows = plan.types.of(inputOf(operator));
      const column = plan.types.selected(rows, aggregator.of);
      if (!column.origin?.source.mayHoldDates || mayHaveLostText(column, rows, aggregator.of, plan)) continue;
      const sampled = cellsOf(column);
      if (!sampled.some((cell) => typeof cell === 'number')) continue;
      // Only a filter can be tried on the sample, to see whether it drops the markers.
      const isMax = aggregator.kind === 'max' && takesEveryRecord(inputs, ['filter']);
      const misleads = (cell: unknown): cell is string =>
        typeof cell === 'string' && (AMOUNT.test(cell) || (isMax && MARKER.test(cell)));
      if (!sampled.some(misleads)) {
        plan.premises.add(column, { cells: isMax ? 'unmarked' : 'unquoted', isFatal: takesEveryRecord(inputs) });
        continue;
      }
      const cells = cellsPastFilters(column, { inputs, plan });
      const stray = cells.find(misleads);
      if (stray === undefined || !cells.some((cell) => typeof cell === 'number')) continue;
      const { source, member } = column.origin;
      const name = describeOperator(operator.site);
      const field = [member, ...(column.path ?? [])].join('.');
      const declare = column.path ? 'Convert' : `Set \`types: { '${member}': 'number?' }\`, or convert`;
      const cure = MARKER.test(stray)
        ? 'Filter out those records, or map the text to null.'
        : `${declare} it with Number().`;
      const message = `${name} takes the ${aggregator.kind} of '${field}' in ${source.description}, which has the text ${shown(stray)} among its numbers. ${cure}`;
      throw new MillraceError('TYPE_MISMATCH', message, { operator: name, column: String(member) });
    }
  }
}
