import { inspect } from 'node:util';
import {
  describeOperator,
  isPlainObject,
  MillraceError,
  type Site,
  suggestNames,
  type UserFunction,
} from '@millrace/core';

/** An error in how the call at `site` was written. `problem` is a phrase that follows the call's name. */
export function badCall(site: Site, problem: string): MillraceError {
  const operator = describeOperator(site);
  return new MillraceError('BAD_OPTION', `${operator} ${problem}`, { operator });
}

/** A value as a message shows it: on one line, and short. */
function glimpse(value: unknown): string {
  const text = inspect(value, { depth: 1, breakLength: Infinity, maxArrayLength: 8, maxStringLength: 80 });
  return text.length > 200 ? `${text.slice(0, 199)}…` : text;
}

export function badArgument(site: Site, wanted: string, given: unknown): MillraceError {
  return badCall(site, `needs ${wanted}, but got ${glimpse(given)}.`);
}

export function checkFunction(site: Site, given: unknown, name?: string): UserFunction {
  if (typeof given === 'function') return given as UserFunction;
  throw badArgument(site, name === undefined ? 'a function' : `a function for ${name}`, given);
}

export function checkText(site: Site, given: unknown, what: string): string {
  if (typeof given === 'string') return given;
  throw badArgument(site, `${what} as a string`, given);
}

export function checkCount(site: Site, given: unknown, name: string, least: number): number {
  if (Number.isSafeInteger(given) && (given as number) >= least) return given as number;
  throw badArgument(site, `a whole number of at least ${least} for ${name}`, given);
}

export function checkFraction(site: Site, given: unknown, name: string): number {
  if (typeof given === 'number' && given >= 0 && given <= 1) return given;
  throw badArgument(site, `a number from 0 to 1 for ${name}`, given);
}

export function checkChoice<const C>(site: Site, given: unknown, name: string, choices: readonly C[]): C {
  if (choices.includes(given as C)) return given as C;
  throw badArgument(site, `one of ${choices.map(glimpse).join(', ')} for ${name}`, given);
}

/** The entries of an object such as `{ total: sum('price') }`, which must have some. */
export function checkEntries(site: Site, given: unknown, example: string): [string, unknown][] {
  if (isPlainObject(given) && Object.keys(given).length > 0) return Object.entries(given);
  throw badArgument(site, `an object such as ${example}`, given);
}

/** Options as an object. With `known`, any other name is an error, since a misspelt option would do nothing. */
export function checkOptions(site: Site, given: unknown, known?: readonly string[]): Record<string, unknown> {
  if (given === undefined) return {};
  if (!isPlainObject(given)) {
    const example = known?.includes('on') ? ", such as { on: 'id' }" : '';
    throw badArgument(site, `its options as an object${example}`, given);
  }
  const unknown = known && Object.keys(given).find((name) => !known.includes(name));
  if (known === undefined || unknown === undefined) return given;
  throw badCall(site, `has no option '${unknown}'. ${suggestNames(unknown, known, 'options')}`);
}

export function checkDistinct(site: Site, names: readonly unknown[]): void {
  const seen = new Set();
  for (const name of names) {
    if (seen.has(name)) {
      const operator = describeOperator(site);
      const message = `${operator} would give two fields the name ${glimpse(name)}. Rename one, or leave it out.`;
      throw new MillraceError('FIELD_CLASH', message, { operator, column: String(name) });
    }
    seen.add(name);
  }
}
