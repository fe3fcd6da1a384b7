import {
  type ColumnUses,
  inputOf,
  type Member,
  memberNamed,
  placeOf,
  type Selector,
  type SourceFacts,
  type Spelling,
} from '@millrace/core';
import { aggregatorsOf, isJoin, keyedInputs, type Operator, selectorsOf } from '../operators.ts';
import type { ColumnType } from './columns.ts';
import type { Caller, FunctionCatalog } from './function-catalog.ts';
import type { RowTypes } from './row-types.ts';

export type Origin = NonNullable<ColumnType['origin']>;

export const ARITHMETIC = ['sum', 'mean', 'stddev', 'quantile'];

function aggregated(operator: Operator, kinds: readonly string[]): Selector[] {
  return aggregatorsOf(operator).flatMap((each) => (kinds.includes(each.kind) && 'of' in each && each.of) || []);
}

function selectedBy(operator: Operator, selectors: readonly Selector[], types: RowTypes, input = 0): ColumnType[] {
  return selectors.map((selector) => types.selected(types.of(inputOf(operator, input)), selector));
}

const originsIn = (columns: readonly ColumnType[]): Origin[] =>
  columns.flatMap(({ origin, path }) => (origin && !path ? origin : []));

/** The columns of sources whose values reach these selectors unchanged. */
function originsOf(operator: Operator, selectors: readonly Selector[], types: RowTypes, input = 0): Origin[] {
  return originsIn(selectedBy(operator, selectors, types, input));
}

/** For each part of an operator's key, the columns whose values it takes as equal or not. */
export function keyColumns(operator: Operator, types: RowTypes): Origin[][] {
  if ('left' in operator) {
    const sides = [operator.left.parts, operator.right.parts];
    return sides[0].map((_, at) => sides.flatMap((parts, side) => originsOf(operator, [parts[at]], types, side)));
  }
  const key = operator.kind === 'distinct' ? operator.key : 'grouped' in operator ? operator.grouped.key : undefined;
  return originsOf(operator, key?.parts ?? [], types).map((origin) => [origin]);
}

/** With a whole record's columns in its place. */
function columnsSelected(operator: Operator, selectors: readonly Selector[], types: RowTypes, input = 0): ColumnType[] {
  if (!selectors.some(({ kind }) => kind === 'cells' || kind === 'record'))
    return selectedBy(operator, selectors, types, input);
  const rows = types.of(inputOf(operator, input));
  return rows.value ? [rows.value] : [...rows.columns.values()];
}

/** A write sorts its rows only to bring each partition's together. */
export const isPartitioning = ({ site }: Operator): boolean => site.call === 'partitionBy';

/** What an operator puts in order. */
export function orderSelectors(operator: Operator): Selector[] {
  const terms = [
    ...('order' in operator && !isPartitioning(operator) ? operator.order : []),
    ...('grouped' in operator ? operator.grouped.order : []),
  ];
  const extremes = aggregatorsOf(operator).flatMap((each) =>
    (each.kind === 'min' || each.kind === 'max') && !each.rankedAs ? each.of : [],
  );
  return [...terms.map(({ by }) => by), ...extremes];
}

/** The columns whose values an operator puts in order, as they are. */
export function columnsOrdered(operator: Operator, types: RowTypes): ColumnType[] {
  return columnsSelected(operator, orderSelectors(operator), types);
}

/** The columns in which equal values count as one. */
export function columnsEquated(operator: Operator, types: RowTypes): ColumnType[] {
  if ('left' in operator)
    return [0, 1].flatMap((at) => columnsSelected(operator, selectorsOf(operator, at), types, at));
  if (isPartitioning(operator)) return selectedBy(operator, selectorsOf(operator), types);
  const key = operator.kind === 'distinct' ? operator.key : 'grouped' in operator ? operator.grouped.key : undefined;
  return columnsSelected(operator, [...(key?.parts ?? []), ...aggregated(operator, ['countDistinct'])], types);
}

export const orderedOrigins = (operator: Operator, types: RowTypes): Origin[] =>
  originsIn(columnsOrdered(operator, types));

export const equatedOrigins = (operator: Operator, types: RowTypes): Origin[] =>
  originsIn(columnsEquated(operator, types));

/** A function that copies a column to a sum may have left out all that is no number. */
function summedColumns(operator: Operator, types: RowTypes): Origin[] {
  const columns = selectedBy(operator, aggregated(operator, ARITHMETIC), types);
  return columns.flatMap(({ origin, isCopy }) => (origin && !isCopy ? origin : []));
}

function parsedColumns(operator: Operator, types: RowTypes): Origin[] {
  const converts = (spelling?: Spelling) => spelling !== undefined && spelling.like === undefined;
  const ranked = aggregatorsOf(operator).flatMap((each) =>
    'rankedAs' in each && converts(each.rankedAs) ? each.of : [],
  );
  const parsed = selectorsOf(operator).flatMap((part): Selector | [] => {
    if (part.kind === 'parsed' && converts(part)) return placeOf(part.member);
    return part.kind === 'function' && converts(part.parsed) ? { kind: 'function', fn: part.fn } : [];
  });
  return originsOf(operator, [...ranked, ...parsed], types);
}

/** The names that an operator reads, or null if it may look at any value. */
function namesRead(operator: Operator, functions: FunctionCatalog): readonly (Member | null)[] {
  const names = keyedInputs(operator).flatMap((_, input) =>
    selectorsOf(operator, input).flatMap((part) =>
      part.kind === 'function' ? functions.facts(part.fn, 'selector').reads[0] : (memberNamed(part) ?? null),
    ),
  );
  if ('fn' in operator && operator.fn) names.push(...functions.of(operator as Caller).reads.flat());
  if ('broadcasts' in operator && operator.broadcasts.length > 0) names.push(null);
  if (
    operator.kind === 'mapAsync' ||
    operator.kind === 'pipe' ||
    aggregatorsOf(operator).some(({ kind }) => kind === 'custom')
  )
    names.push(null);
  if (operator.kind === 'project' && operator.edit.kind === 'rename')
    names.push(...operator.edit.names.map(([from]) => from));
  if (operator.kind === 'project' && operator.edit.kind === 'select')
    names.push(...operator.edit.fields.filter((field) => typeof field === 'number'));
  return names;
}

/** Matches columns by name alone, since their origin is not always known. A join may have added a suffix. */
function inspectedNames(operators: readonly Operator[], functions: FunctionCatalog): Member[] | null {
  const names = new Set(operators.flatMap((operator) => namesRead(operator, functions)));
  if (names.has(null)) return null;
  for (const operator of operators) {
    if (!isJoin(operator) || operator.suffix === '') continue;
    for (const name of names)
      if (String(name).endsWith(operator.suffix)) names.add(String(name).slice(0, -operator.suffix.length));
  }
  return [...names] as Member[];
}

/** What the job does with the columns of a source that infers their types. */
export function columnUses(
  source: SourceFacts,
  operators: readonly Operator[],
  types: RowTypes,
  functions: FunctionCatalog,
): ColumnUses {
  const membersOf = (columns: (operator: Operator, types: RowTypes) => Origin[]) => {
    const origins = operators.filter(({ inputs }) => inputs.length > 0).flatMap((operator) => columns(operator, types));
    return [...new Set(origins.filter((origin) => origin.source === source).map(({ member }) => member))];
  };
  return {
    summed: membersOf(summedColumns),
    ordered: membersOf(orderedOrigins),
    parsed: membersOf(parsedColumns),
    keys: membersOf(equatedOrigins),
    inspected: inspectedNames(operators, functions),
  };
}
