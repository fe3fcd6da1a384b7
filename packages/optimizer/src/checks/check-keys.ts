import {
  describeOperator,
  inputOf,
  isPlainObject,
  KEY_KIND,
  keyKindOf,
  type Member,
  MillraceError,
  memberAt,
  nodesOf,
  refuseKeyMismatch,
  type Selector,
  TYPES,
} from '@millrace/core';
import {
  type ColumnType,
  cellsOf,
  columnOf,
  hasValues,
  isGuessed,
  learnFromSample,
  type RowType,
} from '../analysis/columns.ts';
import { describeOrigin } from '../analysis/origins.ts';
import type { RowTypes } from '../analysis/row-types.ts';
import {
  type AnyJoin,
  aggregatorsOf,
  isJoin,
  keyedInputs,
  type Operator,
  type OperatorOf,
  selectorsOf,
} from '../operators.ts';
import { typesOption } from './columns-in-words.ts';

/** Aggregators to which it does not matter whether two values are equal, or which is greater. */
const INDIFFERENT = ['count', 'first', 'last', 'list'];

/** Throws where values are compared that can never be equal, because one input has numbers and another text, say. */
export function checkKeys(roots: readonly Operator[], types: RowTypes): void {
  for (const operator of nodesOf(roots)) {
    if (isJoin(operator)) checkJoin(operator, types);
    if (operator.kind === 'coGroup') checkCoGroup(operator, types);
    for (const [at, input] of keyedInputs(operator).entries()) {
      for (const selector of comparedBy(operator, at)) {
        const columns = columnsSelected(types.of(input), selector, types);
        for (const { mixes } of columns.values()) if (mixes) refuseMixture(operator, mixes);
      }
    }
  }
}

/** What the plan cannot know of the keys, the join checks as it runs. */
function checkJoin(join: AnyJoin, types: RowTypes): void {
  const [left, right] = [join.left.parts, join.right.parts];
  const pairs = left.map((_, at) =>
    [left, right].map((parts, side) => types.selected(types.of(inputOf(join, side)), parts[at])),
  );
  const [leftKinds, rightKinds] = [0, 1].map((side) =>
    pairs.map((pair) =>
      differInKind(pair[0], pair[1]) && pair.every(hasValues) ? keyKindOf(pair[side].type.kind) : KEY_KIND.others,
    ),
  );
  const origins = join.inputs.map(describeOrigin);
  refuseKeyMismatch({ site: join.site, left, right, origins }, [leftKinds, rightKinds]);
}

function checkCoGroup(coGroup: OperatorOf<'coGroup'>, types: RowTypes): void {
  const pairs = coGroup.left.parts.map((part, at) => [part, coGroup.right.parts[at]]);
  if (coGroup.verb === 'diff') pairs.push([{ kind: 'record' }, { kind: 'record' }]);
  for (const [at, pair] of pairs.entries()) {
    const [left, right] = pair.map((part, side) => columnsSelected(types.of(inputOf(coGroup, side)), part, types));
    for (const [member, column] of left) {
      const other = right.get(member);
      if (other) refuseMixture(coGroup, [column, other]);
      if (other && at < coGroup.left.parts.length) refuseSampledMixture(coGroup, [column, other]);
    }
  }
}

/** The type of a field of JSON, if all of its sample is numbers or all of it text. */
function sampledType(column: ColumnType): ColumnType {
  if (column.type.kind !== 'any' || !column.origin?.source.isText) return column;
  const kinds = new Set(cellsOf(column).flatMap((cell) => (cell === null || cell === undefined ? [] : typeof cell)));
  const type = kinds.has('number') ? TYPES.float64 : kinds.has('string') ? TYPES.string : TYPES.any;
  return kinds.size === 1 ? { ...column, type } : column;
}

/** One system writes an id as `"1"`, and another as `1`. */
function refuseSampledMixture({ site }: Operator, given: readonly ColumnType[]): void {
  const columns = given.map(sampledType);
  const text = columns.find(({ type }) => type.kind === 'string');
  const hasNumbers = columns.some(({ type }) => keyKindOf(type.kind) === KEY_KIND.numbers);
  if (!text || !hasNumbers || !columns.some(({ origin }) => origin?.source.isText && origin.source.schema === null))
    return;
  if (!columns.every((column) => column.origin && hasValues(column))) return;
  const operator = describeOperator(site);
  const [one, other] = columns.map(describeColumn);
  const cure = `Read both as one type, as with ${typesOption(text, 'number?')}, or convert one first.`;
  const message = `${operator} compares values that can never be equal: ${one}, but ${other}. ${cure}`;
  throw new MillraceError('KEY_TYPE_MISMATCH', message, { operator, column: String(text.origin?.member) });
}

function comparedBy(operator: Operator, input: number): readonly Selector[] {
  if (operator.kind === 'project') return [];
  const passed = aggregatorsOf(operator).flatMap(
    (each) => (INDIFFERENT.includes(each.kind) && 'of' in each && each.of) || [],
  );
  return selectorsOf(operator, input).filter((selector) => !passed.includes(selector));
}

/** The columns of a whole record by name, or else the one that is selected. */
function columnsSelected(rows: RowType, selector: Selector, types: RowTypes): ReadonlyMap<Member | null, ColumnType> {
  const isWhole = selector.kind !== 'function' && memberAt(selector) === undefined;
  if (!isWhole || rows.value) return new Map([[null, types.selected(rows, selector)]]);
  const { columns } = learnFromSample(rows);
  const sampled = columns.size === 0 && rows.source?.isText ? rows.source.sample()[0] : undefined;
  return isPlainObject(sampled) ? new Map(Object.keys(sampled).map((name) => [name, columnOf(rows, name)])) : columns;
}

function differInKind(a: ColumnType, b: ColumnType): boolean {
  const kinds = [a, b].map(({ type }) => keyKindOf(type.kind));
  return kinds[0] !== kinds[1] && !kinds.includes(KEY_KIND.others) && !kinds.includes(0);
}

/** A program may mix kinds of values on purpose, but a CSV file's types are a guess, which one stray cell changes. */
export function refuseMixture({ site }: Operator, columns: readonly ColumnType[]): void {
  const read = columns.filter(({ origin }) => origin);
  for (const guessed of read.filter(isGuessed)) {
    // Parsing a sample takes time, so it is asked about values only where the types differ.
    const other = read.find((column) => differInKind(guessed, column) && (!isGuessed(column) || hasValues(column)));
    if (!other || !hasValues(guessed)) continue;
    const [one, another] = read.filter((column) => column === guessed || column === other).map(describeColumn);
    const operator = describeOperator(site);
    const column = String(guessed.origin?.member);
    const cure = `Read both as one type, as with ${typesOption(guessed, 'string?')}, or convert one first.`;
    const message = `${operator} compares values that can never be equal: ${one}, but ${another}. ${cure}`;
    throw new MillraceError('KEY_TYPE_MISMATCH', message, { operator, column });
  }
}

function describeColumn({ type, origin }: ColumnType): string {
  const [kind] = Object.entries(KEY_KIND).find(([, bit]) => bit === keyKindOf(type.kind)) ?? [];
  return `'${origin?.member}' is ${kind} in ${origin?.source.description}`;
}
