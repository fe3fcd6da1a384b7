// Sums of columns that are numbers in the sample, and may have text or long integers past it. The code calls none of the
// `READERS`, since a function that captures one takes a tenth longer to start.
import type { AnyNode, BinaryExpression } from 'acorn';
import type { ColumnUse, Replacement } from './demands.ts';
import type { Form } from './forms.ts';
import { withAllDigits } from './long-integers.ts';
import { NO_NUMBER } from './readings.ts';

const isBinary = (node: AnyNode | undefined, operators: RegExp): node is BinaryExpression =>
  node?.type === 'BinaryExpression' && operators.test(node.operator);

const isNumber = (node: AnyNode) => node.type === 'Literal' && typeof node.value === 'number';

/** The code for a cell as a number. It throws for a word. */
const asNumber = (cell: string) =>
  `(typeof ${cell} === 'string' && Number.isNaN(Number(${cell})) ? (() => { throw new Error(\`'\${${cell}}' ${NO_NUMBER}\`); })() : Number(${cell}))`;

/** For a cell that is added to anything but columns and literals. */
export const lateNumber = (cell: string): string => `(typeof ${cell} === 'string' ? ${asNumber(cell)} : ${cell})`;

/** Gives the `+`, `-` and `*` around a use a second, exact form, for the rows that have text or a bigint there. */
export function lateSum(
  { column, nodes }: ColumnUse,
  uses: readonly ColumnUse[],
  forms: ReadonlyMap<string, Form>,
): Replacement | undefined {
  /** Its code with each operand converted, or nothing unless it is made of numbers alone. */
  function converted(node: AnyNode, convert: (operand: string, isCell: boolean) => string): string | undefined {
    if (node.type === 'ParenthesizedExpression') return converted(node.expression, convert);
    if (node.type === 'Literal') return isNumber(node) ? convert(withAllDigits(node.raw as string), false) : undefined;
    const use = uses.find((each) => each.nodes[0] === node);
    if (use) return forms.get(use.column)?.holds === 'numbers' ? convert(use.code, true) : undefined;
    if (!isBinary(node, /^[-+*]$/)) return undefined;
    const [left, right] = [converted(node.left, convert), converted(node.right, convert)];
    return left && right && `(${left} ${node.operator} ${right})`;
  }
  const isSum = (node: AnyNode) => isBinary(node, /^[-+*]$/) && converted(node, String) !== undefined;

  const sum = nodes.findLast(isSum) as BinaryExpression | undefined;
  if (!sum) return undefined;
  const inside = uses.filter((use) => use.nodes.includes(sum));
  // The planner does not check a CSV column whose type is asked for, so it must have no use but in such sums.
  const isChecked = (use: ColumnUse) => inside.includes(use) || (isBinary(use.nodes[1], /^\+$/) && isSum(use.nodes[1]));
  const others = uses.filter((use) => inside.some((each) => each.column === use.column));
  if (!forms.get(column)?.isJson && !others.every(isChecked)) return undefined;

  const operands = new Set<string>();
  const big = converted(sum, (operand) => {
    operands.add(operand);
    return `BigInt(${operand} ?? 0)`;
  });
  const areIntegers = [...operands].map((operand) => `/^-?\\d+$/.test(${operand} ?? 0)`).join(' && ');
  const rounded = converted(sum, (operand, isCell) => (isCell ? asNumber(operand) : `Number(${operand})`));
  const exact = `(${areIntegers} ? (Number.isSafeInteger(Number(${big})) ? Number(${big}) : ${big}) : ${rounded})`;
  const cells = [...new Set(inside.map(({ code }) => code))];
  const isOdd = cells.map((cell) => `typeof ${cell} === 'string' || typeof ${cell} === 'bigint'`).join(' || ');

  // A long literal that it is compared with needs its digits too.
  const outer = nodes[nodes.indexOf(sum) + 1];
  const whole = isBinary(outer, /^[=!<>]=*$/) && [outer.left, outer.right].some(isNumber) ? outer : sum;
  const joined = (codeOf: (side: AnyNode) => string) =>
    `${codeOf(whole.left)} ${whole.operator} ${codeOf(whole.right)}`;
  const odd = whole === sum ? exact : joined((side) => (isNumber(side) ? converted(side, String) : exact) as string);
  return [whole, (codeOf) => `(${isOdd} ? ${odd} : ${joined(codeOf)})`];
}
