// What the values of a column are made of, found from its type or by looking at every one of them.
import { aggregator, type DataSet, type DataType, type Row, type RunOptions } from '@millrace/engine';
import { describeType } from '@millrace/engine/internal';
import type { Path } from '../files/nesting.ts';

/** A nested object with more fields than this is taken for a map, whose keys are data. */
const MOST_NESTED_FIELDS = 1000;

export interface Structure {
  /** How many values there were, nulls included. */
  values: number;
  /** How many of them were objects. A field with fewer values than that is optional. */
  objects: number;
  /** What the others were, by TypeScript's names. */
  kinds: string[];
  /** Null for a map. */
  fields: Map<string, Structure> | null;
  items: Structure | null;
  /** The type that a file declares. */
  declared?: string;
  /** Some may be decimals with more digits than a number holds. */
  mayBeLong: boolean;
}

const empty = (): Structure => ({ values: 0, objects: 0, kinds: [], fields: new Map(), items: null, mayBeLong: false });

function kindOf(value: unknown): string {
  if (value === null || value === undefined) return 'null';
  if (typeof value !== 'object') return typeof value;
  if (value instanceof Date) return 'Date';
  return value instanceof Uint8Array ? 'Uint8Array' : value instanceof Map ? 'Map<unknown, unknown>' : 'unknown';
}

/** Spelt so that the engine can read it. It refuses to hand a record with a long decimal to code that it cannot. */
function isObject(value: unknown): value is Row {
  return kindOf(value) === 'unknown' && Object.getPrototypeOf(value) === Object.prototype;
}

/** Whether it has at most 9 digits before the point, and 6 after it, or is an exact integer. */
const isShort = (value: number) =>
  Number.isSafeInteger(value) || (Math.abs(value) < 1e9 && Math.round(value * 1e6) / 1e6 === value);

function fieldIn(fields: Map<string, Structure>, name: string): Structure {
  if (!fields.has(name)) fields.set(name, empty());
  return fields.get(name) as Structure;
}

function add(structure: Structure, value: unknown, mostFields: number): Structure {
  structure.values++;
  if (Array.isArray(value)) {
    structure.items ??= empty();
    for (const item of value) add(structure.items, item, MOST_NESTED_FIELDS);
  } else if (isObject(value)) {
    structure.objects++;
    const { fields } = structure;
    if (fields) for (const name of Object.keys(value)) add(fieldIn(fields, name), value[name], MOST_NESTED_FIELDS);
    if (fields && fields.size > mostFields) structure.fields = null;
  } else {
    const kind = kindOf(value);
    if (!structure.kinds.includes(kind)) structure.kinds.push(kind);
    // The + shows the engine that no record is handed on.
    if (typeof value === 'number' && !isShort(+value)) structure.mayBeLong = true;
  }
  return structure;
}

function merge(a: Structure, b: Structure, mostFields: number): Structure {
  a.values += b.values;
  a.objects += b.objects;
  a.mayBeLong ||= b.mayBeLong;
  a.kinds = [...new Set([...a.kinds, ...b.kinds])];
  if (b.items) a.items = merge(a.items ?? empty(), b.items, MOST_NESTED_FIELDS);
  if (a.fields) for (const [name, field] of b.fields ?? []) merge(fieldIn(a.fields, name), field, MOST_NESTED_FIELDS);
  if (!b.fields || (a.fields?.size ?? 0) > mostFields) a.fields = null;
  return a;
}

/** Runs a job that looks at every row. */
export async function findStructure(rows: DataSet<Row>, options: RunOptions): Promise<Structure> {
  const structure = aggregator<Row, Structure>({
    init: empty,
    add: (state, row) => add(state, row, Infinity),
    merge: (a, b) => merge(a, b, Infinity),
  });
  const [found] = await rows.aggregate({ structure }).collect(options);
  return found.structure;
}

/** What a function sees of a type that has no parts. */
function kindsOfType(type: DataType): string[] {
  switch (type.kind) {
    case 'integer':
      return type.bigint ? ['bigint'] : type.bits < 64 ? ['number'] : ['number', 'bigint'];
    case 'decimal':
      return type.scale === 0 && type.precision > 15 ? ['number', 'bigint'] : ['number'];
    case 'float':
      return ['number'];
    case 'date':
    case 'timestamp':
      return ['Date'];
    case 'time':
    case 'string':
      return ['string'];
    case 'boolean':
      return ['boolean'];
    case 'bytes':
      return ['Uint8Array'];
    case 'map':
      return ['Map<unknown, unknown>'];
    case 'any':
      return ['unknown'];
    case 'null':
    case 'list':
    case 'struct':
      return [];
  }
}

/** Any value of a declared type may be null. */
export function structureOf(type: DataType): Structure {
  const fields = type.kind === 'struct' ? type.fields : [];
  return {
    values: 1,
    objects: type.kind === 'struct' ? 1 : 0,
    kinds: [...kindsOfType(type), 'null'],
    fields: new Map(fields.map(({ name, type: own }) => [name, structureOf(own)])),
    items: type.kind === 'list' ? structureOf(type.item) : null,
    declared: describeType(type),
    mayBeLong: type.kind === 'decimal' && type.scale > 0 && type.precision > 15,
  };
}

export interface Leaf {
  readonly path: Path;
  readonly structure: Structure;
  /** Whether some row lacks it, or lacks an object around it. */
  readonly optional: boolean;
}

/** The fields of rows and of their nested objects. One that is always an object or null stands for its own fields. */
export function leavesIn(parent: Structure, path: Path = [], optional = false): Leaf[] {
  return [...(parent.fields ?? [])].flatMap(([name, structure]) => {
    const leaf = { path: [...path, name], structure, optional: optional || structure.values < parent.objects };
    const inner = leavesIn(structure, leaf.path, leaf.optional || structure.objects < structure.values);
    const isOnlyObject = inner.length > 0 && !structure.items && structure.kinds.every((kind) => kind === 'null');
    return isOnlyObject ? inner : [leaf, ...inner];
  });
}
