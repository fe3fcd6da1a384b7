import {
  type Aggregator,
  ascending,
  type Fold,
  type Key,
  keyNames,
  memberAt,
  membersOf,
  type PlannedFunction,
  placeOf,
  type Ref,
  type Selector,
  type UserFunction,
  type WindowFunction,
} from '@millrace/core';
import type { RowType } from '../analysis/columns.ts';
import { type OperatorOf, selectorsOf } from '../operators.ts';
import { foldGroups, type Groups, gather, thinGroups } from '../rules/add-combiners.ts';
import { requireGrouped, requireOrdered } from '../rules/insert-exchanges.ts';
import { forwardedBy, keepProperties, keptByEdit, NOTHING_KEPT, renamingOf } from '../rules/keep-properties.ts';
import type { Builder, Stream } from './builder.ts';
import { keyRefs, mapKey, mapOrder, orderRefs, type Part, refsOf, termOf, termsOf } from './properties.ts';

type Grouping = OperatorOf<
  'aggregate' | 'reduce' | 'best' | 'first' | 'window' | 'mapGroup' | 'reduceGroup' | 'combineGroup'
>;

const ORDER_MATTERS_TO = ['first', 'last', 'list', 'custom'];

export function lowerGrouping(builder: Builder, operator: Grouping, input: Stream): Stream {
  const { grouped } = operator;
  const { stream, part } = builder.select(input, selectorsOf(operator), builder.inputRows());
  const groups: Groups = {
    key: mapKey(grouped.key, part),
    order: mapOrder(grouped.order, part),
    combine: grouped.combine,
    partitioner: grouped.partitioner && builder.partitioner(grouped.partitioner),
  };
  const pickFirst = (order: Groups['order']) =>
    foldGroups(builder, stream, { ...groups, order: [] }, { kind: 'pick', order: orderRefs(order), keep: 'first' });
  const inGroups = (gathered: Stream) => requireGrouped(builder, gathered, groups.key.parts, groups.order);

  switch (operator.kind) {
    case 'aggregate': {
      const names = keyNames(grouped.key);
      const aggregators = operator.aggregators.map(({ name, aggregator }) => ({
        name,
        aggregator: planAggregator(builder, aggregator, part),
      }));
      const order = aggregators.some(({ aggregator }) => ORDER_MATTERS_TO.includes(aggregator.kind))
        ? groups.order
        : [];
      const fold: Fold = { kind: 'aggregate', keyNames: names, aggregators };
      const refs = selectorsOf(operator).map((selector) => part(selector).ref);
      const isNarrowed = stream !== input && aggregators.every(({ aggregator }) => aggregator.kind !== 'custom');
      const folded = foldGroups(
        builder,
        isNarrowed ? keepingOnly(builder, stream, refs) : stream,
        { ...groups, order },
        fold,
      );
      const fields = names ?? (grouped.key.form === 'single' ? ['key'] : []);
      const terms = termsOf(groups.key.parts);
      const renamed = new Map(fields.map((field, at) => [terms[at], termOf(field)]));
      return { ...folded, properties: keepProperties(folded.properties, (term) => renamed.get(term)) };
    }
    case 'reduce': {
      const fn = builder.plan.functions.of(operator);
      const folded = foldGroups(builder, stream, groups, { kind: 'reduce', fn });
      // A group's only record is passed on as it is, so a member keeps its meaning only if it keeps its name.
      const kept = renamingOf(fn.forwards.filter(({ from, to }) => from === to).map(({ from, to }) => [from, to]));
      return { ...folded, properties: keepProperties({ ...folded.properties, order: [] }, kept) };
    }
    case 'best':
      return pickFirst([...mapOrder(operator.order, part), ...groups.order]);
    case 'first': {
      const { count } = operator;
      if (count === 1) return pickFirst(groups.order);
      const sorted = inGroups(gather(builder, thinGroups(builder, stream, groups, count), groups));
      return builder.add(
        sorted,
        { kind: 'firstOfGroup', key: refsOf(groups.key.parts), count },
        { size: builder.size },
      );
    }
    case 'window': {
      const sorted = inGroups(gather(builder, stream, groups));
      const functions = operator.functions.map(({ name, fn }) => ({ name, fn: planWindow(builder, fn, part) }));
      const [key, ties] = [refsOf(groups.key.parts), groups.order.map(({ by }) => by.ref)];
      const scanned = builder.add(sorted, { kind: 'window', key, ties, functions }, { slots: functions.length });
      const edit = {
        kind: 'derive',
        fields: functions.map(({ name }, slot) => [name, { kind: 'slot', slot }] as const),
      } as const;
      return builder.produce(
        scanned,
        { kind: 'project', edit },
        { properties: keepProperties(sorted.properties, keptByEdit(edit)) },
      );
    }
    default: {
      const fn = builder.plan.functions.of(operator);
      const sorted = inGroups(operator.kind === 'combineGroup' ? stream : gather(builder, stream, groups));
      // A function that keeps state could pass on a member of another group's record.
      const properties = keepProperties({ ...sorted.properties, order: [] }, fn.pure ? forwardedBy(fn) : NOTHING_KEPT);
      const many = operator.kind !== 'mapGroup';
      return builder.produce(sorted, { kind: 'group', key: keyRefs(groups.key), fn, many }, { properties });
    }
  }
}

/** Once functions have given their values in slots, the fields that only they read need not be shuffled. */
function keepingOnly(builder: Builder, stream: Stream, refs: readonly Ref[]): Stream {
  const members = refs.filter(({ kind }) => kind !== 'slot').map(memberAt);
  const isKnown = builder.plan.settings.optimize && builder.inputRows().shape?.kind === 'object';
  return isKnown && members.every((member) => member !== undefined)
    ? { ...stream, pruneTo: [...new Set(members)] }
    : stream;
}

function planWindow(
  builder: Builder,
  fn: WindowFunction<Selector, UserFunction>,
  part: (selector: Selector) => Part,
): WindowFunction<Ref, PlannedFunction> {
  if (fn.kind === 'running') return { ...fn, aggregator: planAggregator(builder, fn.aggregator, part) };
  return 'of' in fn ? { ...fn, of: part(fn.of).ref } : fn;
}

function planAggregator(
  builder: Builder,
  aggregator: Aggregator<Selector, UserFunction>,
  part: (selector: Selector) => Part,
): Aggregator<Ref, PlannedFunction> {
  if (aggregator.kind === 'count')
    return aggregator.of ? { ...aggregator, of: part(aggregator.of).ref } : { kind: 'count' };
  if (aggregator.kind !== 'custom') return { ...aggregator, of: part(aggregator.of).ref };
  const { functions } = builder.plan;
  return {
    kind: 'custom',
    init: functions.planned(aggregator.init, 'other'),
    add: functions.plannedAdd(aggregator),
    merge: functions.planned(aggregator.merge, 'other'),
    ...(aggregator.finish && { finish: functions.planned(aggregator.finish, 'other') }),
  };
}

/** With `keepOrder`, each record takes its place in the input along, and those that are kept are sorted by it. */
export function lowerDistinct(builder: Builder, operator: OperatorOf<'distinct'>, input: Stream): Stream {
  const key = byColumns(operator.key, builder.inputRows());
  const { stream, part } = builder.select(input, key.parts, builder.inputRows());
  const groups: Groups = { key: mapKey(key, part), order: [], combine: 'auto' };
  const fold: Fold = { kind: 'pick', order: [], keep: operator.keep };
  if (!operator.keepOrder) return foldGroups(builder, stream, groups, fold);

  const numbered = builder.add(stream, { kind: 'position' }, { slots: stream.slots + 2 });
  const position = [stream.slots, stream.slots + 1].map(
    (slot): Part => ({ term: `slot ${slot} of ${numbered.node.id}`, ref: { kind: 'slot', slot } }),
  );
  return requireOrdered(builder, foldGroups(builder, numbered, groups, fold), ascending(position), false);
}

/** Records of one shape are equal if their columns are, and a key of columns is shorter, since it has no names in it. */
function byColumns(key: Key<Selector>, { shape }: RowType): Key<Selector> {
  const members = shape ? membersOf(shape) : [];
  if (members.length === 0 || !key.parts.some(({ kind }) => kind === 'record')) return key;
  const columns: Selector[] = members.map(placeOf);
  return { form: 'array', parts: key.parts.flatMap((part) => (part.kind === 'record' ? columns : part)) };
}
