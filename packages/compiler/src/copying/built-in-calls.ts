import { ANY, COMPUTED, NOTHING, only, union, type Value, type ValueGraph, type Values } from './value-graph.ts';

/** One call in a function's text. */
export interface Call {
  readonly graph: ValueGraph;
  readonly args: readonly Values[];
  /** The value of this kind that the call makes. */
  make(kind: Value['kind']): Value;
}

const listOf = ({ graph, make }: Call, items: Values) => graph.set(make('list'), ANY, items);

function pairOf({ graph, make }: Call, key: Values, value: Values): Values {
  graph.set(make('object'), '0', key);
  return graph.set(make('object'), '1', value);
}

/**
 * Unreadable code is assumed only to compute with a field that it gets. It may return anything inside an object that it
 * gets, or anything that a callback returns.
 */
export function callUnread({ graph, args, make }: Call): Values {
  const result = make('opaque');
  const given = union(...args);
  graph.escape(given);
  const held = graph.within(new Set([...given].filter(({ origin }) => !origin)));
  graph.set(result, ANY, union(only(result), held));
  const inside = graph.get([result]);
  for (const { call } of given) if (call) graph.set(result, ANY, call([inside, inside]));
  return inside;
}

export function callEach(callees: Values, call: Call): Values {
  return union(...[...callees].map((callee) => callee.call?.(call.args) ?? callUnread(call)));
}

/** A call, with or without `new`, of a built-in such as `Array.from`. */
export function callBuiltIn(name: string, call: Call): Values {
  const { graph, args, make } = call;
  const [first = NOTHING, second] = args;
  switch (name) {
    case 'Array.from':
      return listOf(
        call,
        second ? callEach(second, { ...call, args: [graph.get(first), COMPUTED] }) : graph.get(first),
      );
    case 'Array':
    case 'Array.of':
      return listOf(call, union(...args));
    case 'Set':
    case 'Object.values':
    case 'Promise.all':
      return listOf(call, graph.get(first));
    case 'Map':
      return graph.set(make('map'), ANY, graph.get(first));
    case 'Array.isArray':
    case 'Object.getPrototypeOf':
      return COMPUTED;
    case 'Object.keys':
      return listOf(call, COMPUTED);
    case 'Object.entries':
      return listOf(call, pairOf(call, COMPUTED, graph.get(first)));
    case 'Object.fromEntries':
      return graph.set(make('object'), ANY, graph.get(graph.get(first), '1'));
    case 'Object.assign':
      for (const target of first) graph.spread(target, union(...args.slice(1)), []);
      return first;
    case 'Object.freeze':
    case 'Promise.resolve':
    case 'structuredClone':
      return first;
    case 'Promise': {
      const resolve = make('object');
      resolve.call = ([value = NOTHING]) => graph.set(resolve, ANY, value);
      callEach(first, { ...call, args: [only(resolve)] });
      return graph.get([resolve]);
    }
    case 'JSON.stringify':
      graph.escape(first);
      return COMPUTED;
    default:
      return callUnread(call);
  }
}

/** A method of an array, an iterator, a `Set` or a `Map`. Gives nothing for one that it does not know. */
function callOnCollection(receiver: Value, name: string, call: Call): Values | undefined {
  const { graph, args, make } = call;
  const [first = NOTHING, second] = args;
  const self = only(receiver);
  const isMap = receiver.kind === 'map';
  const items = isMap ? graph.get(graph.get(self), '1') : graph.get(self);
  const keys = isMap ? graph.get(graph.get(self), '0') : COMPUTED;
  const back = (...given: Values[]) => callEach(first, { ...call, args: given });
  const flat = (values: Values) =>
    union(...[...values].map((value) => (value.kind === 'list' ? graph.get([value]) : only(value))));
  switch (name) {
    case 'map':
      return listOf(call, back(items, keys, self));
    case 'flatMap':
      return listOf(call, flat(back(items, keys, self)));
    case 'flat':
      return listOf(call, flat(items));
    case 'concat':
      return listOf(call, union(items, flat(union(...args))));
    case 'filter':
      back(items, keys, self);
      return listOf(call, items);
    case 'sort':
    case 'toSorted':
      back(items, items);
      return union(listOf(call, items), graph.set(receiver, ANY, receiver.origin ? NOTHING : items));
    case 'slice':
    case 'reverse':
    case 'toReversed':
    case 'values':
    case 'take':
    case 'drop':
    case 'toArray':
      return listOf(call, items);
    case 'keys':
      return listOf(call, isMap ? keys : union(keys, items));
    case 'entries':
      return listOf(call, pairOf(call, keys, items));
    case 'find':
    case 'findLast':
      back(items, keys, self);
      return items;
    case 'at':
    case 'get':
    case 'pop':
    case 'shift':
      return items;
    case 'forEach':
    case 'some':
    case 'every':
    case 'findIndex':
    case 'findLastIndex':
      back(items, keys, self);
      return COMPUTED;
    case 'has':
    case 'includes':
    case 'indexOf':
    case 'delete':
    case 'join':
      return COMPUTED;
    case 'reduce':
    case 'reduceRight': {
      const state = make('object');
      graph.set(state, ANY, second ?? items);
      graph.set(state, ANY, back(graph.get([state]), items, keys, self));
      return graph.get([state]);
    }
    case 'set':
      return graph.set(receiver, ANY, isMap ? pairOf(call, first, second ?? NOTHING) : union(...args));
    case 'add':
    case 'fill':
      return graph.set(receiver, ANY, first);
    case 'push':
    case 'unshift':
      graph.set(receiver, ANY, union(...args));
      return COMPUTED;
    case 'splice':
      graph.set(receiver, ANY, union(...args.slice(2)));
      return listOf(call, items);
    default:
      return undefined;
  }
}

export function callMethod(receiver: Value, name: string, call: Call): Values {
  const { graph, args } = call;
  const self = only(receiver);
  // A promise stands for its value.
  if (name === 'then') return callEach(union(...args), { ...call, args: [self] });
  if (name === 'catch' || name === 'finally') return union(self, callEach(union(...args), { ...call, args: [] }));
  const isCollection = receiver.kind === 'list' || receiver.kind === 'map' || receiver.origin !== undefined;
  const known = isCollection ? callOnCollection(receiver, name, call) : undefined;
  if (known) return known;
  const own = receiver.kind === 'object' ? receiver.members.get(name) : undefined;
  if (own) return callEach(own, call);
  if (['push', 'unshift', 'add', 'set'].includes(name)) graph.set(receiver, ANY, union(...args));
  return callUnread({ ...call, args: [self, ...args] });
}
