import { dateText } from './dates.ts';
import { Decimal } from './decimal.ts';
import { isBytes, isDate, isMap, isSet } from './realms.ts';
import { isVector, type Value } from './values.ts';

/** Gives the text for NaN, an infinity or an invalid date, which JSON has no words for. */
export type NonFiniteText = (value: number | Date) => string;

/** As Python writes them, and the JSON reader takes them. */
const literal: NonFiniteText = (value) => (isDate(value) ? '"Invalid Date"' : String(value));

/** As `JSON.stringify`, but numbers and dates keep every digit, a Set is an array, a Map its entries, and bytes are base64. */
export const jsonText = (value: unknown): string => jsonTextWith(value, literal);

export function jsonTextWith(given: unknown, nonFinite: NonFiniteText): string {
  const value = given as Value | undefined;
  if (typeof value === 'bigint' || given instanceof Decimal) return String(value);
  if (typeof value === 'number') return Number.isFinite(value) ? String(value) : nonFinite(value);
  if (isDate(value)) return Number.isNaN(value.getTime()) ? nonFinite(value) : JSON.stringify(dateText(value));
  if (typeof value !== 'object' || value === null) return JSON.stringify(value ?? null);
  if (isBytes(value)) return `"${Buffer.from(value).toString('base64')}"`;
  if (Array.isArray(value) || isVector(value) || isSet(value) || isMap(value))
    return `[${[...value].map((item) => jsonTextWith(item, nonFinite)).join(',')}]`;
  let members = '';
  for (const field of Object.keys(value))
    members += `,${JSON.stringify(field)}:${jsonTextWith(value[field], nonFinite)}`;
  return `{${members.slice(1)}}`;
}
