import type { AnyNode } from 'acorn';
import type { ColumnUse, Replacement } from './demands.ts';
import { EXACT_OPERATORS } from './readings.ts';

/** A long number has lost digits once it is parsed, but its text has them. */
export const withAllDigits = (code: string) => (/^-?\d{16,}$/.test(code) ? `${code}n` : code);

/** A function that writes bigints of its own means their arithmetic, in which 7n / 2n is 3n. */
const isBigint = (node: AnyNode) =>
  (node.type === 'Literal' && typeof node.value === 'bigint') ||
  (node.type === 'CallExpression' && node.callee.type === 'Identifier' && node.callee.name === 'BigInt');

/** The name of the function of `Math` that a node calls. */
function nameInMath(node: AnyNode): string | undefined {
  if (node.type !== 'CallExpression' || node.callee.type !== 'MemberExpression') return undefined;
  const { object, property, computed } = node.callee;
  const isMath = object.type === 'Identifier' && object.name === 'Math' && !computed;
  return isMath && property.type === 'Identifier' && property.name in Math ? property.name : undefined;
}

/**
 * Makes the arithmetic on a column of long integers exact. JavaScript's own would join or round text, and throw for a
 * bigint beside a number. What has an operand that `isText` is left to the planner's check.
 */
export function exactly({ nodes, code }: ColumnUse, isText: (operand: AnyNode) => boolean): Replacement[] {
  const replacements: Replacement[] = [];
  for (const node of nodes.slice(1)) {
    if (node.type === 'LogicalExpression' && node.operator === '??') continue;
    if (node.type === 'UnaryExpression' && node.operator === '-') {
      replacements.push([node, (codeOf) => `$exact(0, '-', ${codeOf(node.argument)})`]);
      continue;
    }
    const name = nameInMath(node);
    if (name && node.type === 'CallExpression') {
      if (node.arguments.some((each) => each.type === 'SpreadElement' || isText(each))) break;
      const args = node.arguments;
      replacements.push([node, (codeOf) => `$math('${name}', ${args.map((each) => withAllDigits(codeOf(each)))})`]);
      continue;
    }
    if (node.type !== 'BinaryExpression') break;
    const { left, operator, right } = node;
    if (!EXACT_OPERATORS.includes(operator)) {
      for (const side of replacements.length > 0 ? [left, right] : [])
        if (side.type === 'Literal') replacements.push([side, withAllDigits(side.raw as string)]);
      break;
    }
    if ([left, right].some(isText)) break;
    if ([left, right].some(isBigint)) {
      const own = nodes[nodes.indexOf(node) - 1];
      return own === nodes[0] ? [[own, `BigInt(${code})`]] : [];
    }
    replacements.push([
      node,
      (codeOf) => `$exact(${withAllDigits(codeOf(left))}, '${operator}', ${withAllDigits(codeOf(right))})`,
    ]);
  }
  return replacements.length > 0 ? [...replacements, [nodes[0], `$integer(${code})`]] : [];
}
