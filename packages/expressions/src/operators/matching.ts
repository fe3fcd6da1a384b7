import {
  type Column,
  type ColumnOf,
  type DataType,
  isRegExp,
  MiB,
  NULL,
  prototypeOf,
  type Spans,
  UNDEFINED,
} from '@millrace/core';
import { isColumn, lazyRecords, type Operand, type Rows, scalar } from '../operands/operand.ts';
import { arraysOf, itemAt, listOf } from './lists.ts';
import { numbersOf, term } from './numbers.ts';
import { type Pattern, patternOf } from './patterns.ts';
import { booleanColumn } from './selections.ts';
import { addresses, boundedSize, placeText, putStrings, stringsAt, textColumn } from './text.ts';

// The kernels take the rows that are all ASCII, and list the others for JavaScript.

const MOST_REPLACED = 16 * MiB;

/** By the type of a column of matches, which it keeps through every selection, the pattern that made it. */
const patternsOfMatches = new WeakMap<DataType, Pattern>();

export function regexOf(operand: Operand | undefined): RegExp | undefined {
  const value = operand?.kind === 'scalar' ? operand.value : undefined;
  return isRegExp(value) && prototypeOf(value) === RegExp.prototype ? value : undefined;
}

function placed({ scratch }: Rows, { steps }: Pattern): number {
  const copy = scratch.i32(steps.length);
  copy.set(steps);
  return copy.byteOffset;
}

/** `regex.exec(text)`, as lists of the groups alone. */
export function matches(rows: Rows, text: Spans, regex: RegExp): ColumnOf<'list'> | undefined {
  const { scratch, length } = rows;
  const pattern = regex.global ? undefined : patternOf(regex);
  if (!pattern) return undefined;
  const { groups } = pattern;
  const [found, states] = [scratch.spans(length * groups), scratch.u8(length * groups)];
  const [nulls, picks] = [scratch.u8(length), scratch.i32(length)];
  const into = [...addresses(found), states.byteOffset, nulls.byteOffset, picks.byteOffset] as const;
  const count = scratch.arena.kernels.matchPattern(...addresses(text), length, placed(rows, pattern), groups, ...into);
  const items = { picks: scratch.i32(count * groups), count: count * groups };
  const strings = stringsAt(rows, text, { picks, count }).flatMap((string, i) => {
    const match = regex.exec(string);
    nulls[picks[i]] = match ? 0 : NULL;
    return Array.from({ length: groups }, (_, group) => {
      items.picks[i * groups + group] = picks[i] * groups + group;
      states[picks[i] * groups + group] = match?.[group] === undefined ? UNDEFINED : 0;
      return match?.[group] ?? '';
    });
  });
  const bounds = scratch.i32(length + 1);
  scratch.arena.kernels.spaceSpans(0, length, groups, bounds.byteOffset, bounds.byteOffset + 4);
  const list = listOf(bounds, textColumn(putStrings(rows, found, items, strings), states));
  patternsOfMatches.set(list.type, pattern);
  return nulls.includes(NULL) ? { ...list, nulls } : list;
}

/** `match.groups` */
export function namedGroups(rows: Rows, match: Operand): Operand | undefined {
  const names = isColumn(match) ? patternsOfMatches.get(match.type)?.names : undefined;
  const lists = names && arraysOf(rows, match);
  if (!lists) return undefined;
  if (names.size === 0) return scalar(undefined);
  const indexes = [...names.values()];
  return lazyRecords({ kind: 'object', fields: [...names.keys()] }, (i) => itemAt(rows, lists, indexes[i]), true);
}

/** `regex.test(text)` */
export function tested(rows: Rows, text: Spans, regex: RegExp): Column | undefined {
  const found = matches(rows, text, regex);
  return found && booleanColumn(numbersOf(rows, found.nulls ? term('1 - ', found.nulls, '[i]') : term('1')));
}

/** `text.replace(sought, replacement)`, or with `all`, `replaceAll`. */
export function replaced(
  rows: Rows,
  text: Spans,
  [sought, given]: readonly Operand[],
  all: boolean,
): Column | undefined {
  const { scratch, length } = rows;
  const literal = sought?.kind === 'scalar' && typeof sought.value === 'string' ? sought.value : undefined;
  const regex = literal === undefined ? regexOf(sought) : new RegExp(literal.replace(/\W/g, '\\$&'), all ? 'g' : '');
  const replacement = given?.kind === 'scalar' ? given.value : undefined;
  if (!regex || (all && !regex.global) || typeof replacement !== 'string') return undefined;
  const [pattern, size] = [patternOf(regex), boundedSize(rows, text)];
  if (!pattern || pattern.mayBeEmpty || size === undefined) return undefined;
  if (replacement.includes('$') || !replacement.isWellFormed()) return undefined;
  const put = placeText(rows, replacement);
  const room = size * Math.max(1, put.size);
  if (room > MOST_REPLACED) return undefined;

  const { kernels } = scratch.arena;
  const [out, picks] = [scratch.spans(length), scratch.i32(length)];
  const from = [...addresses(text), length, placed(rows, pattern)] as const;
  const into = [scratch.allocate(room), ...addresses(out), picks.byteOffset] as const;
  const count =
    pattern.isClass && regex.global && put.size === 0
      ? kernels.removeClass(...from, ...into)
      : kernels.replacePattern(...from, Number(regex.global), put.address, put.size, ...into);
  const strings = stringsAt(rows, text, { picks, count }).map((string) => string.replace(regex, replacement));
  return textColumn(putStrings(rows, out, { picks, count }, strings));
}
