// Finds a source's columns in each of its files, by name.
import { type Member, MillraceError, matchColumn, suggestNames } from '@millrace/core';
import { option } from '../messages.ts';
import type { Head, Preamble } from '../reading/syntax.ts';
import type { CsvOptions } from './csv-options.ts';
import type { CsvFileSettings, CsvSettings } from './csv-settings.ts';
import { type Dialect, settleDialect } from './dialect.ts';

export function namesOf({ names, grammar }: Dialect): readonly string[] {
  return names ?? Array.from({ length: grammar.width }, (_, i) => String(i));
}

export function unknownColumn(file: string, name: string, names: readonly string[], asker: string): MillraceError {
  const message = `${file} has no column '${name}', which ${asker}. ${suggestNames(name, names, 'columns')}`;
  return new MillraceError('UNKNOWN_FIELD', message, { file, column: name });
}

export function fileSettingsOf(
  dialect: Dialect,
  file: string,
  members: readonly Member[],
  options: CsvOptions,
): CsvFileSettings {
  const { grammar } = dialect;
  if (grammar.width === 0) return { ...grammar, width: 1, places: members.map(() => 0) };
  const names = namesOf(dialect);
  const placeOf = new Map(names.map((name, place) => [name, place]));
  const asked = new Set(members.map(String));
  const unclaimed = names.filter((name) => !asked.has(name));
  const places = members.map((member) => {
    const place = placeOf.get(String(member)) ?? placeOf.get(matchColumn(String(member), unclaimed) as string);
    if (place !== undefined || !options.columns || options.unionByName) return place ?? -1;
    throw unknownColumn(file, String(member), names, `${option('columns')} names`);
  });
  const taken = new Set(places);
  return { ...grammar, places, extra: options.columns ? undefined : names.find((_, place) => !taken.has(place)) };
}

/** The dialect of a file after the first, or null if its head is too short to tell. */
export function laterDialect(head: Head, options: CsvOptions, delimiter: string): Dialect | null {
  // With no header to go by, the first file's delimiter holds for all.
  return settleDialect(head, (options.header ?? true) === true ? options : { ...options, delimiter });
}

export function preambleOf(
  { options, columns, first }: Pick<CsvSettings, 'options' | 'first'> & { columns: readonly { member: Member }[] },
  head: Head,
): Preamble<CsvFileSettings> | null {
  const { length } = first.preamble;
  const sameStart =
    head.bytes.subarray(0, length).equals(first.preamble) &&
    !(first.preamble[length - 1] === 0x0d && head.bytes[length] === 0x0a);
  if (sameStart && (length > 0 || (head.bytes[0] !== 0x23 && !options.unionByName)))
    return { bytes: length, fileSettings: first.fileSettings };
  const dialect = laterDialect(head, options, first.fileSettings.delimiter);
  if (!dialect) return null;
  const members = columns.map(({ member }) => member);
  return {
    bytes: dialect.bytes,
    fileSettings: fileSettingsOf(dialect, head.path, members, options),
    notes: dialect.notes,
  };
}

/** Refuses a file that lacks one of the `used` columns, or that has another where the job takes `whole` rows. */
export function refuseDrift(
  { options, columns, first }: CsvSettings,
  { places, extra }: CsvFileSettings,
  file: string,
  used: readonly number[],
  whole: boolean,
): void {
  if (options.unionByName) return;
  const cure = `To have nulls where a file lacks a column, set ${option('unionByName', true)}. To read just the columns that all files have, set ${option('columns')}.`;
  const lacking = used.find((i) => places[i] === -1);
  if (lacking !== undefined) {
    const column = String(columns[lacking].member);
    throw new MillraceError('UNKNOWN_FIELD', `${file} has no column '${column}', which ${first.path} has. ${cure}`, {
      file,
      column,
    });
  }
  if (whole && extra !== undefined)
    throw new MillraceError('BAD_ROW', `${file} has a column '${extra}', which ${first.path} lacks. ${cure}`, {
      file,
      column: extra,
    });
}
