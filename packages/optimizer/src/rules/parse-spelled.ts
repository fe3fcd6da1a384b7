import {
  type Aggregator,
  type DataType,
  inputOf,
  KEY_KIND,
  keyKindOf,
  type Member,
  memberAt,
  membersOf,
  type Order,
  placeOf,
  type Selector,
  type Spelling,
  TYPES,
  type UserFunction,
} from '@millrace/core';
import { andPeers, type ColumnType, cellsOf, columnOf, fieldsOf, type RowType } from '../analysis/columns.ts';
import { columnsSeen } from '../analysis/likely-types.ts';
import type { RowTypes } from '../analysis/row-types.ts';
import {
  areSpelledApart,
  datesInJson,
  equatedAs,
  examplesOf,
  isUnwatched,
  orderedAs,
  respellable,
  spelledBy,
} from '../analysis/spellings.ts';
import { ARITHMETIC, isPartitioning } from '../analysis/uses.ts';
import { rewrite } from '../graph.ts';
import { type AnyJoin, isJoin, type Operator, type OperatorOf } from '../operators.ts';

type AnyAggregator = Aggregator<Selector, UserFunction>;

/**
 * Long integers, ISO dates and booleans in CSV are text to functions, as are dates in JSON. This rule orders, matches
 * and sums them by value, and converts them where they are compared with a column of that type.
 */
export function parseSpelled(roots: readonly Operator[], types: RowTypes): Operator[] {
  return rewrite(roots, (operator) => {
    if (operator.inputs.length === 0 || isPartitioning(operator)) return operator;
    if (operator.kind !== 'union' && !('left' in operator)) return withValuesParsed(operator, types);
    const alike = withInputsAlike(operator, types);
    if (isJoin(alike)) return withKeysParsed(alike, types);
    if (alike.kind !== 'coGroup' || !alike.verb || alike.verb === 'diff') return alike;
    const key = keyOfCells(alike.left, alike.inputs, types);
    return key ? withKeysParsed({ ...alike, left: key, right: key }, types) : alike;
  });
}

type AnyKey = OperatorOf<'distinct'>['key'];

/** In place of a key of whole records, one of all their members, if some of those have to be parsed. */
function keyOfCells({ parts }: AnyKey, inputs: readonly Operator[], types: RowTypes): AnyKey | undefined {
  if (parts.length !== 1 || parts[0].kind !== 'record') return undefined;
  const rows = inputs.map((input) => types.of(input));
  const [members, ...others] = rows.map(({ shape }) => (shape && shape.kind !== 'value' ? membersOf(shape) : []));
  if (!members.some((member) => keySpellings(rows.map((each) => columnOf(each, member)))[0])) return undefined;
  const areAlike = others.every((own) => own.length === members.length && own.every((each) => members.includes(each)));
  return areAlike ? { form: 'array', parts: members.map(placeOf) } : undefined;
}

/** What a sort of whole records compares, from the left. Records of JSON may have more fields than the sample shows. */
function cellsInOrder(rows: RowType): Selector[] {
  if (rows.shape) return membersOf(rows.shape).map(placeOf);
  const isAsRead = rows.source?.isText && rows.columns.size === 0;
  return isAsRead ? [...[...columnsSeen(rows).keys()].map(placeOf), { kind: 'cells' }] : [];
}

const nameOf = ({ origin, path }: ColumnType): Member => path?.at(-1) ?? origin?.member ?? '';

function spellingOf(column: ColumnType, type: DataType | undefined): Spelling | undefined {
  const source = column.origin?.source;
  return type && { type, column: nameOf(column), isLenient: !(source?.isText && source.guesses) };
}

/** Where a late spelling would go unseen, times and booleans are respelled as the samples all write them. */
function precautions(columns: readonly ColumnType[]): (Spelling | undefined)[] {
  const isAtRisk = andPeers(columns).some(isUnwatched) && respellable(columns);
  const example = isAtRisk ? columns.flatMap(examplesOf)[0] : undefined;
  // Only the layout counts, so that one more file changes no plan.
  const like = example?.replace(/^[\d-]{10}(.[\d:.]*)?/, (time) => time.replace(/\d/g, '0'));
  return columns.map((column) => (like ? { type: TYPES.string, column: nameOf(column), like } : undefined));
}

/** How each of some columns is parsed, if at all, for their values to be matched. */
function keySpellings(columns: readonly ColumnType[], type = equatedAs(columns)): (Spelling | undefined)[] {
  return type ? columns.map((column) => spellingOf(column, spelledBy(column) ?? type)) : precautions(columns);
}

function parsedAs(spelling: Spelling | undefined, selector: Selector, rows: RowType, types: RowTypes): Selector {
  if (!spelling) return selector;
  const member = types.memberSelected(rows, selector);
  if (member === undefined && selector.kind === 'function') return { ...selector, parsed: spelling };
  return { kind: 'parsed', member: member ?? null, ...spelling };
}

function withValuesParsed(operator: Operator, types: RowTypes): Operator {
  const rows = types.of(inputOf(operator));
  const spellingFor = (selector: Selector) => {
    const column = types.selected(rows, selector);
    return spellingOf(column, orderedAs(column)) ?? precautions([column])[0];
  };
  const parsed = (selector: Selector) => parsedAs(spellingFor(selector), selector, rows, types);
  const equated = (selector: Selector) =>
    parsedAs(keySpellings([types.selected(rows, selector)])[0], selector, rows, types);
  const inOrder = (order: Order<Selector>): Order<Selector> =>
    order.flatMap(({ by, descending }) => {
      const cells = by.kind === 'cells' ? cellsInOrder(rows) : [];
      return (cells.some((cell) => spellingFor(cell)) ? cells : [by]).map((part) => ({ by: parsed(part), descending }));
    });
  const inAggregator = (aggregator: AnyAggregator): AnyAggregator => {
    if (aggregator.kind === 'min' || aggregator.kind === 'max') {
      const rankedAs = spellingFor(aggregator.of);
      return rankedAs ? { ...aggregator, rankedAs } : aggregator;
    }
    if (aggregator.kind === 'countDistinct') return { ...aggregator, of: equated(aggregator.of) };
    const of = 'of' in aggregator && ARITHMETIC.includes(aggregator.kind) ? aggregator.of : undefined;
    return of && spelledBy(types.selected(rows, of))?.kind === 'integer'
      ? ({ ...aggregator, of: parsed(of) } as AnyAggregator)
      : aggregator;
  };

  let next = operator;
  if (next.kind === 'distinct') {
    const key = keyOfCells(next.key, next.inputs, types) ?? next.key;
    return { ...next, key: { ...key, parts: key.parts.map(equated) } };
  }
  if ('order' in next) next = { ...next, order: inOrder(next.order) };
  if ('grouped' in next) next = { ...next, grouped: { ...next.grouped, order: inOrder(next.grouped.order) } };
  if (next.kind === 'aggregate')
    return {
      ...next,
      aggregators: next.aggregators.map(({ name, aggregator }) => ({ name, aggregator: inAggregator(aggregator) })),
    };
  if (next.kind !== 'window') return next;
  const functions = next.functions.map(({ name, fn }) => ({
    name,
    fn: fn.kind === 'running' ? { ...fn, aggregator: inAggregator(fn.aggregator) } : fn,
  }));
  return { ...next, functions };
}

/** Keys are matched as what both sides spell. An as-of join's times are also put in the order of that. */
function withKeysParsed(join: AnyJoin | OperatorOf<'coGroup'>, types: RowTypes): Operator {
  const inputs = join.inputs.map((input) => types.of(input));
  const keys = [join.left, join.right];
  const pairs = join.left.parts.map((_, at) => {
    const columns = keys.map(({ parts }, side) => types.selected(inputs[side], parts[at]));
    const isTime = join.kind === 'asOfJoin' && at === join.left.parts.length - 1;
    const spellings = keySpellings(columns, isTime ? columns.map(orderedAs).find(Boolean) : undefined);
    return keys.map(({ parts }, side) => parsedAs(spellings[side], parts[at], inputs[side], types));
  });
  const [left, right] = keys.map((key, side) => ({ ...key, parts: pairs.map((pair) => pair[side]) }));
  return pairs.flat().some((part) => part.kind === 'parsed' || 'parsed' in part) ? { ...join, left, right } : join;
}

/** The members that an operator compares or puts in one column, each as what it is called in every input. */
function meetingMembers(operator: Operator, inputs: readonly RowType[]): (Member | undefined)[][] {
  const byName = [...new Set(inputs.flatMap((rows) => fieldsOf(rows) ?? []))].map((name) => inputs.map(() => name));
  if (!('left' in operator)) return byName;
  const keys = operator.left.parts.map((part, at) => [part, operator.right.parts[at]].map(memberAt));
  const isWhole =
    operator.left.parts.some(({ kind }) => kind === 'record') ||
    (operator.kind === 'coGroup' && operator.verb === 'diff');
  return isWhole ? [...keys, ...byName] : keys;
}

/** Whether the sample of a field of JSON has integers or booleans, as `type` says, and nothing else. */
function isInJson({ kind }: DataType, column: ColumnType): boolean {
  if (column.type.kind !== 'any' || !column.origin?.source.mayHoldDates) return false;
  const cells = cellsOf(column).filter((cell) => cell !== null);
  const fitting = kind === 'integer' ? ['number', 'bigint'] : [kind];
  return cells.length > 0 && cells.every((cell) => fitting.includes(typeof cell));
}

function withInputsAlike(operator: Operator, types: RowTypes): Operator {
  const inputs = operator.inputs.map((input) => types.of(input));
  const derived = inputs.map(() => new Map<string, Selector>());
  for (const members of meetingMembers(operator, inputs)) {
    const columns = members.map((member, at) => columnOf(inputs[at], member));
    const kinds = new Set(columns.map(({ type }) => keyKindOf(type.kind)));
    // A union passes on what it does not compare, and JSON's records are to stay as they are.
    const meetsDates = kinds.has(KEY_KIND.dates) && operator.kind !== 'union';
    // A diff gives the cells that it compares, so it leaves them as text wherever it can.
    const areApart = operator.kind === 'coGroup' && operator.verb === 'diff' && areSpelledApart(columns);
    for (const [at, member] of members.entries()) {
      const type = spelledBy(columns[at]) ?? (meetsDates || areApart ? datesInJson(columns[at]) : undefined);
      if (
        type &&
        typeof member === 'string' &&
        (areApart || kinds.has(keyKindOf(type.kind)) || columns.some((other) => isInJson(type, other)))
      )
        derived[at].set(member, { kind: 'parsed', member, column: member, type });
    }
  }
  if (derived.every(({ size }) => size === 0)) return operator;
  const converted = (input: Operator, at: number): Operator =>
    derived[at].size === 0
      ? input
      : { kind: 'project', edit: { kind: 'derive', fields: [...derived[at]] }, site: operator.site, inputs: [input] };
  return { ...operator, inputs: operator.inputs.map(converted) };
}
