import { choicesOf, type DataType, type Expression, eitherType, resultOf, TYPES, VALUE_SHAPE } from '@millrace/core';
import {
  type ColumnType,
  fieldsOf,
  hasValues,
  isGuessed,
  type RowType,
  rowsOfShape,
  UNKNOWN_COLUMN,
} from './columns.ts';
import { ExpressionTypes, kindSeen } from './expression-types.ts';

/** Whether a column keeps its type with this constant among its values, as in `r.price ?? 0`. */
function takes(type: DataType, part: Expression): boolean {
  if (part.kind !== 'constant') return false;
  if (part.value === null) return true;
  const isNumber = type.kind === 'decimal' || type.kind === 'float' || (type.kind === 'integer' && !type.bigint);
  return isNumber && (Object.is(part.value, 0) || (part.value === 1 && type.kind !== 'decimal'));
}

function typeOfChoice(types: ExpressionTypes, part: Expression): DataType {
  const column = types.column(part);
  // A captured date may be a day or a timestamp, and a column of empty cells may turn out to be anything.
  const isOpen = part.kind === 'captured' || (column && isGuessed(column) && !hasValues(column));
  return isOpen ? TYPES.any : types.of(part);
}

/** The column that an expression's values make. What it only copies keeps its type, whatever a function sees of it. */
export function computedColumn(types: ExpressionTypes, expression: Expression): ColumnType {
  const copied = types.column(resultOf(expression));
  if (copied) return copied;
  const choices = choicesOf(expression);
  const typeOf = (parts: readonly Expression[]) =>
    parts.map((part) => typeOfChoice(types, part)).reduce(eitherType, TYPES.null);
  const varying = typeOf(choices.filter(({ kind }) => kind !== 'constant'));
  const type = typeOf(choices.filter((part) => !takes(varying, part)));
  return type.kind === 'any' || type.kind === 'null' ? UNKNOWN_COLUMN : { type };
}

/** The results of a `map`, with what its expression adds to what is `known` of them. */
export function computedRows(
  expression: Expression,
  input: RowType,
  known: RowType,
  columnFor: typeof computedColumn,
): RowType {
  const types = new ExpressionTypes(input);
  const result = resultOf(expression);
  if (result.kind !== 'object') {
    const value = columnFor(types, result);
    if (kindSeen(value.type) !== 'unknown') return { shape: VALUE_SHAPE, columns: new Map(), closed: true, value };
    return known;
  }
  // Build a real object, so that JavaScript decides the order of fields and which duplicate wins.
  const columns: Record<string, ColumnType> = Object.create(null);
  for (const { name, value } of result.entries) {
    const spread = value.kind === 'rest' ? value.of : value;
    if (name !== undefined) {
      const forwarded = known.columns.get(name) ?? UNKNOWN_COLUMN;
      columns[name] = forwarded === UNKNOWN_COLUMN ? columnFor(types, value) : forwarded;
    } else if (spread.kind !== 'parameter' || !fieldsOf(input)) return known;
    else {
      for (const [field, column] of input.columns)
        if (value.kind !== 'rest' || !value.without.includes(String(field))) columns[field] = column;
    }
  }
  return rowsOfShape({ kind: 'object', fields: Object.keys(columns) }, (field) => columns[field]);
}
