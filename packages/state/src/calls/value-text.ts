// Values as one line of JSON. Null, booleans, strings, finite numbers and plain objects stand for themselves. Every
// other value is an array that begins with a tag. This is part of the format `calls-v1`, and must not change.
import { isPlainObject, isVector, nanosOfDate, TYPES, typedDate, typeOfDate, VECTOR_CLASSES } from '@millrace/core';

/** A value that has no text. Its message says what the value is. */
export class Unstorable extends Error {}

const MOST_NESTING = 1000;

function dateTypeOf(date: Date): unknown[] {
  const type = typeOfDate(date);
  return type.kind === 'date' ? ['day'] : [type.unit, type.zoned];
}

function tagged(value: unknown, isKey: boolean, depth: number): unknown {
  const inner = (part: unknown) => tagged(part, isKey, depth + 1);
  if (value === null || typeof value === 'string' || typeof value === 'boolean') return value;
  if (value === undefined) {
    // Refuse an undefined result. Once remembered, it would fail every later run, even after the function was fixed.
    if (isKey || depth === 0) throw new Unstorable('undefined');
    return ['undefined'];
  }
  if (typeof value === 'number') {
    if (Object.is(value, -0)) return isKey ? 0 : ['number', '-0'];
    return Number.isFinite(value) ? value : ['number', String(value)];
  }
  if (typeof value === 'bigint') {
    return isKey && Number.isSafeInteger(Number(value)) ? Number(value) : ['bigint', String(value)];
  }
  if (typeof value !== 'object') throw new Unstorable(`a ${typeof value}`);
  if (depth > MOST_NESTING) throw new Unstorable(`nested more than ${MOST_NESTING} deep`);
  if (Array.isArray(value)) return ['array', ...Array.from(value, inner)];
  if (value instanceof Date)
    return ['date', inner(value.getTime()), nanosOfDate(value), ...(isKey ? [] : dateTypeOf(value))];
  if (value instanceof Uint8Array) return ['bytes', Buffer.from(value).toString('base64')];
  if (isVector(value)) {
    if (isKey) return tagged([...value], isKey, depth);
    const bytes = Buffer.from(value.buffer, value.byteOffset, value.byteLength);
    return ['vector', value[Symbol.toStringTag], bytes.toString('base64')];
  }
  if (value instanceof Set) return ['set', ...Array.from(value, inner)];
  if (value instanceof Map) return ['map', ...Array.from(value, (entry) => entry.map(inner))];
  if (!isPlainObject(value)) throw new Unstorable(`an instance of ${value.constructor?.name || 'a class'}`);
  const entries = Object.entries(value);
  if (isKey) entries.sort(([a], [b]) => (a < b ? -1 : 1));
  return Object.fromEntries(entries.map(([name, part]) => [name, inner(part)]));
}

function untagged(json: unknown): unknown {
  if (typeof json !== 'object' || json === null) return json;
  if (!Array.isArray(json))
    return Object.fromEntries(Object.entries(json).map(([name, part]) => [name, untagged(part)]));
  const [tag, ...parts] = json;
  switch (tag) {
    case 'number':
      return Number(parts[0]);
    case 'bigint':
      return BigInt(parts[0]);
    case 'array':
      return parts.map(untagged);
    case 'date':
      return typedDate(
        parts[2] === 'day' ? TYPES.date : { kind: 'timestamp', unit: parts[2], zoned: parts[3] },
        untagged(parts[0]) as number,
        parts[1],
      );
    case 'bytes':
      return new Uint8Array(Buffer.from(parts[0], 'base64'));
    case 'vector': {
      const Class = VECTOR_CLASSES.find(({ name }) => name === parts[0]) as new (bytes: ArrayBuffer) => unknown;
      return new Class(new Uint8Array(Buffer.from(parts[1], 'base64')).buffer);
    }
    case 'set':
      return new Set(parts.map(untagged));
    case 'map':
      return new Map(parts.map((entry) => entry.map(untagged)));
    default:
      return undefined;
  }
}

/** Equal keys have one text: `5` and `5n`, `0` and `-0`, and objects whose fields differ only in their order. */
export const keyText = (key: unknown): string => JSON.stringify(tagged(key, true, 0));
export const valueText = (value: unknown): string => JSON.stringify(tagged(value, false, 0));
export const parseValue = (text: string): unknown => untagged(JSON.parse(text));
