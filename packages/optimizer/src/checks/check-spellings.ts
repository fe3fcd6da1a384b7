// Keys and orders in which the spelling of a number would decide the result.
import { describeOperator, MillraceError, nodesOf, TYPES } from '@millrace/core';
import { andPeers } from '../analysis/columns.ts';
import { sortedAsText } from '../analysis/remarks.ts';
import type { RowTypes } from '../analysis/row-types.ts';
import { equatedAs, textsOf } from '../analysis/spellings.ts';
import { equatedOrigins, keyColumns, type Origin, orderedOrigins } from '../analysis/uses.ts';
import type { Operator } from '../operators.ts';
import type { Premises } from './premises.ts';

const PLAIN_NUMBER = /^-?(0|[1-9]\d{0,14})(\.\d+)?$/;

/** Throws where a join would match `3.1` with `3.10`, or would not match `1` with `1.0` because of a stray cell. */
export function checkSpellings(roots: readonly Operator[], types: RowTypes, premises: Premises): void {
  for (const operator of nodesOf(roots)) {
    if (operator.inputs.length > 0) checkCached(operator, types);
    if ('grouped' in operator || operator.kind === 'coGroup') checkGroups(operator, types);
    if (!('left' in operator)) continue;
    const keys = keyColumns(operator, types);
    if (operator.kind === 'asOfJoin') checkTimes(operator, keys[keys.length - 1]);
    for (const sides of keys) {
      if (sides.length < 2 || !sides.every(({ source }) => source.guesses)) continue;
      const problem = respeltFraction(sides) ?? strayCell(sides);
      if (areAmounts(sides))
        for (const origin of sides)
          if (!textsIn(origin).some(isPaddedInteger)) premises.add({ origin }, { cells: 'unpadded' });
      if (problem === undefined) continue;
      const name = describeOperator(operator.site);
      throw new MillraceError('AMBIGUOUS_INPUT', `The key of ${name} ${problem}`, {
        operator: name,
        column: String(sides[0].member),
      });
    }
  }
}

/** A group has one key, so it cannot be text that is written in two ways. */
function checkGroups(operator: Operator, types: RowTypes): void {
  const keys =
    'grouped' in operator ? [operator.grouped.key] : 'left' in operator ? [operator.left, operator.right] : [];
  for (const at of keys[0].parts.keys()) {
    const columns = keys.map(({ parts }, side) => types.selected(types.of(operator.inputs[side]), parts[at]));
    const type = equatedAs(columns);
    if (!type) continue;
    const spellings = new Map<string, string>();
    for (const cell of andPeers(columns).flatMap(textsOf)) {
      const value = type.kind === 'boolean' ? cell.toLowerCase() : instantIn(cell);
      const other = spellings.get(value) ?? cell;
      spellings.set(value, cell);
      if (other === cell) continue;
      const name = describeOperator(operator.site);
      const sides = andPeers(columns).flatMap(({ origin }) => origin ?? []);
      const files = [...new Set(sides.map(({ source }) => source.description))].slice(0, 2).join(' and ');
      const cure = `To make them one, set ${typesOption(sides, type.kind === 'boolean' ? 'boolean?' : 'date?')}. To keep them apart, set ${typesOption(sides, 'string')}.`;
      const message = `The key of ${name} has '${other}' and '${cell}' in ${files}, which mean the same but differ as text. ${cure}`;
      throw new MillraceError('AMBIGUOUS_INPUT', message, { operator: name, column: String(sides[0].member) });
    }
  }
}

/** Text that is equal for equal times: the second in UTC, and all the digits after it. */
function instantIn(cell: string): string {
  const [, clock = '00:00', digits = '', hours = '+00', minutes = '00'] =
    /^.{11}([\d:]+)(?:\.(\d*?)0*)?(?:Z|([+-]\d\d):?(\d\d)?)?$/.exec(cell) ?? [];
  const time = Date.parse(`${cell.slice(0, 10)}T${clock}${hours}:${minutes}`);
  return Number.isNaN(time) || (cell.length > 10 && !cell.includes(clock)) ? cell : `${time}.${digits}`;
}

/** A file's reader refuses these, and names the line. Behind a cache there is no reader. */
function checkCached(operator: Operator, types: RowTypes): void {
  const name = describeOperator(operator.site);
  const cached = (columns: readonly Origin[]) => columns.filter(({ source }) => source.guesses && !source.isText);
  for (const { source, member } of cached(equatedOrigins(operator, types))) {
    const problem = source.guesses?.respelt(member);
    if (problem) throw new MillraceError('AMBIGUOUS_INPUT', problem, { operator: name, column: String(member) });
  }
  for (const origin of cached(orderedOrigins(operator, types))) {
    if (!origin.source.guesses?.amounts.includes(origin.member)) continue;
    const odd = textsIn(origin).find((cell) => !PLAIN_NUMBER.test(cell));
    const message =
      `${name} puts '${origin.member}' in order, whose numbers are text because of ${describeCell(odd)}. ` +
      "To read numbers, set `nulls` or `thousands` for such cells. To order it as text, declare the column as 'string' in `types`.";
    throw new MillraceError('TYPE_MISMATCH', message, { operator: name, column: String(origin.member) });
  }
}

const textsIn = (origin: Origin) => textsOf({ type: TYPES.string, origin });

const describeCell = (cell: string | undefined) =>
  cell === undefined ? 'a cell that is no number' : `the cell ${JSON.stringify(cell.slice(0, 60))}`;

/** In the order of text, `10/1/2024` is before `9/1/2024`, and would be given an older row. */
function checkTimes({ site }: Operator, times: readonly Origin[]): void {
  for (const column of times) {
    const [problem] = sortedAsText(column);
    if (problem === undefined) continue;
    const operator = describeOperator(site);
    throw new MillraceError('TYPE_MISMATCH', `${operator} needs times or numbers in 'at'. ${problem}`, {
      operator,
      column: String(column.member),
    });
  }
}

const typesOption = (sides: readonly Origin[], type: string) =>
  `\`types: { ${[...new Set(sides.map(({ member }) => `'${member}': '${type}'`))].join(', ')} }\``;

function inBoth([left, right]: readonly Origin[], one: string, other: string): string {
  return `is '${one}' in ${left.source.description} and '${other}' in ${right.source.description}`;
}

function respeltFraction(sides: readonly Origin[]): string | undefined {
  const [left, right] = sides.map(({ source, member }) => source.guesses?.placesIn(member));
  for (const [value, places] of left ?? []) {
    const other = right?.get(value) ?? places;
    if (other === places) continue;
    const cure = `To keep them apart, set ${typesOption(sides, 'string')}. To make them one, set ${typesOption(sides, 'number?')}.`;
    return `${inBoth(sides, value.toFixed(places), value.toFixed(other))}, which are one number, but may be different keys, as versions are. ${cure}`;
  }
  return undefined;
}

const isPadded = (cell: string) => /\.\d*0$/.test(cell);

/** A key of each side, which would match if both were written alike. */
function spelledApart(left: ReadonlySet<string>, right: ReadonlySet<string>): [string, string] | undefined {
  const byValue = new Map([...right].map((cell) => [Number(cell), cell]));
  const unmatched = [...left].filter((cell) => !right.has(cell));
  const twins = unmatched.filter((cell) => byValue.has(Number(cell)));
  if (twins.length > left.size - unmatched.length) return [twins[0], byValue.get(Number(twins[0])) as string];
  // The samples may have no key in common, but a program writes all of a column in one way.
  const [padded, others] = [left, right].map((cells) => [...cells].filter(isPadded));
  const isApart = (
    some: readonly string[],
    of: ReadonlySet<string>,
    none: readonly string[],
    plain: ReadonlySet<string>,
  ) => some.length * 2 > of.size && none.length === 0 && [...plain].some((cell) => !cell.includes('.'));
  const isWhole = (cell: string) => !cell.includes('.');
  if (isApart(padded, left, others, right)) return [padded[0], [...right].find(isWhole) as string];
  return isApart(others, right, padded, left) ? [[...left].find(isWhole) as string, others[0]] : undefined;
}

const isPaddedInteger = (cell: string) => /^-?\d+\.0+$/.test(cell);

/** Whether only markers or formats have made text of both sides. */
const areAmounts = (sides: readonly Origin[]) =>
  sides.every(({ source, member }) => source.guesses?.amounts.includes(member));

/** A key such as `1.0`, and the integer that the other side has for it, or may have past its sample. */
function paddedApart(
  own: ReadonlySet<string>,
  other: ReadonlySet<string>,
  isAll: boolean,
): [string, string] | undefined {
  const padded = [...own].filter(isPaddedInteger);
  const integerOf = (cell: string) => cell.slice(0, cell.indexOf('.'));
  const twin = padded.find((cell) => other.has(integerOf(cell)));
  if (twin !== undefined) return [twin, integerOf(twin)];
  const integer = [...other].find((cell) => !cell.includes('.'));
  return !isAll && padded.length > 0 && integer && ![...other].some(isPaddedInteger) ? [padded[0], integer] : undefined;
}

function strayCell(sides: readonly Origin[]): string | undefined {
  const guessed = sides.filter(({ source, member }) => source.inferredText?.includes(member));
  if (guessed.length === 0) return undefined;
  const [left, right] = sides.map((side) => new Set(textsIn(side).filter((cell) => PLAIN_NUMBER.test(cell))));
  let pair = spelledApart(left, right);
  if (!pair && areAmounts(sides)) {
    const reversed = paddedApart(right, left, sides[0].source.sampleIsAll);
    pair = reversed ? [reversed[1], reversed[0]] : paddedApart(left, right, sides[1].source.sampleIsAll);
  }
  if (!pair) return undefined;
  const cause = describeCell(guessed.flatMap(textsIn).find((cell) => !PLAIN_NUMBER.test(cell)));
  const cure = `If that means null, set \`nulls\`. To compare text, set ${typesOption(sides, 'string')}.`;
  return `${inBoth(sides, ...pair)}. Numbers that are written in two ways differ as text, and ${cause} has made it text. ${cure}`;
}
