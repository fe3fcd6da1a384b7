// Text that was inferred to spell another type.
import { type DataType, type InferredColumn, type Member, TYPES } from '@millrace/core';
import { type ColumnType, cellsOf, isGuessed, type RowType } from './columns.ts';
import { columnsSeen } from './likely-types.ts';

const INSTANT = /^\d{4}-\d\d-\d\d[T ]\d\d:\d\d(:\d\d(\.\d+)?)?(Z|[+-]\d\d(:?\d\d)?)$/;

/** The type that all the cells of a CSV column spell. */
export function spelledBy({ type, origin, path }: ColumnType): DataType | undefined {
  return type.kind === 'string' && !path ? origin?.source.guesses?.spelled.get(origin.member) : undefined;
}

/** Days, times with no zone and booleans have the order of their text. */
export function ordersUnlikeText(type: DataType | undefined): type is DataType {
  return type?.kind === 'integer' || (type?.kind === 'timestamp' && type.zoned);
}

/** JSON has no other way to hold them. */
function hasInstantsAsText(column: ColumnType): boolean {
  const { origin } = column;
  const declared = origin?.source.declaredFields;
  if (!declared || declared.includes(String(origin.member))) return false;
  const cells = cellsOf(column).filter((cell) => cell !== null && cell !== '');
  return cells.length > 0 && cells.every((cell) => typeof cell === 'string' && INSTANT.test(cell));
}

/** The type that gives a column its order, if it is text that spells one with another order. */
export function orderedAs(column: ColumnType): DataType | undefined {
  const type = spelledBy(column) ?? (hasInstantsAsText(column) ? TYPES.instant : undefined);
  return ordersUnlikeText(type) ? type : undefined;
}

/** All that has been inferred about the columns of some records. */
export function inferredIn(rows: RowType): InferredColumn[] {
  const columns: [Member | null, ColumnType][] = rows.value ? [[null, rows.value]] : [...columnsSeen(rows)];
  return columns.flatMap(([member, column]) => {
    const spelled = spelledBy(column) ?? orderedAs(column);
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
