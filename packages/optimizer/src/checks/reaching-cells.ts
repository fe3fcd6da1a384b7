// Tries the tests that stand before an expression on the sample, to see which cells get that far.
import { type Expression, fieldOf, inputsFirst, nodesOf, operandsOf, setField } from '@millrace/core';
import { type ColumnType, columnOf, type RowType } from '../analysis/columns.ts';
import { COMPARISONS } from '../analysis/expression-types.ts';
import type { Origin } from '../analysis/uses.ts';
import type { Operator } from '../operators.ts';
import { fieldsRead, readOf, substituted } from '../predicates/tests.ts';
import type { CheckedFunction } from './check-functions.ts';
import { isNoNumber } from './text-cells.ts';
import { isNullTest } from './usage.ts';

interface Test {
  /** The fields of `rows` that it reads, if they are known. */
  readonly fields: readonly string[] | undefined;
  readonly rows: RowType;
  readonly passes?: (record: unknown) => unknown;
  readonly meaning?: Expression;
  /** It is not known whether the expression is reached where it holds, where it fails, or either way. */
  readonly isUnplaced?: boolean;
}

type Reader = Pick<CheckedFunction, 'inputs' | 'plan'>;

function filtersBefore({ inputs, plan: { functions, types } }: Reader): Test[] {
  return inputsFirst(inputs, (operator) => operator.inputs).flatMap((filter) => {
    if (filter.kind !== 'filter') return [];
    const { reads, pure, compiled } = functions.facts(filter.fn, 'filter');
    return {
      fields: reads[0]?.map(String),
      rows: types.of(filter),
      passes: pure && filter.broadcasts.length === 0 ? filter.fn : undefined,
      meaning: 'expression' in compiled ? compiled.expression : undefined,
    };
  });
}

/** Of a sketch, any test but the `user` itself may be a guard. */
function guardsOf(read: Expression, user: Expression, checked: CheckedFunction): Test[] {
  const { usage, isSketch, inputs, plan } = checked;
  const rows = plan.types.of(inputs[0]);
  const reads = (part: Expression, what: Expression) => inputsFirst([part], operandsOf).includes(what);
  const isTest = (part: Expression) =>
    (part.kind === 'binary' && COMPARISONS.includes(part.op)) ||
    ['call', 'method', 'unknown'].includes(part.kind) ||
    usage.of(part).some((use) => usage.isTruthTest(use));
  const guards = isSketch
    ? usage.parts.filter((part) => isTest(part) && part !== read && !reads(part, user))
    : usage.guardsOf(user);
  return guards.flatMap((meaning): Test | [] => {
    const isTruth = !isSketch || usage.of(meaning).some((use) => usage.isTruthTest(use));
    const test = isTruth || meaning.kind === 'binary' ? substituted(meaning, readOf, !isSketch) : undefined;
    if (test)
      return {
        fields: fieldsRead(test),
        rows,
        passes: plan.functions.evaluator(test),
        meaning,
        isUnplaced: isSketch,
      };
    return (isTruth || meaning.kind === 'binary') && (reads(meaning, read) || checked.role === 'join')
      ? { fields: undefined, rows, meaning }
      : [];
  });
}

/**
 * The sampled cells of a column that reach `user`, past earlier filters and the function's own tests. A test of that
 * column that cannot be run is assumed to stop them all.
 */
export function cellsReaching(read: Expression, column: ColumnType, user: Expression, checked: CheckedFunction) {
  return cellsPast([...guardsOf(read, user, checked), ...filtersBefore(checked)], column);
}

export const cellsPastFilters = (column: ColumnType, reader: Reader): unknown[] =>
  cellsPast(filtersBefore(reader), column).cells;

/** Whether every record of the sources comes through these operators, but for what those of `except` drop. */
export function takesEveryRecord(inputs: readonly Operator[], except: readonly Operator['kind'][] = []): boolean {
  return nodesOf(inputs).every(({ kind }) => ['scan', 'project', 'map', 'union', ...except].includes(kind));
}

/** Whether every cell of a column reaches `user`. */
export function isUnguarded(
  column: ColumnType,
  user: Expression,
  { usage, isSketch, inputs }: CheckedFunction,
): boolean {
  return !column.isCopy && !isSketch && usage.guardsOf(user).length === 0 && takesEveryRecord(inputs);
}

function cellsPast(tests: readonly Test[], column: ColumnType) {
  const { source, member } = column.origin as Origin;
  let records = column.isScreened ? [] : source.sample();
  // Any filter may have come before a cache.
  let isInspected = column.isScreened || !source.isText;
  for (const { fields, rows, passes, meaning, isUnplaced } of tests) {
    if (isNullTest(meaning)) continue;
    const origins = rows.value ? [rows.value.origin] : fields?.map((field) => columnOf(rows, field).origin);
    const inspects = origins?.some((origin) => origin?.source === source && origin.member === member) ?? true;
    isInspected ||= inspects;
    if (!passes || !origins?.every((origin) => origin?.source === source)) {
      if (inspects) records = [];
      continue;
    }
    const holds = (record: unknown) => {
      const seen = {};
      for (const [at, field] of (fields ?? []).entries())
        setField(seen, field, fieldOf(record, (origins[at] as Origin).member));
      try {
        return Boolean(passes(rows.value ? fieldOf(record, (origins[0] as Origin).member) : seen));
      } catch {
        return false;
      }
    };
    if (!isUnplaced) records = records.filter(holds);
    else {
      // It is taken to stop the cells that it tells from some number. A test of other columns must tell them all.
      const cellIn = (record: unknown) => fieldOf(record, member);
      const numbers = new Set(
        records.filter((record) => cellIn(record) !== null && !isNoNumber(cellIn(record))).map(holds),
      );
      const odd = new Set(records.filter((record) => isNoNumber(cellIn(record))).map(holds));
      const isGuard = inspects || odd.size === 1;
      if (isGuard) records = records.filter((record) => !isNoNumber(cellIn(record)) || !numbers.has(!holds(record)));
    }
  }
  return { cells: records.map((record) => [member, ...(column.path ?? [])].reduce(fieldOf, record)), isInspected };
}
