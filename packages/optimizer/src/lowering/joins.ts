import {
  ascending,
  fieldOf,
  inputOf,
  isStored,
  kindOf,
  mayRepeat,
  type PlannedFunction,
  type RowMerge,
  type Selector,
} from '@millrace/core';
import { fieldsOf } from '../analysis/columns.ts';
import { expectedFields } from '../analysis/expected-fields.ts';
import { joinResults } from '../analysis/join-results.ts';
import { describeOrigin } from '../analysis/origins.ts';
import { hopedRows } from '../analysis/sizes.ts';
import { type AnyJoin, givesLeftRecords, mayBeMissing, type OperatorOf, sharedKeyFields } from '../operators.ts';
import { chooseJoin, SIDE_NAMES, type Side } from '../rules/choose-join.ts';
import {
  broadcast,
  cheapestPairing,
  forward,
  type KeyedInput,
  type Pairing,
  requirePaired,
  requireSorted,
} from '../rules/insert-exchanges.ts';
import { forwardedBy, keepProperties, NOTHING_KEPT } from '../rules/keep-properties.ts';
import type { Builder, Stream } from './builder.ts';
import { joinedProperties } from './joined-properties.ts';
import { keyRefs, mapKey, orderTerms, refsOf, startsWith } from './properties.ts';

type Pair<Item> = readonly [Item, Item];
type Join = OperatorOf<'join'>;

const MOST_CACHED_ROWS = 1_000_000;

function both<Item>(make: (side: Side) => Item): Pair<Item> {
  return [make(0), make(1)];
}

function keyed(builder: Builder, operator: OperatorOf<'join' | 'asOfJoin' | 'coGroup'>, input: Stream, side: Side) {
  const given = side === 0 ? operator.left : operator.right;
  const { stream, part } = builder.select(input, given.parts, builder.inputRows(side));
  return { stream: builder.prune(stream), key: given.parts.map(part), refs: keyRefs(mapKey(given, part)) };
}

function functionOf(builder: Builder, join: Join): PlannedFunction | undefined {
  if (!join.fn || givesLeftRecords(join)) return undefined;
  const { functions } = builder.plan;
  const fn = functions.of({ kind: 'join', fn: join.fn });
  if (join.type !== 'inner') return fn;
  const sides = both((side) => builder.inputRows(side));
  return { ...fn, forwards: joinResults(functions.facts(join.fn, 'join'), sides).forwards };
}

export function lowerJoin(builder: Builder, join: Join, inputs: Pair<Stream>): Stream {
  const { settings } = builder.plan;
  const fn = functionOf(builder, join);
  const merge = rowMerge(builder, join);
  const indexed = ([1, 0] as const).find((side) => settings.optimize && canLookUp(join, inputs[side], side));
  const sides = both((side): KeyedInput => {
    const { log } = inputs[side];
    if (log && side === indexed) return log;
    return { ...keyed(builder, join, inputs[side], side), reship: merge.open.includes(side) };
  });

  const finish = (streams: Pair<Stream>, strategy: 'hash' | 'sort-merge' | 'index', build: Side, reason: string) => {
    const operator = {
      kind: 'join',
      type: join.type,
      strategy,
      build: SIDE_NAMES[build],
      left: refsOf(sides[0].key),
      right: refsOf(sides[1].key),
      output: fn ? { fn } : { merge },
      origins: both((side) => describeOrigin(inputOf(join, side))),
      hinted: join.strategy !== 'auto',
    } as const;
    const properties = joinedProperties(builder, join, fn, streams);
    return builder.produce(streams[0], operator, { others: [streams[1]], properties, reason });
  };

  if (indexed !== undefined) {
    const held = cheapestPairing(
      builder,
      both((side) => ({ ...sides[side], reship: side !== indexed })),
    );
    const streams = both((side) => requirePaired(builder, sides[side], side, held));
    return finish(streams, 'index', indexed, "the loop's solution is kept in a table from round to round");
  }

  const pairing = cheapestPairing(builder, sides);
  const isSorted = ({ stream, key }: KeyedInput) => startsWith(stream.properties.order, orderTerms(ascending(key)));
  const { strategy, build, reason, isKept } = chooseJoin(
    join,
    {
      sizes: both((side) => sides[side].stream.size),
      stays: pairing.stays,
      hasIntegerKey: hasIntegerKey(builder, join),
      bothSorted: sides.every(isSorted),
      invariant: ([0, 1] as const).find((side) => inputs[side].loops.length < inputs[1 - side].loops.length),
      typesAreMixed: () => keyTypesAreMixed(builder, join),
    },
    settings,
  );
  const streams = both((side) => {
    const { stream, key } = sides[side];
    if (strategy === 'broadcast') {
      if (side === build) return broadcast(builder, stream, 'every task needs all of it');
      const isUnseen = merge.open.includes(side) && !isStored(stream.node);
      return isUnseen
        ? forward(builder, stream, "the joined fields' names depend on those of all its records")
        : stream;
    }
    const paired = requirePaired(builder, sides[side], side, pairing);
    if (strategy === 'hash' && settings.optimize && isWorthMeasuring(join, sides, pairing, side)) {
      return forward(builder, paired, 'it may be small, and its keys then spare the other side most of its shuffle');
    }
    if (isKept && side !== build && isReadInKeyOrder(builder, join, sides[build].stream))
      return requireSorted(builder, paired, ascending(key), 'the kept table is then read from one end to the other');
    return strategy === 'hash' ? paired : requireSorted(builder, paired, ascending(key), 'the sides are merged by key');
  });
  return finish(streams, strategy === 'broadcast' ? 'hash' : strategy, build, reason);
}

function hasIntegerKey(builder: Builder, join: Join): boolean {
  return [join.left, join.right].some(
    ({ parts }, side) =>
      parts.length === 1 && builder.plan.types.selected(builder.inputRows(side), parts[0]).type.kind === 'integer',
  );
}

/**
 * A table with integer keys has its rows in key order. If it is far larger than the cache, sorting the probes costs less
 * than their cache misses would.
 */
function isReadInKeyOrder(builder: Builder, join: Join, { size }: Stream): boolean {
  return !givesLeftRecords(join) && size.rows >= MOST_CACHED_ROWS && hasIntegerKey(builder, join);
}

/** Whether to store a side that needs no exchange, so that its keys can filter the much larger other side. */
function isWorthMeasuring(join: Join, sides: Pair<KeyedInput>, { stays }: Pairing, side: Side): boolean {
  const [own, other] = [sides[side].stream, sides[1 - side].stream];
  if (!stays[side] || stays[1 - side] || own.loops.length + other.loops.length > 0 || isStored(own.node)) return false;
  const mayDrop = join.type === 'semi' || mayRepeat(join.type, SIDE_NAMES[1 - side]);
  return mayDrop && own.size.guessed === true && hopedRows(own.size) * 3 <= other.size.rows;
}

/** Whether the input is a delta loop's solution, is joined on its key, and only its matches come out. */
function canLookUp(join: Join, { log }: Stream, side: Side): boolean {
  const { parts } = side === 0 ? join.left : join.right;
  const same = (a: Selector, b: Selector) => Object.entries(a).every(([name, value]) => Reflect.get(b, name) === value);
  if (join.strategy !== 'auto' || log?.selectors.length !== parts.length) return false;
  if (mayBeMissing(join, 1 - side) || (side === 0 && givesLeftRecords(join))) return false;
  return parts.every((part, at) => same(part, log.selectors[at] as Selector));
}

/**
 * Where a side's records differ, the plan cannot know all their fields. Those matter for the nulls of a missing side,
 * and on the left also for which of the right's fields get the suffix.
 */
function rowMerge(builder: Builder, join: AnyJoin): RowMerge {
  const [shared, { suffix }] = [sharedKeyFields(join), join];
  if (join.fn || givesLeftRecords(join)) return { shared, suffix, leftFields: [], rightFields: [], open: [] };
  const [leftFields, rightFields] = both((side) => {
    const needs = builder.plan.needs.get(inputOf(join, side));
    return expectedFields(inputOf(join, side), builder.plan.types).filter((field) => needs?.includes(field) ?? true);
  });
  const isKnown = both((side) => fieldsOf(builder.inputRows(side)) !== null);
  const rightMayHave = isKnown[1] ? rightFields : builder.plan.needs.get(inputOf(join, 1))?.map(String);
  const namesAreSettled = rightMayHave?.every((field) => shared.includes(field) || leftFields.includes(field));
  const matters = (side: Side) => mayBeMissing(join, side) || (side === 0 && !namesAreSettled);
  const open = ([0, 1] as const).filter((side) => !isKnown[side] && matters(side));
  return { shared, suffix, leftFields, rightFields, open };
}

/** A sample shows values of several types in one part of the key. */
function keyTypesAreMixed(builder: Builder, join: Join): boolean {
  return [join.left, join.right].some(({ parts }, side) =>
    parts.some((part) => {
      const { type, origin } = builder.plan.types.selected(builder.inputRows(side), part);
      if (type.kind !== 'any' || !origin) return false;
      const kinds = new Set(origin.source.sample().map((record) => kindOf(fieldOf(record, origin.member))));
      return kinds.size > (kinds.has('null') ? 2 : 1);
    }),
  );
}

/** A merge join on the key without its time. Both sides are sorted by the time too. */
export function lowerAsOfJoin(builder: Builder, join: OperatorOf<'asOfJoin'>, inputs: Pair<Stream>): Stream {
  const merge = rowMerge(builder, join);
  const timed = both((side) => keyed(builder, join, inputs[side], side));
  const sides = both(
    (side): KeyedInput => ({ ...timed[side], key: timed[side].key.slice(0, -1), reship: merge.open.includes(side) }),
  );
  const pairing = cheapestPairing(builder, sides);
  const [left, right] = both((side) => {
    const paired = requirePaired(builder, sides[side], side, pairing);
    return requireSorted(builder, paired, ascending(timed[side].key), 'the sides are merged by key and time');
  });
  const [leftTime, rightTime] = both((side) => refsOf(timed[side].key.slice(-1))[0]);
  const operator = {
    kind: 'join',
    type: join.type,
    strategy: 'sort-merge',
    build: 'right',
    left: refsOf(sides[0].key),
    right: refsOf(sides[1].key),
    output: { merge },
    origins: both((side) => describeOrigin(inputOf(join, side))),
    hinted: true,
    asOf: { direction: join.direction, tolerance: join.tolerance, left: leftTime, right: rightTime },
  } as const;
  return builder.produce(left, operator, {
    others: [right],
    properties: keepProperties(left.properties, NOTHING_KEPT),
  });
}

export function lowerCoGroup(builder: Builder, operator: OperatorOf<'coGroup'>, inputs: Pair<Stream>): Stream {
  const sides = both((side) => keyed(builder, operator, inputs[side], side));
  const pairing = cheapestPairing(builder, sides);
  const [left, right] = both((side) => {
    const paired = requirePaired(builder, sides[side], side, pairing);
    return requireSorted(builder, paired, ascending(sides[side].key), 'the sides are merged by key');
  });
  const fn = builder.plan.functions.of(operator);
  const properties = keepProperties(left.properties, NOTHING_KEPT);
  return builder.produce(
    left,
    {
      kind: 'coGroup',
      left: sides[0].refs,
      right: sides[1].refs,
      fn,
      verb: builder.plan.settings.compile ? operator.verb : undefined,
    },
    { others: [right], properties },
  );
}

export function lowerCross(builder: Builder, operator: OperatorOf<'cross'>, inputs: Pair<Stream>): Stream {
  const [left, right] = inputs;
  const leftIsSmaller = left.size.open === right.size.open ? left.size.bytes < right.size.bytes : right.size.open;
  const build = leftIsSmaller && builder.plan.settings.optimize ? 0 : 1;
  const streams = both((side) =>
    side === build ? broadcast(builder, inputs[side], 'every task needs all of it') : inputs[side],
  );
  const fn: PlannedFunction | undefined = operator.fn && builder.plan.functions.of({ kind: 'cross', fn: operator.fn });
  const probe = build === 0 ? 1 : 0;
  const properties = keepProperties(
    { ...inputs[probe].properties, order: [] },
    fn ? forwardedBy(fn, probe) : NOTHING_KEPT,
  );
  const reason = `the ${SIDE_NAMES[build]} side is taken to be the smaller`;
  return builder.produce(
    streams[0],
    { kind: 'cross', build: SIDE_NAMES[build], fn },
    { others: [streams[1]], properties, reason },
  );
}
