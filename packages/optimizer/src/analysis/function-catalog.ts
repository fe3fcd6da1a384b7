import {
  aggregatorCopiesOf,
  broadcastCopiesOf,
  Closures,
  describeFunction,
  type Flow,
  flowOf,
  functionOf,
  type NestedReads,
  nestedReads,
} from '@millrace/compiler';
import {
  type CalledCopies,
  type DerivedTest,
  type Expression,
  type FunctionFacts,
  type FunctionRole,
  type PlannedFunction,
  StrictMap,
  type UserFunction,
} from '@millrace/core';
import type { Operator } from '../operators.ts';
import { readOf, substituted } from '../predicates/tests.ts';
import type { OptimizerSettings } from '../settings.ts';

const ROLES = {
  map: 'map',
  filter: 'filter',
  flatMap: 'flatMap',
  mapPartition: 'reduceGroup',
  mapAsync: 'mapAsync',
  reduce: 'reduce',
  mapGroup: 'mapGroup',
  reduceGroup: 'reduceGroup',
  combineGroup: 'reduceGroup',
  join: 'join',
  cross: 'join',
  coGroup: 'coGroup',
} as const satisfies Partial<Record<Operator['kind'], FunctionRole>>;

/** An operator that has a function of its own. */
export interface Caller {
  readonly kind: keyof typeof ROLES;
  readonly fn: UserFunction;
}

/** The function of a set verb is the engine's, and only says what the verb means. */
export function isCaller(operator: Operator): operator is Operator & Caller {
  return 'fn' in operator && operator.fn !== undefined && !('verb' in operator && operator.verb);
}

export const roleOf = ({ kind }: Caller): FunctionRole => ROLES[kind];

/** Reads each of a plan's functions once for each role that it plays. */
export class FunctionCatalog {
  readonly #ids: StrictMap<UserFunction, number>;
  readonly #closures: Closures;
  readonly #compile: boolean;
  readonly #facts = new Map<string, FunctionFacts>();
  readonly #derived = new Map<UserFunction, FunctionFacts>();
  /** The value that an expression's `captured` stands for. */
  readonly captured: (index: number) => unknown;

  constructor(
    functions: readonly UserFunction[],
    {
      compile,
      closures = new Closures(functions),
      captured,
    }: Pick<OptimizerSettings, 'compile' | 'closures' | 'captured'>,
  ) {
    this.captured = captured ?? ((index) => closures.graph[index].value);
    this.#closures = closures;
    this.#ids = new StrictMap(functions.map((fn, id) => [fn, id]));
    this.#compile = compile;
  }

  /** What is known of a function, whether or not it will be compiled. */
  facts(fn: UserFunction, role: FunctionRole): FunctionFacts {
    const name = `${role} ${this.#ids.of(fn)}`;
    const facts = this.#derived.get(fn) ?? this.#facts.get(name) ?? describeFunction(fn, role, this.#closures);
    if (!facts.derived) this.#facts.set(name, facts);
    return facts;
  }

  /** Where a function copies the fields of its records, and what it does with them. */
  flow(fn: UserFunction, role: FunctionRole, init?: UserFunction): Flow | undefined {
    return this.#derived.has(fn) ? undefined : flowOf(fn, role, this.#closures, init);
  }

  isPure(fn: UserFunction): boolean {
    return this.#derived.has(fn) || this.#closures.of(fn).pure;
  }

  /** A function for a filter that tests some of what `from` does. It has the same id, and so gets the same constants. */
  derive(from: UserFunction, derived: DerivedTest): UserFunction {
    const reads = new Map<string, Expression>();
    const readOnce = (name: string) => reads.get(name) ?? reads.set(name, readOf(name)).get(name);
    // The evaluator finds a value once for each node that reads it.
    const test = substituted(derived.test, readOnce) as Expression;
    const fn = functionOf({ ...derived, test }, this.captured);
    this.#ids.set(fn, this.#ids.of(from));
    this.#derived.set(fn, {
      reads: [[...reads.keys()]],
      returns: null,
      forwards: [],
      pure: true,
      compiled: { expression: test },
      derived: { ...derived, test },
    });
    return fn;
  }

  /** Whether a record passes a test, or makes it throw. */
  evaluator(test: Expression): (record: unknown) => unknown {
    return functionOf({ test, lenient: true }, this.captured);
  }

  nestedReads(fn: UserFunction): NestedReads {
    const fields = this.#derived.get(fn)?.reads[0];
    if (!fields) return nestedReads(this.#closures.of(fn));
    return { whole: fields.map((field) => [String(field)]), tested: [], returned: [] };
  }

  planned(fn: UserFunction, role: FunctionRole): PlannedFunction {
    const planned = { ...this.facts(fn, role), id: this.#ids.of(fn) };
    return this.#compile ? planned : { ...planned, compiled: { whyNot: 'compiling is turned off' } };
  }

  /** A custom aggregator's `add`, with what the whole aggregator copies. */
  plannedAdd(aggregator: Parameters<typeof aggregatorCopiesOf>[0]): PlannedFunction {
    return { ...this.planned(aggregator.add, 'add'), calledCopies: aggregatorCopiesOf(aggregator, this.#closures) };
  }

  /** Where a function may put the values of each of its broadcast sets. A filter puts them nowhere. */
  broadcastCopies({ kind, fn }: Caller, names: readonly string[]): CalledCopies[] {
    return kind === 'filter' ? [] : names.map((name) => broadcastCopiesOf(fn, ROLES[kind], name, this.#closures));
  }

  of({ kind, fn }: Caller): PlannedFunction {
    return this.planned(fn, ROLES[kind]);
  }
}
