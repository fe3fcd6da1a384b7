import { ANY_ITEM, SECOND_RECORD } from '@millrace/compiler';
import { type DataType, type Expression, eitherType, TYPES, typeOfValue } from '@millrace/core';
import { type ColumnType, columnOf, type RowType } from './columns.ts';
import { isAlwaysNumber } from './result-types.ts';

/** What JavaScript makes of a type's values, other than null. An `integer` is a number, or past 2^53 a bigint. */
export type Kind = 'null' | 'number' | 'integer' | 'bigint' | 'text' | 'boolean' | 'date' | 'unknown';

export function kindSeen(type: DataType): Kind {
  switch (type.kind) {
    case 'null':
    case 'boolean':
    case 'date':
      return type.kind;
    case 'integer':
    case 'float':
    case 'decimal':
      if (type.kind === 'integer' && type.bigint) return 'bigint';
      return isAlwaysNumber(type) ? 'number' : 'integer';
    case 'timestamp':
      return 'date';
    case 'string':
      return type.format === 'json' ? 'unknown' : 'text';
    case 'time':
      return 'text';
    case 'bytes':
    case 'list':
    case 'struct':
    case 'map':
    case 'any':
      return 'unknown';
  }
}

const giving = (type: DataType, names: string) => names.split(' ').map((name) => [name, type] as const);

/** The methods that take any number or text as an argument without an error, and what they give. */
const METHODS: Partial<Record<Kind, ReadonlyMap<string, DataType>>> = {
  text: new Map([
    ...giving(TYPES.boolean, 'startsWith endsWith includes'),
    ...giving(TYPES.string, 'slice substring substr charAt trim trimStart trimEnd toLowerCase toUpperCase'),
    ...giving(TYPES.float64, 'indexOf lastIndexOf charCodeAt'),
  ]),
  date: new Map(
    ['FullYear', 'Month', 'Date', 'Day', 'Hours', 'Minutes', 'Seconds', 'Milliseconds']
      .flatMap((unit) => [`get${unit}`, `getUTC${unit}`])
      .concat('getTime', 'valueOf')
      .map((name) => [name, TYPES.float64]),
  ),
};

const BUILT_INS = new Map<string, DataType>([
  ...giving(TYPES.float64, 'Number parseInt parseFloat Date.parse Date.UTC'),
  ...giving(TYPES.boolean, 'isNaN isFinite Number.isNaN Number.isFinite Number.isInteger'),
  ['String', TYPES.string],
]);

export const COMPARISONS: readonly string[] = ['<', '<=', '>', '>=', '===', '!==', '==', '!='];
export const CONNECTIVES: readonly string[] = ['&&', '||', '??'];

export function isArithmetic(op: string): boolean {
  return !COMPARISONS.includes(op) && !CONNECTIVES.includes(op) && op !== 'in' && op !== 'instanceof';
}

/** The name of the record's field that an expression reads, if that is all that it does. */
export function fieldRead(part: Expression): string | undefined {
  return part.kind === 'member' && part.of.kind === 'parameter' && part.of.index === 0 ? String(part.name) : undefined;
}

/** The types of the parts of a function of `rows`. Any value may be null, but what may be undefined is `any`. */
export class ExpressionTypes {
  readonly rows: RowType;
  readonly #second: RowType | undefined;
  readonly #known = new Map<Expression, DataType>();

  /** A sketch may also read the records of a `second` input. */
  constructor(rows: RowType, second?: RowType) {
    this.rows = rows;
    this.#second = second;
  }

  /** The records that an expression stands for, if it is known to hold one. */
  rowsAt(part: Expression): RowType | undefined {
    if (part.kind !== 'parameter') return this.column(part)?.records;
    return part.index === 0 ? this.rows : part.index === SECOND_RECORD ? this.#second : undefined;
  }

  /** The column that an expression reads, if that is all that it does. */
  column(part: Expression): ColumnType | undefined {
    if (part.kind === 'parameter') return this.rowsAt(part)?.value;
    if (part.kind !== 'member' && part.kind !== 'element') return undefined;
    const name = String(part.kind === 'member' ? part.name : part.index);
    const isIndex = /^\d+$/.test(name);
    const holder = this.column(part.of);
    if (holder?.item) return isIndex || name === String(ANY_ITEM) ? holder.item : undefined;
    const rows = part.of.kind === 'parameter' ? this.rowsAt(part.of) : holder?.records;
    if (!rows || rows.value) return undefined;
    if (rows.shape?.kind === 'array' && isIndex) return columnOf(rows, Number(name));
    return part.kind === 'member' ? columnOf(rows, name) : undefined;
  }

  kind(part: Expression): Kind {
    return kindSeen(this.of(part));
  }

  of(part: Expression): DataType {
    const type = this.#known.get(part) ?? this.#infer(part);
    this.#known.set(part, type);
    return type;
  }

  #infer(part: Expression): DataType {
    switch (part.kind) {
      case 'constant':
        return part.value === undefined ? TYPES.any : typeOfValue(part.value);
      case 'parameter':
      case 'element':
        return this.column(part)?.type ?? TYPES.any;
      case 'captured':
        return part.type === 'date' ? TYPES.instant : TYPES.any;
      case 'member': {
        const column = this.column(part);
        if (column) return column.type;
        const holder = this.of(part.of);
        if (holder.kind === 'struct') return holder.fields.find(({ name }) => name === part.name)?.type ?? TYPES.any;
        return part.name === 'length' && (holder.kind === 'list' || kindSeen(holder) === 'text')
          ? TYPES.float64
          : TYPES.any;
      }
      case 'unary':
        if (part.op === '!' || part.op === 'typeof') return part.op === '!' ? TYPES.boolean : TYPES.string;
        return part.op === '+' || this.isPlain(part.of) ? TYPES.float64 : TYPES.any;
      case 'binary':
        if (CONNECTIVES.includes(part.op)) return this.#either(part.left, part.right);
        return isArithmetic(part.op) ? this.#computed(part.op, [part.left, part.right]) : TYPES.boolean;
      case 'conditional':
        return this.#either(part.yes, part.no);
      case 'template':
        return TYPES.string;
      case 'method':
        return METHODS[this.kind(part.of)]?.get(part.name) ?? TYPES.any;
      case 'call':
        if (part.callee.kind !== 'builtIn') return TYPES.any;
        return part.callee.name.startsWith('Math.') ? TYPES.float64 : (BUILT_INS.get(part.callee.name) ?? TYPES.any);
      case 'new':
        return part.callee.kind === 'builtIn' && part.callee.name === 'Date' ? TYPES.instant : TYPES.any;
      case 'after':
        return this.of(part.value);
      default:
        return TYPES.any;
    }
  }

  /** Whether a value converts to a number and to text without an error. */
  isPlain(part: Expression): boolean {
    return !['integer', 'bigint', 'unknown'].includes(this.kind(part));
  }

  #either(a: Expression, b: Expression): DataType {
    return this.kind(a) === 'number' && this.kind(b) === 'number' ? TYPES.float64 : eitherType(this.of(a), this.of(b));
  }

  #computed(op: string, operands: readonly Expression[]): DataType {
    const isNumeric = (part: Expression) => ['number', 'integer', 'boolean', 'null'].includes(this.kind(part));
    if (op === '+' && !operands.every(isNumeric)) {
      // Two nulls, or a null and a number, add up to a number.
      const isText = (part: Expression) => part.kind === 'constant' && typeof part.value === 'string';
      return operands.some(isText) ? TYPES.string : TYPES.any;
    }
    return operands.some((part) => this.isPlain(part)) ? TYPES.float64 : TYPES.any;
  }
}
