import type { DataType } from '@millrace/engine';
import type { Columns } from './columns.ts';
import { timeIn, truthIn } from './readings.ts';

/**
 * What a column holds. One table may have `booleans`, `days`, `times` or `long integers` as text, where its copy has them
 * typed. A column that is `empty` in the sample may turn out to hold anything. `numerals` are JSON's
 * numbers, where some or all are text.
 */
export interface Form {
  readonly holds:
    | 'booleans'
    | 'days'
    | 'times'
    | 'numbers'
    | 'bigints'
    | 'long integers'
    | 'numerals'
    | 'empty'
    | 'text'
    | 'unknown';
  readonly asText: boolean;
  /** A later cell may make it text. */
  readonly isGuess?: boolean;
  /** A later record may have text there, which stays apart from the other values. */
  readonly isJson?: boolean;
}

export const isTemporal = ({ holds }: Form) => holds === 'days' || holds === 'times';
export const isLong = ({ holds }: Form) => holds === 'long integers' || holds === 'bigints';

export const PLAIN_NUMBER = /^-?(0|[1-9]\d*)(\.\d+)?$/;
const SPELLED: Partial<Record<DataType['kind'], Form['holds']>> = {
  boolean: 'booleans',
  date: 'days',
  timestamp: 'times',
  integer: 'long integers',
};

export function formOf(columns: Columns, name: string): Form {
  const { type, isGuess, spelled, isLong: hasLong, cells } = columns.details.get(name) ?? {};
  const seen = columns.types.get(name);
  if (seen === 'boolean') return { holds: 'booleans', asText: false };
  if (seen === 'date') return { holds: type?.kind === 'date' ? 'days' : 'times', asText: false };
  if (seen === 'number' && type?.kind !== 'float' && hasLong?.()) return { holds: 'long integers', asText: false };
  if (seen === 'number' || seen === 'bigint') return { holds: `${seen}s`, asText: false, isGuess };

  const texts = cells?.().filter((cell) => cell !== null && cell !== undefined && cell !== '') ?? [];
  if (spelled) return { holds: SPELLED[spelled.kind] ?? 'text', asText: true };
  if (texts.length === 0 && isGuess) return { holds: 'empty', asText: true };
  if (texts.some((cell) => typeof cell === 'bigint'))
    return { holds: 'long integers', asText: false, isJson: seen === 'unknown' };
  // JSON has no schema, so its sample says what a field holds, and a later record may have text there.
  if (seen === 'unknown' && texts.length > 0) {
    if (texts.every((cell) => typeof cell === 'boolean')) return { holds: 'booleans', asText: false, isJson: true };
    if (texts.every((cell) => typeof cell === 'number')) return { holds: 'numbers', asText: false, isJson: true };
    const asText = texts.every((cell) => typeof cell === 'string');
    const areIntegers = texts.every((cell) => /^(0|-?[1-9]\d*)$/.test(String(cell)));
    if (areIntegers && texts.some((cell) => !Number.isSafeInteger(Number(cell))))
      return { holds: 'long integers', asText };
    if (texts.filter((cell) => PLAIN_NUMBER.test(String(cell))).length * 2 >= texts.length)
      return { holds: 'numerals', asText };
  }
  if (texts.length === 0 || !texts.every((cell) => typeof cell === 'string'))
    return { holds: seen === 'string' ? 'text' : 'unknown', asText: true, isGuess };
  const truths = new Set(texts.map(truthIn));
  // A column of nothing but `NO` is as likely to be countries.
  if (!truths.has(undefined) && (truths.size === 2 || /^(true|false)$/i.test(texts[0])))
    return { holds: 'booleans', asText: true };
  if (!texts.every((text) => text.length >= 10 && timeIn(text) !== undefined))
    return { holds: 'text', asText: true, isGuess };
  return { holds: texts.every((text) => text.length === 10) ? 'days' : 'times', asText: true };
}
