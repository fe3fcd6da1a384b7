import {
  ANY_SCHEMA,
  type DataType,
  eitherType,
  fieldOf,
  isPlainObject,
  type Member,
  membersOf,
  type Schema,
  type Shape,
  type SourceEstimates,
  type SourceFacts,
  TYPES,
  typeOfValue,
  WHOLE_RECORD,
} from '@millrace/core';

export interface ColumnType {
  readonly type: DataType;
  /** The column of a source that its values come from, unchanged. */
  readonly origin?: { readonly source: SourceFacts; readonly member: Member };
  /** Whether it may be null where its origin is not, as after an outer join. */
  readonly hasGaps?: boolean;
  /** The columns of different types whose values it holds, as after a union. */
  readonly mixes?: readonly ColumnType[];
  /** The other columns of its type whose values it holds, as after a union. */
  readonly peers?: readonly ColumnType[];
  /** Only of likely types: a function has copied it, and may have put null or a number in place of some values. */
  readonly isCopy?: boolean;
  /** Only of likely types: that function has looked at it, and so may have left out any of its origin's values. */
  readonly isScreened?: boolean;
  /** Only of likely types: its values lie at this path inside those of its origin. */
  readonly path?: readonly Member[];
  /** Only of likely types: its values are records like these. */
  readonly records?: RowType;
  /** Only of likely types: its values are lists of these. */
  readonly item?: ColumnType;
}

/** What is known about the records of a set. */
export interface RowType {
  /** The shape that every record has. */
  readonly shape: Shape | null;
  readonly columns: ReadonlyMap<Member, ColumnType>;
  /** The records themselves, if they have no members. */
  readonly value?: ColumnType;
  /** Whether no record has a member that is not among the columns. */
  readonly closed: boolean;
  /** Members that are not among the columns come from this source, which has no schema. */
  readonly source?: SourceFacts;
  /** Only of likely types: those members come from these sources too, as after a union. */
  readonly peers?: readonly SourceFacts[] | undefined;
}

export const UNKNOWN_COLUMN: ColumnType = { type: TYPES.any };
export const UNKNOWN_ROWS: RowType = { shape: null, columns: new Map(), closed: false };

/** The figures that estimates use. Anything that a result or an error depends on must use the source itself. */
export const assumed = (source: SourceFacts): SourceEstimates => source.assumed ?? source;

export function fieldsOf({ shape }: RowType): readonly string[] | null {
  return shape?.kind === 'object' ? shape.fields : null;
}

export function rowsOfShape(shape: Shape | null, column: (member: Member, at: number) => ColumnType): RowType {
  if (shape === null || shape.kind === 'value') return UNKNOWN_ROWS;
  return { shape, columns: new Map(membersOf(shape).map((member, at) => [member, column(member, at)])), closed: true };
}

export function rowsOfSource(source: SourceFacts): RowType {
  const { schema } = source;
  if (schema === null || (schema.shape.kind === 'value' && schema.types[0].kind === 'any')) {
    return { ...UNKNOWN_ROWS, source };
  }
  if (schema.shape.kind === 'value')
    return { shape: schema.shape, columns: new Map(), closed: true, value: { type: schema.types[0] } };
  return rowsOfShape(schema.shape, (member, at) => ({ type: schema.types[at], origin: { source, member } }));
}

export function schemaOf({ shape, columns, value }: RowType): Schema {
  if (shape === null) return ANY_SCHEMA;
  if (shape.kind === 'value') return { shape, types: [value?.type ?? TYPES.any] };
  return { shape, types: membersOf(shape).map((member) => columns.get(member)?.type ?? TYPES.any) };
}

export function columnOf(rows: RowType, member: Member | undefined): ColumnType {
  if (member === undefined) return UNKNOWN_COLUMN;
  const { columns, source, peers = [] } = learnFromSample(rows);
  const known = columns.get(member);
  if (known || !source) return known ?? UNKNOWN_COLUMN;
  return withPeers([source, ...peers].map((each) => ({ type: TYPES.any, origin: { source: each, member } })));
}

const MOST_PEERS = 100;

/** The first of these columns, with the values of the others too. Only text can differ in how it is written. */
export function withPeers([first, ...others]: readonly ColumnType[]): ColumnType {
  if (others.length === 0 || (first.type.kind !== 'string' && first.type.kind !== 'any')) return first;
  const peers = [...(first.peers ?? []), ...andPeers(others)].filter(({ origin }) => origin?.source.isText);
  return { ...first, peers: peers.slice(0, MOST_PEERS) };
}

export const andPeers = (columns: readonly ColumnType[]): ColumnType[] =>
  columns.flatMap((column) => [column, ...(column.peers ?? [])]);

/** A column's values in its source's sample. */
export function cellsOf({ origin, path = [] }: ColumnType): unknown[] {
  if (!origin) return [];
  const members = origin.member === WHOLE_RECORD ? path : [origin.member, ...path];
  return origin.source.sample().map((record) => members.reduce(fieldOf, record));
}

/** A type that was inferred from nothing but empty cells proves nothing. */
export function hasValues(column: ColumnType): boolean {
  const { origin } = column;
  if (!origin || origin.source.guesses?.spelled.has(origin.member)) return true;
  return cellsOf(column).some((cell) => cell !== null);
}

/** Whether a column's type was inferred from a CSV file's cells, and not declared by the job or the file. */
export function isGuessed({ origin }: ColumnType): boolean {
  return origin?.source.guesses?.members.includes(origin.member) ?? false;
}

const learned = new WeakMap<RowType, RowType>();

/** Where a source has no schema but its sample is all of it, the sample tells which members exist. */
export function learnFromSample(rows: RowType): RowType {
  const { source } = rows;
  if (!source?.sampleIsAll) return rows;
  const known = learned.get(rows) ?? rowsOfSample(source);
  learned.set(rows, known);
  return known;
}

function rowsOfSample(source: SourceFacts): RowType {
  const types = new Map<Member, DataType>();
  const records = source.sample();
  for (const record of records) {
    const members = Array.isArray(record) ? record.entries() : isPlainObject(record) ? Object.entries(record) : [];
    for (const [member, value] of members) {
      types.set(member, eitherType(types.get(member) ?? TYPES.null, typeOfValue(value)));
    }
  }
  const columns = new Map<Member, ColumnType>();
  for (const [member, type] of types) columns.set(member, { type, origin: { source, member } });
  return { shape: null, columns, closed: records.length > 0 };
}
