import { kindOf, type Member, MISSING, NULL, setField, type Value } from '@millrace/core';
import type { ByteWriter } from './byte-writer.ts';
import { MOST_NESTING, Unstorable } from './unstorable.ts';
import { readWtf8, writeWtf8 } from './wtf8.ts';

/**
 * A value's first byte. From `string` on, a length follows (one byte, or 255 and four more) and then the body, so the
 * kernels can step over a value that they cannot read. An object's body is name, value, name, value, …
 */
export const TAG = {
  null: NULL,
  missing: MISSING,
  int32: 3,
  float64: 4,
  string: 5,
  boolean: 6,
  bigint: 7,
  date: 8,
  bytes: 9,
  array: 10,
  object: 11,
  map: 12,
  set: 13,
} as const;

const LONG = 255;

/** Writes a tag and room for a length, and returns where the body starts. */
function open(out: ByteWriter, tag: number, short: boolean): number {
  const at = out.claim(short ? 2 : 6);
  out.bytes[at] = tag;
  return out.length;
}

function close(out: ByteWriter, body: number, short: boolean): void {
  if (short) {
    out.bytes[body - 1] = out.length - body;
  } else {
    out.bytes[body - 5] = LONG;
    out.bytes.writeInt32LE(out.length - body, body - 4);
  }
}

function writeText(out: ByteWriter, tag: number, text: string): void {
  const short = text.length * 3 < LONG;
  const body = open(out, tag, short);
  writeWtf8(out, text);
  close(out, body, short);
}

function writeMembers(out: ByteWriter, tag: number, container: object, depth: number): void {
  if (depth > MOST_NESTING) throw Unstorable.tooDeep();
  const body = open(out, tag, false);
  let member: Member | undefined;
  try {
    if (tag === TAG.object) {
      for (member of Object.keys(container)) {
        writeText(out, TAG.string, member);
        writeValue(out, (container as Record<string, unknown>)[member], depth + 1);
      }
    } else {
      const items =
        tag === TAG.array
          ? (container as unknown[])
          : [...(container as Iterable<unknown>)].flat(tag === TAG.map ? 1 : 0);
      for (member = 0; member < items.length; member++) writeValue(out, items[member], depth + 1);
    }
  } catch (error) {
    throw Unstorable.within(error, member);
  }
  close(out, body, false);
}

/** Appends a value. `undefined` is stored as null, as a missing field is. Throws `Unstorable`. */
export function writeValue(out: ByteWriter, value: unknown, depth = 0): void {
  const kind = kindOf(value);
  if (kind === undefined) throw Unstorable.of(value);
  if (kind === 'null') {
    out.byte(TAG.null);
  } else if (typeof value === 'number') {
    const isInt = Object.is(value | 0, value);
    const at = out.claim(isInt ? 5 : 9);
    out.bytes[at] = isInt ? TAG.int32 : TAG.float64;
    if (isInt) out.bytes.writeInt32LE(value, at + 1);
    else out.bytes.writeDoubleLE(value, at + 1);
  } else if (kind === 'string' || kind === 'number') {
    writeText(out, kind === 'string' ? TAG.string : TAG.bigint, String(value));
  } else if (kind === 'boolean' || kind === 'date' || kind === 'bytes') {
    const body = open(out, TAG[kind], kind !== 'bytes');
    if (kind === 'boolean') out.byte(Number(value));
    else if (kind === 'bytes') out.append(value as Uint8Array);
    else {
      out.claim(8);
      out.bytes.writeDoubleLE(Number(value), body);
    }
    close(out, body, kind !== 'bytes');
  } else {
    writeMembers(out, TAG[kind], value as object, depth);
  }
}

/** Reads values, each of which is a new object. */
export class ValueReader {
  readonly #bytes: Buffer;
  #at = 0;

  constructor(bytes: Uint8Array) {
    this.#bytes = Buffer.isBuffer(bytes) ? bytes : Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length);
  }

  /** The value at an address, or `undefined` for a missing field. */
  read(at: number): Value | undefined {
    this.#at = at;
    return this.#bytes[at] === TAG.missing ? undefined : this.#next();
  }

  #next(): Value {
    const bytes = this.#bytes;
    const tag = bytes[this.#at++];
    if (tag === TAG.null) return null;
    const at = this.#at;
    if (tag < TAG.string) {
      this.#at += tag === TAG.int32 ? 4 : 8;
      return tag === TAG.int32 ? bytes.readInt32LE(at) : bytes.readDoubleLE(at);
    }
    const start = at + (bytes[at] < LONG ? 1 : 5);
    const end = start + (bytes[at] < LONG ? bytes[at] : bytes.readInt32LE(at + 1));
    this.#at = tag < TAG.array ? end : start;
    if (tag === TAG.string) return readWtf8(bytes, start, end);
    if (tag === TAG.boolean) return bytes[start] === 1;
    if (tag === TAG.bigint) return BigInt(bytes.toString('latin1', start, end));
    if (tag === TAG.date) return new Date(bytes.readDoubleLE(start));
    if (tag === TAG.bytes) return new Uint8Array(bytes.subarray(start, end));
    if (tag === TAG.object) {
      const object: Record<string, Value> = {};
      while (this.#at < end) setField(object, this.#next() as string, this.#next());
      return object;
    }
    if (tag === TAG.map) {
      const map = new Map<Value, Value>();
      while (this.#at < end) map.set(this.#next(), this.#next());
      return map;
    }
    const items: Value[] = [];
    while (this.#at < end) items.push(this.#next());
    return tag === TAG.set ? new Set(items) : items;
  }
}
