import { type Expression, MillraceError, operandsOf, resultOf, typeOfValue } from '@millrace/core';
import { looksUp } from '../analysis/cannot-throw.ts';
import { type ColumnType, cellsOf, hasValues, isGuessed } from '../analysis/columns.ts';
import { COMPARISONS, type Kind, kindSeen } from '../analysis/expression-types.ts';
import { spelledBy, textsOf } from '../analysis/spellings.ts';
import type { CheckedFunction } from './check-functions.ts';
import { refuseMixture } from './check-keys.ts';
import { columnInWords, DATE_TEXT, NUMBER_TEXT, nameOf, shown, TRUTH_TEXT, typesOption } from './columns-in-words.ts';
import { asksKind, equatedWith } from './usage.ts';

/** One side of a comparison. */
interface Side {
  readonly kind: Kind;
  readonly column?: ColumnType;
  /** Of a constant. */
  readonly value?: unknown;
  /** Set if it is one of several values, and so may be the very object that it is compared with. */
  readonly isChosen?: boolean;
}

/** `strict` is `===` and the look-ups that work like it, `loose` is `==`, and `order` is `<` and its like. */
type Comparison = 'strict' | 'loose' | 'order';

const isNumeric = (kind: Kind) => kind === 'number' || kind === 'integer' || kind === 'bigint';
const MOST_ITEMS = 100;

/** Throws for a comparison of a column whose outcome follows from the types alone. */
export function checkComparisons(checked: CheckedFunction): void {
  for (const part of checked.usage.parts) {
    if (part.kind === 'binary' && COMPARISONS.includes(part.op)) {
      const comparison = /[<>]/.test(part.op) ? 'order' : part.op.length === 3 ? 'strict' : 'loose';
      const [left, right] = operandsOf(part).map(resultOf);
      if (left === right) continue;
      check(withoutDefault(left, right), [sideOf(right, checked)], comparison, checked);
      check(withoutDefault(right, left), [sideOf(left, checked)], comparison, checked);
    } else if (part.kind === 'method' && looksUp(part)) {
      const { of } = part;
      const items = of.kind === 'array' ? of.items.map((item) => sideOf(item, checked)) : capturedItems(of, checked);
      const others = items.filter(({ kind }) => kind !== 'null');
      if (others.length > 0) check(resultOf(part.args[0]), others, 'strict', checked);
    }
  }
}

const isDefault = (part?: Expression): part is Expression & { kind: 'binary'; op: '??' | '||' } =>
  part?.kind === 'binary' && (part.op === '??' || part.op === '||');

/** `(day ?? '') >= '2024'` compares every day with text, and `(day ?? '') === ''` asks for the default. */
function withoutDefault(part: Expression, other: Expression): Expression {
  if (!isDefault(part)) return part;
  const given = resultOf(part.right);
  return given.kind === 'constant' && other.kind === 'constant' && given.value !== other.value
    ? resultOf(part.left)
    : part;
}

function sideOf(part: Expression, { types }: CheckedFunction): Side {
  return {
    kind: types.kind(part),
    column: types.column(part),
    value: part.kind === 'constant' ? part.value : undefined,
    isChosen: part.kind === 'conditional' || part.kind === 'binary',
  };
}

/** Throws if the types make every comparison of `part` with `others` meaningless. */
function check(part: Expression, others: readonly Side[], comparison: Comparison, checked: CheckedFunction): void {
  const own = sideOf(part, checked);
  const uses = checked.usage.of(part).flatMap((use) => (isDefault(use.user) ? checked.usage.of(use.user) : use));
  if (part.kind === 'constant' || [...checked.usage.of(part), ...uses].some(asksKind)) return;
  const equated = uses.flatMap((use) => equatedWith(use) ?? []).map((other) => sideOf(other, checked));

  if (own.column?.mixes && comparison === 'strict') {
    const [kind, another] = new Set([...others, ...equated].map((other) => other.kind));
    if (!another && (kind === 'text' || isNumeric(kind))) refuseMixture(checked.operator, own.column.mixes);
  }

  const cures = others.map((other) => cureFor(own, other, comparison, uses.length === 1));
  if (cures.includes(undefined) || [own, ...others].some(hasUnprovenType)) return;
  // `x === true || x === 'true'` is written for either type.
  const fits = (other: Side) =>
    other.value !== undefined &&
    (other.kind === own.kind || (isNumeric(other.kind) && isNumeric(own.kind))) &&
    !cureFor(own, other, 'strict', false);
  if (comparison !== 'order' && equated.some(fits)) return;

  const [other] = others;
  const subject = own.column ? columnInWords(part, own.column) : KIND_WORDS[own.kind];
  const object = other.value === undefined ? KIND_WORDS[other.kind] : shown(other.value);
  const message = `The function of ${checked.name} compares ${subject} with ${object}, so the types alone decide the outcome. ${cures[0]}`;
  throw new MillraceError('TYPE_MISMATCH', message, {
    operator: checked.name,
    column: own.column && nameOf(part, own.column),
  });
}

/** As `3/4/2024`, `2024/03/04`, `4 Mar 2024` and `Mar 4, 2024` begin. */
const OTHER_DATE =
  /^(\d\d?[-/.]\d\d?[-/.]\d\d|\d{4}[/.]\d\d?[/.]\d|\d\d?[- ][a-z]{3,9}[- ]\d\d|[a-z]{3,9}\.? \d\d?,? \d{4})/i;

/** A sampled cell, if all of them are dates and none is written as in ISO 8601. */
function dateInOtherForm(column: ColumnType): string | undefined {
  const { origin } = column;
  if (!origin || spelledBy(column) || origin.source.mayHoldDates?.([origin.member])) return undefined;
  const cells = textsOf(column);
  return cells.every((cell) => OTHER_DATE.test(cell)) ? cells[0] : undefined;
}

function hasUnprovenType({ column }: Side): boolean {
  return column !== undefined && isGuessed(column) && !hasValues(column);
}

const KIND_WORDS: Record<Kind, string> = {
  null: 'null',
  number: 'a number',
  integer: 'a number',
  bigint: 'a bigint',
  text: 'text',
  boolean: 'a boolean',
  date: 'a Date',
  unknown: 'a value',
};

function capturedItems(of: Expression, { plan }: CheckedFunction): Side[] {
  const items: Side[] = [];
  const collection =
    of.kind === 'captured'
      ? (plan.functions.captured(of.index) as unknown[] | Set<unknown> | Map<unknown, unknown>)
      : [];
  for (const value of Array.isArray(collection) ? collection : collection.keys()) {
    if (items.push({ kind: kindSeen(typeOfValue(value)), value }) === MOST_ITEMS) break;
  }
  return items;
}

/**
 * What to do instead, if the comparison is a mistake. Text that no value of the other type could be written as, such
 * as `'NA'`, is taken for a guard against other files. `isOnlyUse` says that the function does nothing else with `own`.
 */
function cureFor(own: Side, other: Side, comparison: Comparison, isOnlyUse: boolean): string | undefined {
  const { kind, column } = own;
  const { value } = other;
  const text = typeof value === 'string' ? value : undefined;
  const declaring = (type: string) =>
    column && isGuessed(column) ? `, or read the column with ${typesOption(column, type)}` : '';

  if (
    (column?.isCopy && isNumeric(other.kind) && !isNumeric(kind)) ||
    (other.column?.isCopy && isNumeric(kind) && !isNumeric(other.kind))
  )
    return undefined;
  if (kind === 'date' && other.kind === 'date') {
    return comparison === 'order' || own.isChosen || other.isChosen
      ? undefined
      : 'Two Dates are equal only if they are one object: compare their getTime().';
  }
  if (kind === 'date' && other.kind === 'text') {
    if (comparison !== 'order' && text !== undefined && !DATE_TEXT.test(text)) return undefined;
    const date = `new Date(${text === undefined ? 'text' : shown(text)})`;
    const instead = comparison === 'order' ? `Compare it with ${date}` : `Compare its getTime() with that of ${date}`;
    return `${instead}${other.column && isGuessed(other.column) ? `, or read the text with ${typesOption(other.column, 'date?')}` : ''}.`;
  }
  if (kind === 'text' && other.kind === 'date' && !other.column)
    return `Make a Date of it with new Date()${declaring('date?')}.`;
  const odd =
    (kind === 'text' || kind === 'unknown') && column && DATE_TEXT.test(text ?? '')
      ? dateInOtherForm(column)
      : undefined;
  if (odd !== undefined && column)
    return `It has dates such as ${shown(odd)}. To read them, set \`dateFormat\` and ${typesOption(column, 'day?')}.`;
  if (comparison === 'order')
    return isNumeric(kind) && column && text !== undefined && Number.isNaN(Number(text))
      ? 'No number is less or more than such text. Compare it with a number.'
      : undefined;

  if (kind === 'boolean' && text !== undefined && TRUTH_TEXT.test(text))
    return 'Compare it with true or false, without quotes.';
  if (kind === 'text' && typeof value === 'boolean' && column)
    return `Compare it with '${value}'${declaring('boolean?')}.`;
  if (comparison === 'loose') return undefined;

  if (kind === 'boolean' && (value === 0 || value === 1) && column) return `Compare it with ${value === 1}.`;
  if (isNumeric(kind) && typeof value === 'boolean' && column && isOnlyUse) return `Compare it with ${Number(value)}.`;
  if (isNumeric(kind) && other.kind === 'text') {
    if (text === undefined)
      return column && other.column && `Convert one with Number() or String()${declaring('string?')}.`;
    if (text === '' && column && isOnlyUse && cellsOf(column).includes(null))
      return 'An empty cell is null: compare it with that.';
    // A code with zeros in front may yet come, and make the column text.
    if (!NUMBER_TEXT.test(text) || (column && isGuessed(column) && /^0\d/.test(text))) return undefined;
    return `Compare it with ${Number(text)}, without quotes${declaring('string?')}.`;
  }
  if (kind === 'text' && isNumeric(other.kind) && value !== undefined) {
    const cells = column ? cellsOf(column).filter((cell) => cell !== null) : [];
    // Records without a schema may hold numbers there on another day.
    const isSuspect = isOnlyUse && column?.origin?.source.schema !== null;
    if (!isSuspect && cells.length > 0 && !cells.some((cell) => NUMBER_TEXT.test(String(cell)))) return undefined;
    return `Compare it with '${value}'${declaring('number?')}.`;
  }

  const isSmall = Number.isSafeInteger(Number(value));
  if (typeof value === 'bigint' && column && (kind === 'number' || (kind === 'integer' && isSmall))) {
    const rule = kind === 'integer' ? 'A 64-bit integer is a number up to 2^53, and a bigint only beyond. ' : '';
    return `${rule}Compare it with ${value}, or make it a bigint throughout with ${typesOption(column, 'bigint')}.`;
  }
  if (
    typeof value === 'number' &&
    Number.isInteger(value) &&
    column &&
    (kind === 'bigint' || (kind === 'integer' && !isSmall))
  )
    return 'Write the number as a bigint, with an n after its digits.';
  return undefined;
}
