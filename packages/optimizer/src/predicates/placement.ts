import type { Expression } from '@millrace/core';
import { isSafe } from '../analysis/cannot-throw.ts';
import { ExpressionTypes, fieldRead } from '../analysis/expression-types.ts';
import type { FunctionCatalog } from '../analysis/function-catalog.ts';
import type { RowTypes } from '../analysis/row-types.ts';
import { mayBeMissing, type Operator, type OperatorOf } from '../operators.ts';
import { type Passage, Passages, translated } from './passages.ts';
import { allOf, fieldsRead, implied, substituted } from './tests.ts';

/** A test on its way towards the sources. */
export interface Predicate {
  readonly test: Expression;
  /** The filter that it comes from. */
  readonly filter: OperatorOf<'filter'>;
  /**
   * An `exact` one cannot throw, and has to be tested somewhere. The others only drop rows early, and keep those that
   * they throw on: an `implied` one follows from a filter that stays, and a `copy` from one on a join's other side.
   */
  readonly role: 'exact' | 'implied' | 'copy';
}

/** An operator with some predicates tested beneath it, and the others. */
export interface Placed {
  readonly operator: Operator;
  readonly rest: readonly Predicate[];
}

/** Bounds the work for a plan with thousands of filters. */
const MOST_STEPS = 32;

/** Pushes predicates down through a plan, and makes filters of them where they can go no further. */
export class Placement {
  readonly passages: Passages;
  readonly #functions: FunctionCatalog;
  readonly #types: RowTypes;
  readonly #isShared: (operator: Operator) => boolean;

  constructor(functions: FunctionCatalog, types: RowTypes, isShared: (operator: Operator) => boolean) {
    this.passages = new Passages(functions, types);
    this.#functions = functions;
    this.#types = types;
    this.#isShared = isShared;
  }

  /** `operator`'s records that meet the predicates, each of which is tested as far down as it can be. */
  into(operator: Operator, predicates: readonly Predicate[], steps = MOST_STEPS): Operator {
    return this.filtered(this.beneath(operator, predicates, steps));
  }

  filtered({ operator, rest }: Placed): Operator {
    let top = operator;
    for (const filter of new Set(rest.map((predicate) => predicate.filter))) {
      for (const role of ['exact', 'implied', 'copy'] as const) {
        const tests = rest.filter((each) => each.filter === filter && each.role === role).map(({ test }) => test);
        if (tests.length === 0) continue;
        const fn = this.#functions.derive(filter.fn, { test: allOf(tests), lenient: role !== 'exact' });
        top = { kind: 'filter', fn, broadcasts: [], isCounted: role === 'copy', site: filter.site, inputs: [top] };
      }
    }
    return top;
  }

  beneath(given: Operator, predicates: readonly Predicate[], steps = MOST_STEPS): Placed {
    if (predicates.length === 0 || steps === 0 || this.#isShared(given)) return { operator: given, rest: predicates };
    if (given.kind === 'union') {
      return {
        operator: { ...given, inputs: given.inputs.map((input) => this.into(input, predicates, steps - 1)) },
        rest: [],
      };
    }
    const types = new ExpressionTypes(this.#types.of(given));
    const safe = (part: Expression) => isSafe(part, types);
    const operator = given.kind === 'join' ? this.#withoutPaddedRows(given, predicates, safe) : given;
    const inputs = [...operator.inputs];
    let rest = predicates;
    for (const passage of this.passages.of(operator)) {
      /** What goes to the input, with the predicate that it stands for in full, if it does. */
      const moving = new Map<Predicate, Predicate | undefined>();
      for (const predicate of rest) {
        const whole = translated(predicate.test, passage);
        const weaker = whole ? undefined : implied(predicate.test, (part) => translated(part, passage), safe);
        if (whole) moving.set({ ...predicate, test: whole }, predicate);
        if (weaker && fieldsRead(weaker).length > 0)
          moving.set({ ...predicate, test: weaker, role: predicate.role === 'copy' ? 'copy' : 'implied' }, undefined);
      }
      const below = this.beneath(inputs[passage.input], [...moving.keys()], steps - 1);
      const unplaced = below.rest.filter((moved) => !gains(operator, passage, moving.get(moved)));
      inputs[passage.input] = this.filtered({
        ...below,
        rest: below.rest.filter((moved) => !unplaced.includes(moved)),
      });
      const gone = [...moving].flatMap(([moved, whole]) => (whole && !unplaced.includes(moved) ? whole : []));
      rest = rest.filter((predicate) => !gone.includes(predicate));
    }
    const isSame = inputs.every((input, at) => input === operator.inputs[at]);
    return { operator: isSame ? operator : { ...operator, inputs }, rest };
  }

  /** Simplifies an outer join if a predicate would drop all the rows that it pads with nulls. */
  #withoutPaddedRows(join: OperatorOf<'join'>, predicates: readonly Predicate[], safe: (part: Expression) => boolean) {
    const sides = this.passages.sidesOf(join);
    const [left, right] = [0, 1].map((input) => {
      const side = sides.find((each) => each.input === input);
      if (!side || !mayBeMissing(join, input)) return mayBeMissing(join, input);
      const onNulls = (part: Expression) =>
        substituted(part, (name) => side.fieldValue(name) && { kind: 'constant', value: null });
      return predicates.every(({ test }) => {
        const weaker = implied(test, onNulls, safe);
        return !weaker || this.#functions.evaluator(weaker)(null);
      });
    });
    const isSame = left === mayBeMissing(join, 0) && right === mayBeMissing(join, 1);
    // The keys that both sides have, and the order of the fields, are the same for every type.
    return isSame || !this.passages.isPure(join)
      ? join
      : ({ ...join, type: left ? 'right' : right ? 'left' : 'inner' } as const);
  }
}

/**
 * Whether a move is useful. Swapping with a filter, or computing a field twice, helps only if it leads further down.
 */
function gains(operator: Operator, { fieldValue }: Passage, whole: Predicate | undefined): boolean {
  if (operator.kind === 'filter') return false;
  if (operator.kind !== 'map' && operator.kind !== 'project') return true;
  return !!whole && fieldsRead(whole.test).every((name) => fieldRead(fieldValue(name) as Expression) !== undefined);
}
