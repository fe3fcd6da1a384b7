// One schema for the groups of a partitioned table, whose files may have drifted apart.
import {
  commonType,
  type DataType,
  describeType,
  eitherType,
  isPlainObject,
  MillraceError,
  matchColumn,
  type Schema,
  suggestNames,
  TYPES,
} from '@millrace/core';
import { type PartitionField, withPartitionFields } from './fields.ts';
import type { Group } from './groups.ts';

export interface TableSchema {
  readonly schema: Schema | null;
  /** The error for a job that reads a column which some files lack, or on whose type they disagree. */
  readonly drift: ReadonlyMap<string, MillraceError>;
}

export const namesIn = (schema: Schema | null) => (schema?.shape.kind === 'object' ? schema.shape.fields : undefined);

const keysOf = (given: unknown) =>
  Array.isArray(given) ? given : isPlainObject(given) ? Object.keys(given) : undefined;

/** The names in the `columns` option, which picks among the partition fields too. */
export function chosenColumns({ columns }: { columns?: unknown }): readonly string[] | undefined {
  return keysOf(columns);
}

export function namedColumns({ columns, types }: { columns?: unknown; types?: unknown }): readonly string[] {
  return [...(keysOf(columns) ?? []), ...(keysOf(types) ?? [])];
}

function lacks(file: string, column: string, cure: string): MillraceError {
  return new MillraceError('UNKNOWN_FIELD', `${file} has no column '${column}'. ${cure}`, { file, column });
}

function disagrees(file: string, column: string, own: DataType, before: DataType): MillraceError {
  const problem = `The column '${column}' is ${describeType(own)} in ${file}, but ${describeType(before)} in the files before it.`;
  return new MillraceError('TYPE_MISMATCH', `${problem} Give it one type in \`types\`.`, { file, column });
}

/** Columns are matched by name, and their types widen. */
export function schemaOf(groups: readonly Group[], fields: readonly PartitionField[], options: object): TableSchema {
  const drift = new Map<string, MillraceError>();
  // An empty file has no schema.
  const filled = groups.filter(({ bound: { facts } }) => facts.schema || facts.rows !== 0);
  if (filled.length === 0 || filled.some(({ bound }) => !bound.facts.schema)) return { schema: null, drift };
  const columns = filled.map(({ bound: { facts } }) => {
    const own = (namesIn(facts.schema) ?? []).map((name, i) => [name, (facts.schema as Schema).types[i]] as const);
    return new Map<string, DataType>([...fields.map(({ name, type }) => [name, type] as const), ...own]);
  });
  const first = withPartitionFields(namesIn(filled[0].bound.facts.schema) ?? [], fields);
  const all = [...first, ...columns.flatMap((each) => [...each.keys()])];
  const unknown = namedColumns(options).find((name) => matchColumn(name, all) === undefined);
  if (unknown !== undefined) throw lacks(filled[0].path, unknown, suggestNames(unknown, [...new Set(all)], 'columns'));
  const names = [...new Set([...(chosenColumns(options) ?? []), ...all])];

  const types = names.map((name) => {
    // The values of a partition field may be of any types.
    const isField = fields.some((field) => field.name === name);
    let type: DataType = TYPES.null;
    for (const [i, { path }] of filled.entries()) {
      const own = columns[i].get(name);
      if (!own && !(options as { unionByName?: boolean }).unionByName && !drift.has(name))
        drift.set(name, lacks(path, name, 'Other files have it. To read it as null there, set `unionByName: true`.'));
      if (!own) continue;
      const common: DataType = (isField ? eitherType : commonType)(type, own);
      if (!isField && common.kind === 'any' && type.kind !== 'any' && own.kind !== 'any')
        drift.set(name, disagrees(path, name, own, type));
      type = common;
    }
    return type;
  });
  return { schema: { shape: { kind: 'object', fields: names }, types }, drift };
}
