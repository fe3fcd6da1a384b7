// Sums of columns that are numbers in the sample, and may have text or long integers past it.
import type { AnyNode, BinaryExpression } from 'acorn';
import type { ColumnUse, Replacement } from './demands.ts';
import type { Form } from './forms.ts';
import { withAllDigits } from './long-integers.ts';
import { EXACT_OPERATORS } from './readings.ts';

const isArithmetic = (node: AnyNode): node is BinaryExpression =>
  node.type === 'BinaryExpression' && EXACT_OPERATORS.includes(node.operator);

const isNumber = (node: AnyNode) => node.type === 'Literal' && typeof node.value === 'number';

/**
 * Gives the arithmetic around a use a second, exact form, for the rows that need it. Other rows stay on columns:
 *
 *     n + 1      typeof n === 'string' || typeof n === 'bigint' ? $exact($number(n), '+', 1) : n + 1
 */
export function lateSum(
  { column, nodes }: ColumnUse,
  uses: readonly ColumnUse[],
  forms: ReadonlyMap<string, Form>,
): Replacement | undefined {
  const useAt = (node: AnyNode) => uses.find((use) => use.nodes[0] === node);
  /** Undefined unless the node is made of nothing but numbers. */
  function exactCode(node: AnyNode): string | undefined {
    if (node.type === 'ParenthesizedExpression') return exactCode(node.expression);
    if (node.type === 'Literal') return isNumber(node) ? withAllDigits(node.raw as string) : undefined;
    const use = useAt(node);
    if (use) return forms.get(use.column)?.holds === 'numbers' ? `$number(${use.code})` : undefined;
    if (!isArithmetic(node)) return undefined;
    const [left, right] = [exactCode(node.left), exactCode(node.right)];
    return left && right && `$exact(${left}, '${node.operator}', ${right})`;
  }

  const sum = nodes.slice(1).findLast((node) => exactCode(node));
  if (!sum || !isArithmetic(sum)) return undefined;
  const inside = uses.filter((use) => use.nodes.includes(sum));
  // The planner does not check a column whose type is asked for, so its other uses would go unchecked.
  const isUsedOutside = (name: string) =>
    uses.some(
      (use) =>
        use.column === name &&
        !(use.nodes[1] && isArithmetic(use.nodes[1]) && exactCode(use.nodes[1]) && use.nodes[1].operator === '+') &&
        !inside.includes(use),
    );
  if (!forms.get(column)?.isJson && inside.some((use) => isUsedOutside(use.column))) return undefined;

  const reads = new Set(inside.map(({ code }) => code));
  const isOdd = [...reads].map((code) => `typeof ${code} === 'string' || typeof ${code} === 'bigint'`).join(' || ');
  const outer = nodes[nodes.indexOf(sum) + 1];
  const isCompared =
    outer?.type === 'BinaryExpression' && /^[=!<>]=*$/.test(outer.operator) && [outer.left, outer.right].some(isNumber);
  const whole = isCompared ? outer : sum;
  const exact = isCompared ? `${exactCode(outer.left)} ${outer.operator} ${exactCode(outer.right)}` : exactCode(sum);
  return [whole, (codeOf) => `(${isOdd} ? ${exact} : ${codeOf(whole.left)} ${whole.operator} ${codeOf(whole.right)})`];
}
