import { MillraceError } from '@millrace/core';
import { COLUMN_TYPES, type ColumnTypes } from '../cells/cell-type.ts';
import { DATE_RULES, withDateColumns } from '../cells/dates.ts';
import { option } from '../messages.ts';
import { CHARACTER, type Checked, DECIMAL, FLAG, HEADER, NAMES, rule, wholeNumber } from '../options.ts';

export const CSV_RULES = {
  delimiter: CHARACTER,
  quote: rule<string | false>(
    `${CHARACTER.expected}, or false`,
    (value) => value === false || value === '' || CHARACTER.accepts(value),
  ),
  escape: CHARACTER,
  header: HEADER,
  skip: wholeNumber(0),
  trim: FLAG,
  decimal: DECIMAL,
  thousands: rule<string>(
    'one character that is no digit or sign',
    (value) => typeof value === 'string' && /^[^\d+-]$/u.test(value),
  ),
  ...DATE_RULES,
  nulls: NAMES,
  keepEmptyRows: FLAG,
  shortRows: FLAG,
  unionByName: FLAG,
  quotedNulls: FLAG,
  keepText: FLAG,
  strict: FLAG,
  columns: COLUMN_TYPES,
  types: rule<ColumnTypes | 'string'>(
    `'string', or ${COLUMN_TYPES.expected}`,
    (value) => value === 'string' || COLUMN_TYPES.accepts(value),
  ),
  maxColumns: wholeNumber(1),
};

export type CsvOptions = Checked<typeof CSV_RULES>;

/** Refuses options that conflict with each other, and adds the types that `dateFormat` implies. */
export function checkTogether<Options extends CsvOptions>(options: Options): Options {
  const clash = (a: string, b: string, why: string) =>
    new MillraceError('BAD_OPTION', `${option(a)} and ${option(b)} ${why}.`);
  if (options.columns && options.types) throw clash('columns', 'types', 'cannot both be given');
  if (options.delimiter === (options.quote ?? '"')) throw clash('delimiter', 'quote', 'must differ');
  if (options.escape !== undefined && options.escape === options.delimiter)
    throw clash('delimiter', 'escape', 'must differ');
  if (options.thousands && options.thousands === options.decimal) throw clash('thousands', 'decimal', 'must differ');
  const types = withDateColumns(options, options.types === 'string' ? {} : options.types);
  return options.columns || options.types === 'string' || typeof options.dateFormat !== 'object'
    ? options
    : { ...options, types };
}
