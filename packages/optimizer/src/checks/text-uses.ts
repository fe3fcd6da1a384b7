import { AMOUNT, choicesOf, type Expression, MillraceError, operandsOf, resultOf } from '@millrace/core';
import { type ColumnType, cellsOf } from '../analysis/columns.ts';
import { isArithmetic } from '../analysis/expression-types.ts';
import { orderedAs, spelledBy, textsOf } from '../analysis/spellings.ts';
import { type Origin, orderSelectors } from '../analysis/uses.ts';
import type { CheckedFunction } from './check-functions.ts';
import { columnInWords, nameOf, shown, typesOption } from './columns-in-words.ts';
import { cellsReaching, isUnguarded } from './reaching-cells.ts';
import { hasNumbers, isMisordered, isNoNumber, isNumbersAsText, isPaddedCodes, truthWords } from './text-cells.ts';
import { asksKind, isNullTest, type Usage, type Use } from './usage.ts';

/** Throws where a column of text is used as if it held booleans, numbers or times. */
export function checkTextUses(checked: CheckedFunction): void {
  const { usage, name: operator } = checked;
  for (const part of usage.parts) {
    const column = checked.types.column(part);
    const uses = usage.of(part);
    if (!column?.origin || uses.some(asksKind)) continue;
    const refusal = (problem: string, cure: string) =>
      new MillraceError('TYPE_MISMATCH', `The function of ${operator} ${problem}. ${cure}`, {
        operator,
        column: nameOf(part, column),
      });
    const subject = columnInWords(part, column);

    if (usesOfValue(uses, usage).some((use) => ordersAsText(use, checked)) && isMisordered(column)) {
      if (orderedAs(column)?.kind !== 'timestamp')
        throw refusal(
          `orders ${subject} as text, in which 10 comes before 9${because(column)}`,
          cureForNumbers(column),
        );
      const cure = `Read the column with ${typesOption(column, 'date?')}, or convert it with Date.parse().`;
      throw refusal(`orders ${subject} as text, but its times differ in their offsets or their layout`, cure);
    }
    if (checked.types.kind(part) !== 'text') continue;

    const telling = uses.filter(({ user }) => !isNullTest(user));
    const words = telling.length > 0 && telling.every((use) => usage.isTruthTest(use)) ? truthWords(column) : undefined;
    if (words) {
      const declaring = /^true$/i.test(words.yes) ? `, or read the column with ${typesOption(column, 'boolean?')}` : '';
      throw refusal(
        `tests the truth of ${subject}, but all text is true, even ${shown(words.no)}`,
        `Compare it with ${shown(words.yes)}${declaring}.`,
      );
    }
    if (!isInferredText(column)) continue;
    if (usesOfValue(uses, usage).some((use) => addsNumber(use, column, checked))) {
      const cure = `${cureForNumbers(column)} To join it to a number, write a template literal.`;
      throw refusal(`adds a number to ${subject}, which would join them${because(column)}`, cure);
    }
    for (const use of usesOfValue(uses, usage, false)) {
      const cells = misreadCells(use, part, column, checked);
      if (cells) throw refusal(`takes ${subject} for numbers${because(column, cells)}`, cureForNumbers(column));
    }
  }
}

/** Throws where `+` would join text that lies among the numbers of a field of JSON. */
export function checkStrayText(checked: CheckedFunction): void {
  const { usage, name: operator } = checked;
  for (const part of usage.parts) {
    const column = checked.types.column(part);
    const stray = column?.origin && !usage.of(part).some(asksKind) ? strayText(part, column, checked) : undefined;
    if (!column?.origin || stray === undefined) continue;
    const name = nameOf(part, column);
    const message =
      `The function of ${operator} adds a number to '${name}' in ${column.origin.source.description}, which has the text ${shown(stray)} among its numbers and would join that. ` +
      'Convert it with Number(), or test it with typeof.';
    throw new MillraceError('TYPE_MISMATCH', message, { operator, column: name });
  }
}

const isInferredText = ({ origin, type }: ColumnType) =>
  type.kind === 'string' && (origin?.source.inferredText?.includes(origin.member) ?? false);

const because = (column: ColumnType, [cell] = textsOf(column).filter(isNoNumber)) =>
  cell === undefined ? '' : `: it has cells such as ${shown(cell)}`;

function cureForNumbers(column: ColumnType): string {
  if (spelledBy(column)?.kind === 'integer')
    return `Its integers are too long for numbers: set ${typesOption(column, 'bigint?')}, or convert it with BigInt().`;
  return `To read numbers, set \`nulls\` or \`thousands\` for cells that are none, or ${typesOption(column, 'number?')}. Or convert it with Number().`;
}

/**
 * In `(x ?? 0) + 1`, text in `x` reaches the sum as it is, and with `branches`, so it does in `(test ? x : 0) + 1`. A
 * function that asks what it has got expects that.
 */
function usesOfValue(uses: readonly Use[], usage: Usage, branches = true): Use[] {
  return uses.flatMap((use) => {
    const { user, position } = use;
    const isDefault = user?.kind === 'binary' && (user.op === '??' || user.op === '||');
    const isBranch = branches && user?.kind === 'conditional' && position > 0 && user.test.kind !== 'unknown';
    if (!user || !(isDefault || isBranch)) return use;
    const later = usage.of(user);
    return later.some(asksKind) ? [] : usesOfValue(later, usage, branches);
  });
}

const otherOperand = ({ user, position }: Use) =>
  user?.kind === 'binary' ? resultOf(operandsOf(user)[1 - position]) : undefined;

const isOrder = ({ user }: Use) => user?.kind === 'binary' && /^[<>]=?$/.test(user.op);

const isInMath = ({ user }: Use) =>
  user?.kind === 'call' && user.callee.kind === 'builtIn' && user.callee.name.startsWith('Math.');

function mayBeNumber(part: Expression, checked: CheckedFunction): boolean {
  const isNumber = (choice: Expression) => ['number', 'integer', 'bigint'].includes(checked.types.kind(choice));
  const isSum = (choice: Expression) =>
    choice.kind === 'binary' && choice.op === '+' && operandsOf(choice).every((each) => mayBeNumber(each, checked));
  return choicesOf(part).some(
    (choice) =>
      isNumber(choice) || (checked.types.kind(choice) === 'unknown' && (isComputedNumber(choice) || isSum(choice))),
  );
}

/** Arithmetic other than `+` gives a number or a bigint, whatever it is given. */
const isComputedNumber = (part: Expression) => part.kind === 'binary' && part.op !== '+' && isArithmetic(part.op);

function columnsIn(part: Expression, { types }: CheckedFunction): ColumnType[] {
  return choicesOf(part).flatMap((choice) => types.column(choice) ?? []);
}

/**
 * Whether a use orders the text as text: by comparing it with other such text, or as a sort key that the planner cannot
 * parse.
 */
function ordersAsText(use: Use, checked: CheckedFunction): boolean {
  const { operator, fn, usage, plan, inputs } = checked;
  if (isOrder(use)) {
    const isAlike = (other: ColumnType) =>
      orderedAs(other) !== undefined || (isInferredText(other) && hasNumbers(other));
    return columnsIn(otherOperand(use) as Expression, checked).some(isAlike);
  }
  if (use.user && !(use.user === usage.root && use.user.kind === 'array')) return false;
  const order = orderSelectors(operator).find((each) => each.kind === 'function' && each.fn === fn && !each.parsed);
  return order !== undefined && !plan.types.selected(plan.types.of(inputs[0]), order).origin;
}

/** A sampled text that reaches a sum, from a field of JSON that has numbers too. */
function strayText(read: Expression, column: ColumnType, checked: CheckedFunction): string | undefined {
  if (column.type.kind !== 'any' || column.path || !column.origin?.source.mayHoldDates) return undefined;
  for (const use of usesOfValue(checked.usage.of(read), checked.usage, false)) {
    const [{ user }, other] = [use, otherOperand(use)];
    if (user?.kind !== 'binary' || user.op !== '+' || !other || !mayBeNumber(other, checked)) continue;
    if (!cellsOf(column).some((cell) => typeof cell === 'number')) return undefined;
    if (!cellsOf(column).some((cell) => cell && typeof cell === 'string'))
      checked.plan.premises.add(column, { cells: 'numbers', isFatal: isUnguarded(column, user, checked) });
    const text = cellsReaching(read, column, user, checked).cells.find((cell) => cell && typeof cell === 'string');
    if (text !== undefined) return text as string;
  }
  return undefined;
}

/** Text with no numbers in it is meant to be joined, and so are two columns of codes. */
function addsNumber(use: Use, column: ColumnType, checked: CheckedFunction): boolean {
  const other = otherOperand(use);
  if (!other || use.user?.kind !== 'binary' || use.user.op !== '+') return false;
  if (mayBeNumber(other, checked)) return hasNumbers(column) && !buildsKey(use.user, other, column, checked);
  return (
    isNumbersAsText(column) && columnsIn(other, checked).some((each) => isInferredText(each) && isNumbersAsText(each))
  );
}

/** As `year + month` and `zip + id` do: a padded code is joined to another column, and nothing computes with the result. */
function buildsKey(sum: Expression, other: Expression, column: ColumnType, checked: CheckedFunction): boolean {
  const computes = (use: Use) =>
    isInMath(use) ||
    (use.user !== undefined && isComputedNumber(use.user)) ||
    (isOrder(use) && mayBeNumber(otherOperand(use) as Expression, checked));
  return columnsIn(other, checked).length > 0 && isPaddedCodes(column) && !checked.usage.of(sum).some(computes);
}

/** If a use converts a column's text to numbers and would go wrong: the sampled cells that show it, which may be none. */
function misreadCells(use: Use, read: Expression, column: ColumnType, checked: CheckedFunction): string[] | undefined {
  const { user } = use;
  const other = otherOperand(use);
  const op = user?.kind === 'binary' || (user?.kind === 'unary' && user.op === '-') ? user.op : undefined;
  const converts = isOrder(use)
    ? other && mayBeNumber(other, checked)
    : isInMath(use) || (op && op !== '+' && isArithmetic(op));
  if (!user || !converts) return undefined;
  // `x * 1` and `x | 0` are ways to write Number(x), and `x * 2 || 0` expects NaN.
  if (other?.kind === 'constant' && ['* 1', '- 0', '| 0', '/ 1'].includes(`${op} ${other.value}`)) return undefined;
  if (!isOrder(use) && checked.usage.catchesNaN(user)) return undefined;

  const all = textsOf(column);
  const odd = all.filter(isNoNumber);
  if (!odd.some((cell) => AMOUNT.test(cell))) {
    const cells = odd.length === 0 && !isOrder(use) ? 'numerals' : 'unformatted';
    checked.plan.premises.add(column, { cells, isFatal: isUnguarded(column, user, checked) });
  }
  // Its zeros are why it is text, and `month - 1` is right.
  if (isPaddedCodes(column)) return undefined;
  const { cells, isInspected } = cellsReaching(read, column, user, checked);
  const reaching = cells.filter(isNoNumber);
  if (isOrder(use)) {
    // A marker compares as neither less nor greater, so it is in effect left out.
    const wrong = odd.length === all.length ? reaching : reaching.filter((cell) => AMOUNT.test(cell));
    if (wrong.length > 0) return wrong;
    // A survey may have found a formatted number beyond the sample.
    const { source, member } = column.origin as Origin;
    const found = source.guesses?.amounts.includes(member) ? source.guesses.examples.get(member) : undefined;
    const late = found?.filter((cell) => isNoNumber(cell) && !all.includes(cell)) ?? [];
    return late.length > 0 && !isInspected ? late : undefined;
  }
  return reaching.length > 0 || (odd.length === 0 && !isInspected) ? reaching : undefined;
}
