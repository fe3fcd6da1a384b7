import { type Expression, isDate, WHOLE_RECORD } from '@millrace/core';
import type { ColumnType } from '../analysis/columns.ts';
import { kindSeen } from '../analysis/expression-types.ts';

export const NUMBER_TEXT = /^-?\d+(\.\d+)?$/;
export const DATE_TEXT = /^\d{4}-\d\d/;
export const TRUTH_TEXT = /^(true|false)$/i;

const MOST_SHOWN = 60;

const HOLDS = {
  null: 'nulls',
  number: 'numbers',
  integer: 'numbers',
  bigint: 'bigints',
  text: 'text',
  boolean: 'booleans',
  date: 'dates',
  unknown: 'values',
};

/** What a function calls the column that it reads. Whole records go by their source's name for them. */
export function nameOf(read: Expression, { origin }: ColumnType): string {
  return String(read.kind === 'member' ? read.name : (origin?.member ?? WHOLE_RECORD));
}

/** Such as `'zip' (numbers in people.csv)`. */
export function columnInWords(read: Expression, column: ColumnType): string {
  const { type, origin } = column;
  return `'${nameOf(read, column)}' (${HOLDS[kindSeen(type)]}${origin?.source.description ? ` in ${origin.source.description}` : ''})`;
}

/** A value as code. */
export function shown(value: unknown): string {
  if (isDate(value)) return 'a Date';
  if (typeof value === 'bigint') return `${value}n`;
  return typeof value === 'string'
    ? `'${JSON.stringify(value.slice(0, MOST_SHOWN)).slice(1, -1).replaceAll("'", "\\'")}'`
    : String(value);
}

/** The reader's option that gives a column a type, in the form that the command turns into its flag. */
export function typesOption({ origin }: ColumnType, type: string): string {
  const name = String(origin?.member ?? 'name');
  return `\`types: { ${/^[a-z_]\w*$/i.test(name) ? name : shown(name)}: '${type}' }\``;
}
