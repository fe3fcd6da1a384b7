import { type DataType, declaredType, isPlainObject, type Member } from '@millrace/core';
import { rule } from '../options.ts';
import type { NumberStyle } from './numbers.ts';

/** How the text of a column's cells becomes values. */
export interface CellColumn {
  /** What the job calls it. */
  readonly member: Member;
  readonly type: DataType;
  /** The type as `types` names it. */
  readonly typeName: string;
  /** An empty cell is null. */
  readonly nullable: boolean;
  readonly style: NumberStyle;
  /** What the job needs its numbers for. */
  readonly needed?: 'sum' | 'order';
  /** Set if the column was inferred to be text, and is parsed as numbers only because the job needs numbers. */
  readonly forced?: boolean;
}

/** The name of a type for each of some columns, perhaps with `?` after it. */
export type ColumnTypes = Readonly<Record<string, string>>;

export const COLUMN_TYPES = rule<ColumnTypes>(
  "a type for some columns, such as { id: 'bigint', paid: 'boolean?' }",
  (value) =>
    (isPlainObject(value) || Array.isArray(value)) && Object.values(value).every((type) => typeof type === 'string'),
);

export function declaredColumn(
  member: Member,
  declared: string,
  marks: Omit<NumberStyle, 'among'> = { decimal: '.' },
): CellColumn {
  const typeName = declared.replace(/\?$/, '');
  const type = declaredType(typeName, String(member));
  return { member, type, typeName, nullable: typeName !== declared, style: { ...marks, among: 'declared' } };
}

export function isPlainText(type: DataType): boolean {
  return type.kind === 'string' && type.format === undefined;
}
