import {
  describeOperator,
  type Expression,
  type FunctionRole,
  inputsFirst,
  nodesOf,
  operandsOf,
  type UserFunction,
} from '@millrace/core';
import type { RowType } from '../analysis/columns.ts';
import { ExpressionTypes } from '../analysis/expression-types.ts';
import { type FunctionCatalog, isCaller, roleOf } from '../analysis/function-catalog.ts';
import type { RowTypes } from '../analysis/row-types.ts';
import { aggregatorsOf, keyedInputs, type Operator, selectorsOf } from '../operators.ts';
import { checkComparisons } from './comparisons.ts';
import type { Premises } from './premises.ts';
import { checkReads } from './reads.ts';
import { checkStrayText, checkTextUses } from './text-uses.ts';
import { Usage } from './usage.ts';

/** One function of one operator, as the checks see it. */
export interface CheckedFunction {
  readonly operator: Operator;
  /** The operator in words. */
  readonly name: string;
  readonly fn: UserFunction;
  readonly role: FunctionRole;
  /** Where its records come from. A join's function has two. */
  readonly inputs: readonly Operator[];
  readonly usage: Usage;
  /** Its usage is that of a sketch, which does not show which tests guard what. */
  readonly isSketch: boolean;
  readonly types: ExpressionTypes;
  readonly plan: { readonly functions: FunctionCatalog; readonly types: RowTypes; readonly premises: Premises };
}

/**
 * Throws where JavaScript would silently give a wrong answer: a field that does not exist, a test that types alone
 * decide, or arithmetic on text. It allows whatever a function visibly guards against.
 */
export function checkFunctions(roots: readonly Operator[], plan: CheckedFunction['plan']): void {
  const { functions, types } = plan;
  const changed = changedInPlace(roots, functions);
  for (const operator of nodesOf(roots)) {
    for (const { fn, role, inputs, init } of callsOf(operator)) {
      const rows = inputs.map((input) => types.of(input));
      if (inputs.some((input) => changed.has(input))) continue;
      if (rows.every((each) => isUnknown(each) && !each.source?.mayHoldDates)) continue;
      const { compiled } = functions.facts(fn, role);
      const isSketch =
        role === 'join' || !('expression' in compiled) || rows.some(hasLists) || hasClosure(compiled.expression);
      const meaning = isSketch ? functions.flow(fn, role, init)?.sketch() : compiled.expression;
      if (!meaning) continue;
      const checked: CheckedFunction = {
        operator,
        name: describeOperator(operator.site),
        fn,
        role,
        inputs,
        usage: new Usage(meaning, role === 'filter'),
        isSketch,
        types: new ExpressionTypes(rows[0], rows[1]),
        plan,
      };
      checkStrayText(checked);
      // The sample of a large file of JSON says nothing of which fields it has, or of their types.
      if (rows.every(isUnknown)) continue;
      checkReads(checked);
      checkComparisons(checked);
      checkTextUses(checked);
    }
  }
}

/** Only a sketch follows the items of a list into every method's callback. */
const hasLists = ({ columns, value }: RowType) => [value, ...columns.values()].some((column) => column?.item);

/** A closure is code that runs as it was written, and the expression does not show what it does. */
const hasClosure = (expression: Expression) =>
  inputsFirst([expression], operandsOf).some(({ kind }) => kind === 'closure');

const isUnknown = ({ columns, value, source }: RowType) => columns.size === 0 && !value && !source?.sampleIsAll;

/** How an operator calls one function. `init` makes the state that a custom aggregator adds to. */
type Call = Pick<CheckedFunction, 'fn' | 'role' | 'inputs'> & { readonly init?: UserFunction };

function callsOf(operator: Operator): Call[] {
  const inputs = operator.kind === 'cross' ? operator.inputs : keyedInputs(operator);
  const calls = inputs.flatMap((input, at) =>
    selectorsOf(operator, at).flatMap((part): Call | [] =>
      // A function that the engine made from a field's name has had that name checked.
      part.kind === 'function' && !part.field ? { fn: part.fn, role: 'selector', inputs: [input] } : [],
    ),
  );
  for (const each of aggregatorsOf(operator))
    if (each.kind === 'custom') calls.push({ fn: each.add, role: 'add', inputs, init: each.init });
  if (isCaller(operator)) calls.push({ fn: operator.fn, role: roleOf(operator), inputs });
  return calls;
}

/** The operators after a filter that may mutate its records. Their inputs' types cannot be trusted. */
function changedInPlace(roots: readonly Operator[], functions: FunctionCatalog): Set<Operator> {
  const changed = new Set<Operator>();
  for (const operator of inputsFirst(roots, ({ inputs }) => inputs)) {
    const facts = operator.kind === 'filter' ? functions.facts(operator.fn, 'filter') : undefined;
    if ((facts && !facts.pure && !facts.reads[0]) || operator.inputs.some((input) => changed.has(input)))
      changed.add(operator);
  }
  return changed;
}
