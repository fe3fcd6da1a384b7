import type { Constant, Expression, FunctionRole, TextMethod } from '@millrace/core';

/** Its message is the reason that `explain` gives for calling a function. */
export class OutsideSubset extends Error {}

/** The numbers of arguments with which each method is compiled. */
export const TEXT_METHOD_ARITY = new Map<TextMethod, readonly number[]>([
  ['at', [1]],
  ['charAt', [1]],
  ['endsWith', [1]],
  ['includes', [1]],
  ['slice', [1, 2]],
  ['split', [1]],
  ['startsWith', [1]],
  ['substring', [1, 2]],
  ['toLowerCase', [0]],
  ['toUpperCase', [0]],
  ['trim', [0]],
  ['trimEnd', [0]],
  ['trimStart', [0]],
]);

const OF_ONE_NUMBER = 'abs acos asin atan cbrt ceil cos exp floor fround log log10 log2 round sign sin sqrt tan trunc';

export const MATH_ARITY = new Map<string, readonly number[]>([
  ...OF_ONE_NUMBER.split(' ').map((name) => [name, [1]] as const),
  ...['atan2', 'imul', 'pow'].map((name) => [name, [2]] as const),
  ...['hypot', 'max', 'min'].map((name) => [name, [1, 2, 3, 4]] as const),
]);

/** A plan is printed as a tree, in which a shared node counts each time that it is used. */
const MOST_PRINTED_NODES = 5000;

/** Interleaving the items of a `flatMap`'s array literal takes a pass over all of them for each. */
const MOST_ITEMS = 8;
/** Each is a pass over the batch. */
const MOST_CHOICES = 16;

export function constant(value: Constant): Expression {
  return { kind: 'constant', value };
}

/** One unit of text, as `\s`, `[^a-z]` or `,` is, and perhaps a `+`. */
const UNIT_OR_RUN = /^(\\[dDsStwW.|]|\[(?:[^\]\\]|\\.)*\]|[^\\^$.*+?()[\]{}|])(\+?)$/;

export function splitAt(of: Expression, { pattern, flags }: { pattern: string; flags: string }): Expression {
  const [, source, plus] = UNIT_OR_RUN.exec(pattern) ?? [];
  if (!source || /[^gi]/.test(flags)) throw new OutsideSubset('it splits at more than a class of characters');
  return { kind: 'splitAt', of, unit: { source, flags: flags.replace('g', '') }, runs: plus === '+' };
}

/** `['a', 'b'].includes(value)` is a comparison with each, since it differs from `===` only in finding NaN. */
function isAmong(items: readonly Expression[], value: Expression): Expression {
  if (!items.every((item) => item.kind === 'constant' && !Number.isNaN(item.value)) || items.length > MOST_CHOICES)
    throw new OutsideSubset('it searches more than a short array of literals');
  const tests = items.map((right): Expression => ({ kind: 'binary', op: '===', left: value, right }));
  if (tests.length === 0) return { kind: 'after', first: [value], value: constant(false) };
  return tests.reduce((left, right) => ({ kind: 'binary', op: '||', left, right }));
}

/** A call of a method that strings have. Of those that arrays have too, only `at` and `includes` are compiled. */
export function methodCall(name: TextMethod, of: Expression, args: Expression[]): Expression {
  if (!TEXT_METHOD_ARITY.get(name)?.includes(args.length))
    throw new OutsideSubset(`it calls .${name}() with ${args.length} argument${args.length === 1 ? '' : 's'}`);
  const [first] = args;
  if (of.kind === 'array' && name === 'includes') return isAmong(of.items, first);
  if ((of.kind === 'array' || isList(of)) && (name !== 'at' || first.kind !== 'constant'))
    throw new OutsideSubset(`it calls .${name}() on an array${name === 'at' ? ', with no literal' : ''}`);
  if (name === 'split' && (first.kind !== 'constant' || typeof first.value !== 'string' || first.value === ''))
    throw new OutsideSubset('it splits at something other than a literal separator');
  return { kind: 'method', name, of, args };
}

/** An expression without the checks that come before it. */
export function resultOf(expression: Expression): Expression {
  return expression.kind === 'after' ? resultOf(expression.value) : expression;
}

function checkSize(expression: Expression): void {
  const pending: unknown[] = [expression];
  for (let count = 0; pending.length > 0; count++) {
    if (count > MOST_PRINTED_NODES) throw new OutsideSubset('it is too long');
    pending.push(...Object.values(pending.pop() as object).filter((part) => typeof part === 'object' && part !== null));
  }
}

function isList(expression: Expression): boolean {
  if (expression.kind === 'each') return isList(resultOf(expression.of));
  return expression.kind === 'splitAt' || (expression.kind === 'method' && expression.name === 'split');
}

function checkCell(expression: Expression): void {
  const cell = resultOf(expression);
  if (cell.kind === 'conditional') [cell.yes, cell.no].forEach(checkCell);
  if (cell.kind === 'object' || cell.kind === 'array' || cell.kind === 'each' || isList(cell)) {
    throw new OutsideSubset('it makes an array or object that is not a whole record');
  }
}

function checkRecord(expression: Expression): void {
  const record = resultOf(expression);
  if (record.kind === 'conditional') [record.yes, record.no].forEach(checkRecord);
  else if (record.kind === 'array') record.items.forEach(checkCell);
  else if (record.kind !== 'object') checkCell(record);
  else for (const { name, value } of record.entries) (name === undefined ? checkRecord : checkCell)(value);
}

function checkPieces(expression: Expression): void {
  const list = resultOf(expression);
  if (!isList(list)) throw new OutsideSubset('it returns neither an array literal nor the pieces of a split');
  if (list.kind === 'each' && list.op === 'map') checkRecord(list.body);
  else if (list.kind === 'each') checkPieces(list.of);
}

function checkLiterals(expression: Expression): void {
  const list = resultOf(expression);
  if (list.kind === 'conditional') [list.yes, list.no].forEach(checkLiterals);
  else if (list.kind !== 'array') throw new OutsideSubset('a branch returns something other than an array literal');
  else if (list.items.length > MOST_ITEMS) throw new OutsideSubset('it is too long');
  else list.items.forEach(checkRecord);
}

function checkRecords(expression: Expression): void {
  const { kind } = resultOf(expression);
  if (kind === 'array' || kind === 'conditional') checkLiterals(expression);
  else checkPieces(expression);
}

/** Throws `OutsideSubset` unless what the expression gives can be held in columns. */
export function checkResult(expression: Expression, role: FunctionRole): void {
  checkSize(expression);
  if (role === 'map' || role === 'selector') checkRecord(expression);
  else if (role === 'flatMap') checkRecords(expression);
}
