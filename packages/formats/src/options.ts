import { MillraceError, suggestNames } from '@millrace/core';
import { excerpt, literal, option } from './messages.ts';

export function badOption(name: string, value: unknown, expected: string): MillraceError {
  return new MillraceError('BAD_OPTION', `${option(name)} is ${excerpt(literal(value))}, but must be ${expected}.`);
}

/** What an option may be: a test, and the same in words. */
export interface Rule<T> {
  readonly expected: string;
  accepts(value: unknown): value is T;
}

export function rule<T>(expected: string, accepts: (value: unknown) => boolean): Rule<T> {
  return { expected, accepts: accepts as Rule<T>['accepts'] };
}

function isStrings(value: unknown): value is string[] {
  return Array.isArray(value) && value.every((item) => typeof item === 'string');
}

export const FLAG = rule<boolean>('true or false', (value) => typeof value === 'boolean');
export const TEXT = rule<string>('a string', (value) => typeof value === 'string');
export const NAMES = rule<string[]>('an array of strings', isStrings);
export const HEADER = rule<boolean | string[]>(
  'true, false or an array of names',
  (value) => FLAG.accepts(value) || (isStrings(value) && value.length > 0),
);
export const DECIMAL = rule<'.' | ','>("'.' or ','", (value) => value === '.' || value === ',');
export const CHARACTER = rule<string>(
  'one ASCII character that is no line end',
  (value) => typeof value === 'string' && value.length === 1 && value < '\x80' && !'\r\n'.includes(value),
);

export function wholeNumber(least: number, most = Number.MAX_SAFE_INTEGER): Rule<number> {
  const range = most === Number.MAX_SAFE_INTEGER ? `of at least ${least}` : `from ${least} to ${most}`;
  return rule(
    `a whole number ${range}`,
    (value) => Number.isInteger(value) && least <= Number(value) && Number(value) <= most,
  );
}

export type Checked<Rules> = { readonly [Name in keyof Rules]?: Rules[Name] extends Rule<infer T> ? T : never };

/** Refuses an option that has no rule or breaks it. One that is `undefined` counts as not given. */
export function checkOptions<Rules extends Record<string, Rule<unknown>>>(
  options: object,
  rules: Rules,
  activity: string,
): Checked<Rules> {
  for (const [name, value] of Object.entries(options)) {
    if (value === undefined) continue;
    if (!Object.hasOwn(rules, name)) {
      const others = suggestNames(name, Object.keys(rules), 'options');
      throw new MillraceError('BAD_OPTION', `${activity} has no option ${option(name)}. ${others}`);
    }
    if (!rules[name].accepts(value)) throw badOption(name, value, rules[name].expected);
  }
  return options;
}
