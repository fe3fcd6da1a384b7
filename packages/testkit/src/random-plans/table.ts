import type { Random } from './random.ts';

/**
 * What a column may hold, which decides what a step may do with it. An `int` is small, whole and never null.
 * A `number` is null, NaN or a multiple of 1/16, so that its sums are exact in any order. `text` may be null.
 */
export type ColumnType = 'int' | 'number' | 'text' | 'any';

export interface Column {
  readonly name: string;
  readonly type: ColumnType;
}

/** A `DataSet` of objects as source text, with what the API promises about it. */
export interface Table {
  readonly code: string;
  readonly columns: readonly Column[];
  /** It has no more rows than this. */
  readonly rows: number;
  /** Whether the order of its rows is specified. */
  readonly ordered: boolean;
  /** Whether no step has had the choice between equal values that can be told apart, such as `0` and `-0`. */
  readonly exact: boolean;
}

export interface Context {
  readonly random: Random;
  /** A field name that is not in use. */
  fresh(): string;
  /** Some table of the plan, maybe one that other steps read too. */
  other(): Table;
}

/** Builds on a table, or gives nothing if its columns do not suit. */
export type Step = (table: Table, context: Context) => Table | undefined;

export const quoted = (text: string): string => JSON.stringify(text).replace(/^"([\w -]*)"$/, "'$1'");
export const listOf = (columns: readonly Column[]): string => columns.map(({ name }) => quoted(name)).join(', ');
/** The column as a member of the variable `record`. */
export const member = (record: string, { name }: Column): string =>
  /^[a-z]\w*$/.test(name) ? `${record}.${name}` : `${record}[${quoted(name)}]`;
/** The column's name as it is written in an object literal. */
export const label = ({ name }: Column): string => (/^[a-z]\w*$/.test(name) ? name : `[${quoted(name)}]`);

export function columnsOf(table: Table, ...types: ColumnType[]): Column[] {
  return table.columns.filter(({ type }) => types.includes(type));
}

/** The table after one more call. */
export function after(table: Table, call: string, changes: Partial<Table> = {}): Table {
  return { ...table, code: table.code + call, ...changes };
}

export const SHUFFLED = { ordered: false, exact: false } as const;

/** The table in a specified order, for a step whose result depends on it. */
export function inOrder(table: Table): Table {
  return table.ordered ? table : after(table, `.sortBy([${listOf(table.columns)}])`, { ordered: true, exact: false });
}
