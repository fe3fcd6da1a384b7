import { canonicalMembers, kindOf } from '@millrace/core';
import { ByteWriter } from './byte-writer.ts';
import { MOST_NESTING, Unstorable } from './unstorable.ts';
import { writeWtf8 } from './wtf8.ts';

/**
 * The one canonical form of a key: bytes that sort as `compareValues` does. Each part is a tag and then
 *
 *   number   8 bytes of an order-preserving float; from 2^53 up, also what a bigint has beyond that float
 *   date     the same 8 bytes
 *   string   its WTF-8 with 1 added to each byte, then 0
 *   bytes    each byte, with 255 after a 0; then 0 0
 *   others   their members' keys, then 0
 *
 * A descending part has every bit flipped, unless it is null. Keys are only ever compared, never read back.
 */
export const KEY_TAG = {
  end: 0,
  boolean: 0x10,
  number: 0x20,
  date: 0x30,
  string: 0x40,
  bytes: 0x50,
  array: 0x60,
  object: 0x70,
  map: 0x80,
  set: 0x90,
  null: 0xfe,
} as const;

function flip(out: ByteWriter, from: number): void {
  for (let at = from; at < out.length; at++) out.bytes[at] ^= 0xff;
}

function writeFloat(out: ByteWriter, value: number): void {
  const at = out.claim(8);
  if (Number.isNaN(value)) out.bytes.writeBigUInt64BE(0x7ff8n << 48n, at);
  else out.bytes.writeDoubleBE(value + 0, at);
  if (value < 0) flip(out, at);
  else out.bytes[at] ^= 0x80;
}

/** The greatest float that is not above `value`. */
function floatBelow(value: bigint): number {
  const nearest = new Float64Array([Number(value)]);
  if (nearest[0] > value) new BigInt64Array(nearest.buffer)[0] += value < 0 ? 1n : -1n;
  return nearest[0];
}

function writeNumber(out: ByteWriter, value: number | bigint): void {
  const float =
    typeof value === 'number' || (value < 2 ** 53 && value > -(2 ** 53)) ? Number(value) : floatBelow(value);
  writeFloat(out, float);
  if (!(Math.abs(float) >= 2 ** 53)) return;
  out.byte(float < value ? 1 : 0);
  if (!(float < value)) return;
  // Below the least float there is none to count up from, so the magnitude counts down.
  const countsDown = float === -Infinity;
  const digits = (countsDown ? -BigInt(value) : BigInt(value) - BigInt(float)).toString(16);
  const at = out.claim(4);
  out.bytes.writeUInt32BE(digits.length, at);
  writeWtf8(out, digits);
  if (countsDown) flip(out, at);
}

/** Appends one ascending part of a key. Throws `Unstorable`. */
export function writeKeyPart(out: ByteWriter, value: unknown, depth = 0): void {
  const kind = kindOf(value);
  if (kind === undefined) throw Unstorable.of(value);
  if (depth > MOST_NESTING + 1) throw Unstorable.tooDeep();
  out.byte(KEY_TAG[kind] + (value === true ? 1 : 0));
  if (kind === 'null' || kind === 'boolean') return;
  if (kind === 'number') {
    writeNumber(out, value as number | bigint);
  } else if (kind === 'date') {
    writeFloat(out, Number(value));
  } else if (kind === 'string') {
    const from = out.length;
    writeWtf8(out, value as string);
    for (let at = from; at < out.length; at++) out.bytes[at]++;
    out.byte(KEY_TAG.end);
  } else if (kind === 'bytes') {
    for (const byte of value as Uint8Array) {
      out.byte(byte);
      if (byte === 0) out.byte(0xff);
    }
    out.byte(0);
    out.byte(KEY_TAG.end);
  } else {
    const members = kind === 'array' ? (value as unknown[]) : canonicalMembers(value as object);
    for (const member of members) writeKeyPart(out, member, depth + 1);
    out.byte(KEY_TAG.end);
  }
}

/** The bytes of a key with these parts. `KeyEncoder` gives the same for a batch at a time. */
export function keyBytes(parts: readonly unknown[], descending: readonly boolean[] = []): Uint8Array {
  const out = new ByteWriter();
  parts.forEach((part, i) => {
    const from = out.length;
    try {
      writeKeyPart(out, part);
    } catch (error) {
      throw Unstorable.from(error, 'A key');
    }
    if (descending[i] && kindOf(part) !== 'null') flip(out, from);
  });
  return out.view();
}
