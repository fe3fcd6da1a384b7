import {
  type CalledCopies,
  type Copies,
  type Expression,
  type FunctionRole,
  KEY_INPUT,
  type UserFunction,
} from '@millrace/core';
import type { Closure, Closures } from '../closures/closures.ts';
import { callEach } from './built-in-calls.ts';
import { FunctionWalk, type Walks } from './function-walk.ts';
import { sketchOf } from './sketch.ts';
import { ANY, COMPUTED, NUMBER, only, union, Value, ValueGraph, type Values } from './value-graph.ts';

const MOST_HELPERS = 64;
const INPUTS = [0, 1, KEY_INPUT];

/** Calls a function, as the engine would, with values of the graph. */
type Run = (fn: UserFunction, ...args: Values[]) => Values;

function describe(graph: ValueGraph, results: Values): CalledCopies {
  const inputs = INPUTS.map((input) => ({
    values: [] as Copies['values'][number][],
    buried: [] as Copies['buried'][number][],
    escapes: graph.escaped.has(input),
  }));
  const computed = new Set<string>();
  const bury = (value: Value) => {
    for (const { origin } of graph.within(only(value))) {
      const end = origin?.path.indexOf(ANY) ?? -1;
      if (origin) inputs[origin.input].buried.push(end < 0 ? origin.path : origin.path.slice(0, end));
    }
  };
  const addRecord = (record: Value, except: readonly string[]) => {
    const { origin, members } = record;
    if (origin && !origin.path.includes(ANY)) inputs[origin.input].values.push({ from: origin.path, except });
    else if (origin || COMPUTED.has(record)) {
      computed.add(ANY);
      bury(record);
    }
    for (const [to, values] of members) {
      for (const value of except.includes(to) ? [] : values) {
        // A column of any type may hold a constant number.
        if (value === NUMBER) continue;
        const from = value.origin;
        const isCopy = from && to !== ANY && !from.path.includes(ANY) && value.members.size + value.spreads.size === 0;
        if (isCopy) inputs[from.input].values.push({ from: from.path, to });
        else {
          computed.add(to);
          bury(value);
        }
      }
    }
  };
  for (const [record, except] of graph.withSpreads(results)) addRecord(record, except);
  return { inputs, computed: computed.has(ANY) ? null : [...computed] };
}

/** What following the values of one function's inputs has found. */
export interface Flow {
  readonly copies: CalledCopies;
  /** What it does with its records, as an expression that is good for checks and cannot be run. */
  sketch(): Expression | undefined;
}

/** One round of calls. It is given its own earlier results. */
type Round = (run: Run, graph: ValueGraph, earlier: Values) => Values;

/** Repeats `round` until it finds nothing new. */
function follow(closures: Closures, round: Round) {
  const graph = new ValueGraph();
  const shared: Walks = { graph, walked: new Set(), outside: new Map(), helpers: MOST_HELPERS };
  const walks = new Map<UserFunction, FunctionWalk>();
  const unread = Object.assign(new Value(), { kind: 'opaque' });
  const run: Run = (fn, ...args) => {
    const { root } = closures.of(fn);
    if (!walks.has(fn) && root.kind === 'function' && !root.text.opaque)
      walks.set(fn, new FunctionWalk(root.text, shared));
    return callEach(walks.get(fn)?.self ?? only(unread), { graph, args, make: () => unread });
  };
  const results = new Set<Value>();
  do {
    graph.grew = false;
    shared.walked.clear();
    graph.add(results, round(run, graph, results));
  } while (graph.grew);
  return { copies: describe(graph, results), walks, escaped: graph.escaped };
}

/** How the engine calls a function in a role. `init` makes the state of a custom aggregator. */
function roundOf(fn: UserFunction, role: FunctionRole, init?: UserFunction): Round {
  const groups = [0, 1].map(() => Object.assign(new Value(), { kind: 'list' }));
  return (run, graph, earlier) => {
    const record = (input: number) => only(graph.part(input));
    const group = (input: number) => graph.set(groups[input], ANY, record(input));
    switch (role) {
      case 'map':
      case 'filter':
      case 'selector':
      case 'mapAsync':
        return run(fn, record(0), COMPUTED);
      case 'flatMap':
        return graph.get(run(fn, record(0), COMPUTED));
      case 'onError':
        return run(fn, COMPUTED, record(0));
      case 'add':
        return run(fn, union(init ? run(init) : COMPUTED, earlier), record(0));
      case 'join':
        return run(fn, record(0), record(1));
      case 'reduce':
        return run(fn, union(record(0), earlier), union(record(0), earlier));
      case 'mapGroup':
        return run(fn, group(0), record(KEY_INPUT));
      case 'reduceGroup':
        return graph.get(run(fn, group(0), record(KEY_INPUT)));
      case 'coGroup':
        return graph.get(run(fn, group(0), group(1), record(KEY_INPUT)));
      case 'other':
        return COMPUTED;
    }
  };
}

const flows = new WeakMap<Closure, Map<FunctionRole, Flow>>();

/** Follows the values of a function's inputs through its text, and through that of its helpers, once for each action. */
export function flowOf(fn: UserFunction, role: FunctionRole, closures: Closures, init?: UserFunction): Flow {
  // Aggregators may share their `add`, and differ in their state.
  const known = (init ? undefined : flows.get(closures.of(fn))) ?? new Map<FunctionRole, Flow>();
  if (!init) flows.set(closures.of(fn), known);
  let flow = known.get(role);
  if (!flow) {
    const { copies, walks, escaped } = follow(closures, roundOf(fn, role, init));
    const walk = walks.get(fn);
    let sketch: Expression | undefined;
    flow = {
      copies,
      sketch() {
        sketch ??= walk && sketchOf(walk, role === 'filter', escaped);
        return sketch;
      },
    };
    known.set(role, flow);
  }
  return flow;
}

const OUTSIDE_CHAINS: readonly FunctionRole[] = [
  'mapAsync',
  'onError',
  'join',
  'reduce',
  'mapGroup',
  'reduceGroup',
  'coGroup',
];

/** Finds where a function that is always or sometimes called, outside a chain, may put the values that it is given. */
export function calledCopiesOf(fn: UserFunction, role: FunctionRole, closures: Closures): CalledCopies | undefined {
  return OUTSIDE_CHAINS.includes(role) ? flowOf(fn, role, closures).copies : undefined;
}

/** The same for the records of the broadcast set `name`, as input 1 of a `map`, a `flatMap` or a function of a partition. */
export function broadcastCopiesOf(
  fn: UserFunction,
  role: FunctionRole,
  name: string,
  closures: Closures,
): CalledCopies {
  const sets = new Value();
  const [partition, set] = [0, 1].map(() => Object.assign(new Value(), { kind: 'list' }));
  return follow(closures, (run, graph) => {
    const record = only(graph.part(0));
    const first = role === 'reduceGroup' ? graph.set(partition, ANY, record) : record;
    const result = run(fn, first, graph.set(sets, name, graph.set(set, ANY, only(graph.part(1)))));
    return role === 'map' ? result : graph.get(result);
  }).copies;
}

/** The same for a custom aggregator, in which a value has to get through the state and `finish`. */
export function aggregatorCopiesOf(
  { init, add, merge, finish }: Record<'init' | 'add' | 'merge', UserFunction> & { finish?: UserFunction | undefined },
  closures: Closures,
): CalledCopies {
  const states = new Set<Value>();
  return follow(closures, (run, graph) => {
    graph.add(states, union(run(init), run(add, states, only(graph.part(0))), run(merge, states, states)));
    return finish ? run(finish, states) : states;
  }).copies;
}
