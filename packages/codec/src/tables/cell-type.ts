import { jsonText, kindOf, setField } from '@millrace/core';

/** What a column of a typed file holds. Any value may be null. `json` is any value at all, as JSON text. */
export type CellType =
  | { readonly kind: 'null' | 'boolean' | 'number' | 'bigint' | 'string' | 'date' | 'bytes' | 'json' }
  | { readonly kind: 'list'; readonly item: CellType }
  | { readonly kind: 'map'; readonly key: CellType; readonly value: CellType }
  | { readonly kind: 'struct'; readonly fields: ReadonlyMap<string, CellType> };

export const NULL_TYPE: CellType = { kind: 'null' };
const JSON_TYPE: CellType = { kind: 'json' };
/** An object with more fields than this, over all rows, is a dictionary whose keys are data. */
const WIDEST_STRUCT = 256;

type Kind = CellType['kind'];
const CONTAINERS: Partial<Record<string, Kind>> = { array: 'list', set: 'list', object: 'struct' };

function kindOfCell(value: unknown): Kind {
  if (typeof value === 'bigint') return 'bigint';
  const kind = kindOf(value) ?? 'null';
  return CONTAINERS[kind] ?? (kind as Kind);
}

const isNested = (kind: Kind) => kind === 'list' || kind === 'map' || kind === 'struct';

/** Says what does not fit, and where in the value. */
export class Misfit extends Error {
  path = '';
}

const describe = (kind: Kind) => ({ list: 'array', struct: 'object' })[kind as string] ?? kind;

function misfit(value: unknown, type: CellType): Misfit {
  return new Misfit(`has a value of type ${describe(kindOfCell(value))} after values of type ${describe(type.kind)}`);
}

/** The narrowest type of all these values. Where what is inside them has no one type, it is `json`. Throws `Misfit`. */
export function typeOfCells(cells: Iterable<unknown>, inside = false): CellType {
  let kind: Kind = 'null';
  for (const cell of cells) {
    const own = kindOfCell(cell);
    if (own === kind || own === 'null' || (own === 'number' && kind === 'bigint')) continue;
    if (kind === 'null' || (own === 'bigint' && kind === 'number')) kind = own;
    else if (inside) return JSON_TYPE;
    else throw misfit(cell, { kind } as CellType);
  }
  if (!isNested(kind)) return (kind === 'null' && inside ? { kind: 'string' } : { kind }) as CellType;
  const present = [...cells].filter((cell) => cell !== null && cell !== undefined);
  const typeOf = (members: (cell: never) => unknown[]) => typeOfCells((present as never[]).flatMap(members), true);
  if (kind === 'list') return { kind, item: typeOf((list: Iterable<unknown>) => [...list]) };
  if (kind === 'map') {
    const key = typeOf((map: Map<unknown, unknown>) => [...map.keys()]);
    return { kind, key, value: typeOf((map: Map<unknown, unknown>) => [...map.values()]) };
  }
  const members = new Map<string, unknown[]>();
  for (const object of present) {
    for (const [name, member] of Object.entries(object as object)) {
      if (!members.get(name)?.push(member)) members.set(name, [member]);
    }
    if (members.size > WIDEST_STRUCT) return JSON_TYPE;
  }
  if (members.size === 0) return JSON_TYPE;
  return { kind: 'struct', fields: new Map([...members].map(([name, values]) => [name, typeOfCells(values, true)])) };
}

const LONE_SURROGATE = /\p{Surrogate}/u;

function asInt64(value: number | bigint): bigint {
  if (typeof value === 'number' && !Number.isInteger(value)) throw new Misfit(`has ${value} among 64-bit integers`);
  if (BigInt.asIntN(64, BigInt(value)) !== BigInt(value)) throw new Misfit(`has ${value}, which 64 bits cannot hold`);
  return BigInt(value);
}

function asStruct(object: Record<string, unknown>, fields: ReadonlyMap<string, CellType>): object {
  const struct: Record<string, unknown> = {};
  let name = '';
  try {
    for (name of Object.keys(object)) {
      if (!fields.has(name) && object[name] !== null) throw new Misfit('first shows after its column was settled');
    }
    for (const field of fields) {
      name = field[0];
      setField(struct, name, Object.hasOwn(object, name) ? asCell(object[name], field[1]) : null);
    }
  } catch (error) {
    if (error instanceof Misfit) error.path = `.${name}${error.path}`;
    throw error;
  }
  return struct;
}

/** A value in the form that its type says, with nothing lost. Throws `Misfit`. */
export function asCell(value: unknown, type: CellType): unknown {
  if (value === null || value === undefined) return null;
  if (type.kind === 'json') return jsonText(value);
  const kind = kindOfCell(value);
  if (type.kind === 'bigint' && (kind === 'number' || kind === 'bigint')) return asInt64(value as number | bigint);
  if (type.kind === 'number' && kind === 'bigint' && Number.isSafeInteger(Number(value))) return Number(value);
  if (kind !== type.kind) throw misfit(value, type);
  switch (type.kind) {
    case 'string':
      if (LONE_SURROGATE.test(value as string)) throw new Misfit('has half a surrogate pair, which UTF-8 cannot hold');
      return value;
    case 'date':
      if (Number.isNaN(Number(value))) throw new Misfit('has an invalid date');
      return value;
    case 'list':
      return Array.from(value as Iterable<unknown>, (item) => asCell(item, type.item));
    case 'map': {
      const map = value as Map<unknown, unknown>;
      if (map.has(null)) throw new Misfit('has a map with a null key');
      return new Map(Array.from(map, ([key, item]) => [asCell(key, type.key), asCell(item, type.value)]));
    }
    case 'struct':
      return asStruct(value as Record<string, unknown>, type.fields);
    default:
      return value;
  }
}
