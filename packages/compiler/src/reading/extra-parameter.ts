import type { UserFunction } from '@millrace/core';
import { FunctionText } from './function-text.ts';
import type { Node } from './syntax.ts';

/** How a function uses a parameter that it may not be given. One with a default, or a test for absence, is optional. */
export interface ParameterUse {
  /** Its name, or its pattern. */
  readonly text: string;
  /** Whether it is an operand of arithmetic, or is put in a template. */
  readonly computed: boolean;
  /** Whether it is an operand of a comparison, or an index. */
  readonly tested: boolean;
  /** Whether it is compared with the first parameter, or taken from it, as in a comparator. */
  readonly weighed: boolean;
}

const ARITHMETIC = new Set(['+', '-', '*', '/', '%', '**', '&', '|', '^', '<<', '>>', '>>>']);
const RETURNING = new Set(['ConditionalExpression', 'ReturnStatement']);
const ORDERING = new Set(['-', '<', '>', '<=', '>=']);

const isNothing = (node: Node) =>
  (node.type === 'Identifier' && node.name === 'undefined') ||
  (node.type === 'Literal' && node.value === null) ||
  (node.type === 'UnaryExpression' && node.operator === 'void');

function asksIfGiven(use: Node, user: Node): boolean {
  if (user.type === 'UnaryExpression') return user.operator === 'typeof';
  if (user.type === 'LogicalExpression') return user.operator === '??' && user.left === use;
  if (user.type === 'BinaryExpression') return isNothing(user.left) || isNothing(user.right);
  return 'optional' in user && user.optional === true && use.start === user.start;
}

function isTruthTest(use: Node, user: Node): boolean {
  if (user.type === 'UnaryExpression') return user.operator === '!';
  return user.type === 'LogicalExpression' ? user.left === use : 'test' in user && user.test === use;
}

/**
 * What a function does with its parameter at `position`, unless it has none there, never reads it, or can do without.
 * In a `helper`, which was written for other callers too, a test of its truth also counts as a test for absence.
 */
export function useOfParameter(fn: UserFunction, position: number, helper: boolean): ParameterUse | undefined {
  const text = fn.length > position ? FunctionText.of(fn) : undefined;
  if (!text || text.opaque) return undefined;
  const { scopes, node, source } = text;
  const parameter = node.params[position];
  const name = source.slice(parameter.start, parameter.end);
  const variable = scopes.variableOf(parameter);
  if (!variable) return { text: name, computed: false, tested: false, weighed: true };

  const uses = variable.reads.map((use) => ({ use, user: scopes.parentOf(use) as Node }));
  const isOptional = uses.some(({ use, user }) => asksIfGiven(use, user) || (helper && isTruthTest(use, user)));
  if (uses.length === 0 || variable.reassigned || isOptional) return undefined;

  const firsts = scopes.variableOf(node.params[0])?.reads ?? [];
  const weighs = (outer: Node) =>
    firsts.some((first) => outer.start <= first.start && first.end <= outer.end) &&
    (outer.type === 'BinaryExpression'
      ? ORDERING.has(outer.operator)
      : outer.type === 'CallExpression' && /(compare|cmp)\w*$/i.test(source.slice(outer.start, outer.callee.end)));
  // A limit, as in `n > most ? most : n`, is compared with the first parameter too, but a comparator returns neither.
  const isResult = [...firsts, ...variable.reads].some((use) => RETURNING.has(scopes.parentOf(use)?.type ?? ''));
  return {
    text: name,
    computed: uses.some(
      ({ user }) =>
        user.type === 'TemplateLiteral' || (user.type === 'BinaryExpression' && ARITHMETIC.has(user.operator)),
    ),
    tested: uses.some(
      ({ use, user }) =>
        user.type === 'BinaryExpression' || (user.type === 'MemberExpression' && user.property === use),
    ),
    weighed: !isResult && uses.some(({ use }) => scopes.around(use, weighs) !== undefined),
  };
}
