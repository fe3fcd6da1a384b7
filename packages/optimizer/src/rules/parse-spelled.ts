import {
  type Aggregator,
  inputOf,
  keyKindOf,
  type Member,
  memberAt,
  membersOf,
  type Order,
  placeOf,
  type Selector,
  type UserFunction,
} from '@millrace/core';
import { columnOf, fieldsOf, type RowType } from '../analysis/columns.ts';
import type { RowTypes } from '../analysis/row-types.ts';
import { orderedAs, ordersUnlikeText, spelledBy } from '../analysis/spellings.ts';
import { ARITHMETIC, isPartitioning } from '../analysis/uses.ts';
import { rewrite } from '../graph.ts';
import type { Operator, OperatorOf } from '../operators.ts';

type AnyAggregator = Aggregator<Selector, UserFunction>;

/**
 * A CSV column of long integers, ISO dates or `true` and `false` is text to functions, as are JSON's times. This has it ordered and summed as
 * what it spells, and converts it where it is compared with a column of that type.
 */
export function parseSpelled(roots: readonly Operator[], types: RowTypes): Operator[] {
  return rewrite(roots, (operator) => {
    if (operator.inputs.length === 0 || isPartitioning(operator)) return operator;
    if (operator.kind === 'asOfJoin')
      return withTimesParsed(withInputsAlike(operator, types) as typeof operator, types);
    const isPairing = operator.kind === 'union' || 'left' in operator;
    return isPairing ? withInputsAlike(operator, types) : withValuesParsed(operator, types);
  });
}

function withValuesParsed(operator: Operator, types: RowTypes): Operator {
  const rows = types.of(inputOf(operator));
  const spellingFor = (selector: Selector) => {
    const column = types.selected(rows, selector);
    const type = orderedAs(column);
    return type && column.origin && { type, column: column.path?.at(-1) ?? column.origin.member };
  };
  const parsed = (selector: Selector): Selector => {
    const spelling = spellingFor(selector);
    if (!spelling) return selector;
    const member = types.memberSelected(rows, selector);
    if (member === undefined && selector.kind === 'function') return { ...selector, parsed: spelling };
    return { kind: 'parsed', member: member ?? null, ...spelling };
  };
  const inOrder = (order: Order<Selector>): Order<Selector> =>
    order.flatMap(({ by, descending }) => {
      const cells = by.kind === 'cells' && rows.shape ? membersOf(rows.shape).map(placeOf) : [];
      return (cells.some(spellingFor) ? cells : [by]).map((part) => ({ by: parsed(part), descending }));
    });
  const inAggregator = (aggregator: AnyAggregator): AnyAggregator => {
    if (aggregator.kind === 'min' || aggregator.kind === 'max') {
      const rankedAs = spellingFor(aggregator.of);
      return rankedAs ? { ...aggregator, rankedAs } : aggregator;
    }
    const of = 'of' in aggregator && ARITHMETIC.includes(aggregator.kind) ? aggregator.of : undefined;
    return of && spelledBy(types.selected(rows, of))?.kind === 'integer'
      ? ({ ...aggregator, of: parsed(of) } as AnyAggregator)
      : aggregator;
  };

  let next = operator;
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

/** Both sides' times are ordered as what they spell, if either's would otherwise be in the wrong order. */
function withTimesParsed(join: OperatorOf<'asOfJoin'>, types: RowTypes): Operator {
  const times = [join.left, join.right].map(({ parts }, side) => {
    const rows = types.of(inputOf(join, side));
    const member = types.memberSelected(rows, parts[parts.length - 1]);
    const column = columnOf(rows, member);
    return { member, type: spelledBy(column) ?? orderedAs(column) };
  });
  const wanted = times.map(({ type }) => type).find(ordersUnlikeText);
  if (!wanted || times.some(({ member }) => member === undefined)) return join;
  const [left, right] = [join.left, join.right].map((key, side) => {
    const { member, type = wanted } = times[side];
    return {
      ...key,
      parts: key.parts.with(-1, { kind: 'parsed', member: member as Member, column: member as Member, type }),
    };
  });
  return { ...join, left, right };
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

function withInputsAlike(operator: Operator, types: RowTypes): Operator {
  const inputs = operator.inputs.map((input) => types.of(input));
  if (!inputs.some((rows) => [...rows.columns.values()].some(spelledBy))) return operator;
  const derived = inputs.map(() => new Map<string, Selector>());
  for (const members of meetingMembers(operator, inputs)) {
    const columns = members.map((member, at) => columnOf(inputs[at], member));
    const kinds = new Set(columns.map(({ type }) => keyKindOf(type.kind)));
    for (const [at, member] of members.entries()) {
      const type = spelledBy(columns[at]);
      if (type && typeof member === 'string' && kinds.has(keyKindOf(type.kind)))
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
