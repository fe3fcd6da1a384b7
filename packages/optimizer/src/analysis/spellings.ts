// Text that was inferred to spell another type.
import { type DataType, type InferredColumn, ISO_TIME, type Member, TYPES } from '@millrace/core';
import { andPeers, type ColumnType, cellsOf, isGuessed, type RowType } from './columns.ts';
import { columnsSeen } from './likely-types.ts';

export const textsOf = (column: ColumnType): string[] =>
  cellsOf(column).filter((cell): cell is string => typeof cell === 'string' && cell !== '');

/** The type that all the cells of a CSV column spell. */
export function spelledBy({ type, origin, path }: ColumnType): DataType | undefined {
  return type.kind === 'string' && !path ? origin?.source.guesses?.spelled.get(origin.member) : undefined;
}

/** The type of the ISO 8601 text in a field of JSON, which has no other way to hold dates. */
export function datesInJson(column: ColumnType): DataType | undefined {
  const { origin, path = [] } = column;
  if (!origin?.source.mayHoldDates?.([origin.member, ...path])) return undefined;
  let [hasValues, hasTimes, zoned] = [false, false, false];
  for (const cell of cellsOf(column)) {
    if (cell === null || cell === '') continue;
    const parts = typeof cell === 'string' && ISO_TIME.exec(cell)?.groups;
    if (!parts) return undefined;
    [hasValues, hasTimes, zoned] = [true, hasTimes || Boolean(parts.minute), zoned || Boolean(parts.zone)];
  }
  return hasTimes ? { ...TYPES.timestamp, zoned } : hasValues ? TYPES.date : undefined;
}

/** How a cell is written, apart from its value: the case of a boolean, or the layout and offset of a time. */
function formOf(cell: string): string {
  const time = ISO_TIME.exec(cell)?.groups;
  if (!time) return cell === cell.toLowerCase() ? 'lower' : cell === cell.toUpperCase() ? 'upper' : 'mixed';
  return `${cell[10]} ${cell.length} ${time.zone}`;
}

/** Cells that show the ways in which a column is written. Inference has them ready, which saves parsing the sample. */
export const examplesOf = (column: ColumnType): readonly string[] =>
  column.origin?.source.guesses?.examples.get(column.origin.member) ?? textsOf(column);

/** The type that some columns all spell, if its values have more spellings than one. */
export function respellable(columns: readonly ColumnType[]): DataType | undefined {
  const types = columns.map((column) => spelledBy(column) ?? datesInJson(column));
  const kind = types[0]?.kind;
  return (kind === 'timestamp' || kind === 'boolean') && types.every((each) => each?.kind === kind)
    ? types[0]
    : undefined;
}

/**
 * Whether a plan does better not to count on the spelling of a column's sample: no new plan could follow another
 * spelling, or to look for one would cost as much as to respell the cells.
 */
export const isUnwatched = ({ origin, path }: ColumnType): boolean =>
  origin !== undefined &&
  !origin.source.sampleIsAll &&
  (path !== undefined || origin.source.once || !origin.source.maySurvey);

/** The type that some columns all spell, if their samples write it in several ways, so that equal values may differ as text. */
export function equatedAs(columns: readonly ColumnType[]): DataType | undefined {
  const type = respellable(columns);
  if (!type) return undefined;
  const alike = andPeers(columns).filter((column) => (spelledBy(column) ?? datesInJson(column))?.kind === type.kind);
  return new Set(alike.flatMap(examplesOf).map(formOf)).size > 1 ? type : undefined;
}

/** Whether the samples of two columns spell one type, but never in the same way, as the files of two programs do. */
export function areSpelledApart(columns: readonly ColumnType[]): boolean {
  if (!equatedAs(columns)) return false;
  const [left, right] = columns.map((column) => textsOf(column).map(formOf));
  const forms = new Set(left);
  return !right.some((form) => forms.has(form));
}

/** The type that gives a column its order, if it is text that spells one with another order. */
export function orderedAs(column: ColumnType): DataType | undefined {
  const type = spelledBy(column) ?? datesInJson(column);
  if (type?.kind === 'integer' || (type?.kind === 'timestamp' && type.zoned)) return type;
  // Days, times with no zone and booleans have the order of their text, if all are written alike.
  return type && equatedAs([column]);
}

/** All that has been inferred about the columns of some records. */
export function inferredIn(rows: RowType): InferredColumn[] {
  const columns: [Member | null, ColumnType][] = rows.value ? [[null, rows.value]] : [...columnsSeen(rows)];
  return columns.flatMap(([member, column]) => {
    const spelled = spelledBy(column) ?? datesInJson(column);
    if (!column.origin || !(spelled || isGuessed(column))) return [];
    const { source, member: name } = column.origin;
    return {
      member,
      isText: spelled !== undefined || column.type.kind === 'string',
      spelled,
      isAmounts: source.guesses?.amounts.includes(name) ?? false,
      respelt: source.guesses?.respelt(name),
    };
  });
}
