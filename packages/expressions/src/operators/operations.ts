import { type ExpressionOf, engineFunctionOf, UNDEFINED, type UserFunction } from '@millrace/core';
import {
  hasNulls,
  isColumn,
  lazyRecords,
  type Operand,
  type Rows,
  scalar,
  seenAs,
  withMissingAs,
} from '../operands/operand.ts';
import type { Operation } from './calls.ts';
import { comparedRows } from './comparisons.ts';
import { dateMethod, millisOf, newDate, parsedMillis } from './dates.ts';
import { arraysOf, itemsOf, keptBounds, sliced } from './lists.ts';
import type { Lookups } from './lookups.ts';
import { matches, regexOf, replaced, tested } from './matching.ts';
import { elementOf, memberOf, objectOf, restOf } from './members.ts';
import { floatColumn, numbersOf, term } from './numbers.ts';
import { booleanColumn } from './selections.ts';
import { split } from './split.ts';
import { joined, parsedNumbers, textMethod, textOf } from './text.ts';
import { truncatedDates } from './truncation.ts';

/** What an operation needs to know beside its operands. */
export interface Surroundings {
  readonly lookups: Lookups;
  /** Whether nothing is done with its result but to test it, or to take its items by their index. */
  readonly onlyIndexed: boolean;
}

function listIncludes(rows: Rows, list: Operand, sought: Operand): Operand | undefined {
  const isPlain = sought.kind === 'scalar' && seenAs(sought) !== 'mixed' && !Number.isNaN(sought.value);
  const arrays = isPlain ? arraysOf(rows, list) : undefined;
  if (!arrays) return undefined;
  const items = itemsOf(rows, arrays);
  const equal = comparedRows({ ...rows, length: items.count }, '===', items.items, sought);
  const kept = equal && keptBounds(rows, items, equal);
  return kept && booleanColumn(numbersOf(rows, term(kept, '[i + 1] > ', kept, '[i] ? 1 : 0')));
}

function methodOfConstant(
  rows: Rows,
  name: string,
  of: Operand & { kind: 'scalar' },
  arg: Operand,
  around: Surroundings,
) {
  if (name === 'has' || name === 'includes' || name === 'get') return around.lookups.answer(rows, of.value, name, arg);
  const regex = regexOf(of);
  const text = regex && textOf(rows, arg);
  if (!regex || !text) return undefined;
  if (name === 'test') return tested(rows, text, regex);
  return name === 'exec' && around.onlyIndexed ? matches(rows, text, regex) : undefined;
}

function method(
  rows: Rows,
  name: string,
  [of, ...args]: readonly Operand[],
  around: Surroundings,
): Operand | undefined {
  const [first] = args;
  if (of.kind === 'scalar' && typeof of.value !== 'string')
    return args.length === 1 ? methodOfConstant(rows, name, of, first, around) : undefined;
  const text = textOf(rows, of);
  if (text) {
    const regex = name === 'match' && around.onlyIndexed ? regexOf(first) : undefined;
    if (regex) return matches(rows, text, regex);
    if (name === 'replace' || name === 'replaceAll') return replaced(rows, text, args, name === 'replaceAll');
    if (name !== 'split') return textMethod(rows, name, text, args);
    const limit = args.length === 1 ? Number.POSITIVE_INFINITY : integerOf(args[1]);
    const pieces = limit !== undefined && limit >= 0 ? split(rows, text, first) : undefined;
    return pieces && args.length > 1 ? sliced(rows, pieces, 0, limit as number) : pieces;
  }
  const millis = millisOf(rows, of);
  if (millis) return dateMethod(rows, name, millis);
  const index = integerOf(first);
  if (name === 'slice') {
    const to = args.length > 1 ? integerOf(args[1]) : Number.POSITIVE_INFINITY;
    const arrays = arraysOf(rows, of);
    return arrays && index !== undefined && to !== undefined ? sliced(rows, arrays, index, to) : undefined;
  }
  if (args.length !== 1) return undefined;
  if (name === 'includes') return listIncludes(rows, of, first);
  return name === 'at' && index !== undefined ? elementOf(rows, of, index) : undefined;
}

/** The 32-bit integer that an operand is in every row. */
function integerOf(operand: Operand | undefined): number | undefined {
  const value = operand?.kind === 'scalar' ? operand.value : undefined;
  return typeof value === 'number' && (value | 0) === value ? value | 0 : undefined;
}

function parsedIntegers(rows: Rows, [given, radix]: readonly Operand[]): Operand | undefined {
  const text = given && (!radix || integerOf(radix) === 10) ? textOf(rows, given) : undefined;
  const numbers = text && parsedNumbers(rows, text, (string) => Number.parseInt(string, integerOf(radix)));
  return numbers && floatColumn(numbersOf(rows, term('Math.trunc(', numbers.values, '[i])')));
}

function areArrays(rows: Rows, operand: Operand): Operand | undefined {
  if (operand.kind === 'records') return scalar(operand.shape.kind === 'array');
  return arraysOf(rows, operand) && scalar(true);
}

function call(
  rows: Rows,
  { kind }: ExpressionOf<'call' | 'new'>,
  [callee, ...args]: readonly Operand[],
): Operand | undefined {
  const fn = callee.kind === 'scalar' ? callee.value : undefined;
  if (typeof fn === 'function' && engineFunctionOf(fn as UserFunction)?.name === 'dateTrunc')
    return truncatedDates(rows, args);
  if (kind === 'call' && fn === Number.parseInt) return parsedIntegers(rows, args);
  if (args.length !== 1) return undefined;
  if (kind === 'new') return fn === Date ? newDate(rows, args[0]) : undefined;
  if (fn === String) return joined(rows, args);
  if (fn === Array.isArray) return areArrays(rows, args[0]);
  const text = fn === Number || fn === Number.parseFloat || fn === Date.parse ? textOf(rows, args[0]) : undefined;
  if (!text) return undefined;
  return fn === Date.parse ? floatColumn(parsedMillis(rows, text)) : parsedNumbers(rows, text, fn as typeof Number);
}

function typeOf(rows: Rows, operand: Operand): Operand | undefined {
  const seen = seenAs(operand);
  if (seen === 'mixed' || seen === 'integer' || (isColumn(operand) && hasNulls(rows, operand))) return undefined;
  return scalar(seen === 'date' ? 'object' : seen);
}

/** Carries out an operation on columns. It gives nothing if only JavaScript itself can, for these operands. */
export function onColumns(
  rows: Rows,
  operation: Operation,
  operands: readonly Operand[],
  around: Surroundings,
): Operand | undefined {
  const [first, second] = operands;
  switch (operation.kind) {
    case 'member':
      return memberOf(rows, first, operation.name);
    case 'element':
      return elementOf(rows, first, operation.index);
    case 'lookup':
      return first.kind === 'scalar' ? around.lookups.answer(rows, first.value, 'lookup', second) : undefined;
    case 'rest':
      return restOf(rows, first, operation.without);
    case 'object':
      return objectOf(
        rows,
        operation.entries.map(({ name }, i) => ({ name, value: operands[i] })),
      );
    case 'array':
      return lazyRecords({ kind: 'array', length: operands.length }, (i) =>
        withMissingAs(rows, operands[i], UNDEFINED),
      );
    case 'template':
      return joined(rows, operands);
    case 'unary': {
      const text = operation.op === '+' ? textOf(rows, first) : undefined;
      if (text) return parsedNumbers(rows, text);
      return operation.op === 'typeof' ? typeOf(rows, first) : undefined;
    }
    case 'binary': {
      const isText = (operand: Operand) =>
        seenAs(operand) === 'string' && !(isColumn(operand) && hasNulls(rows, operand));
      if (operation.op === 'in')
        return second.kind === 'scalar' ? around.lookups.answer(rows, second.value, 'in', first) : undefined;
      return operation.op === '+' && operands.some(isText) ? joined(rows, operands) : undefined;
    }
    case 'method':
      return method(rows, operation.name, operands, around);
    case 'call':
    case 'new':
      return call(rows, operation, operands);
    case 'closure':
      return undefined;
  }
}
