// An entry is a file that may begin with a map task's blocks, which have checksums of their own:
//
//   [ blocks ][ their index ][ the value, in V8's format ][ where the index starts ][ where the value starts ][ check ]
//
// Both positions are f64. The check is the hash of the entry's key and of everything from the index on.
import { closeSync, fstatSync, openSync, writeFileSync } from 'node:fs';
import { deserialize, serialize } from 'node:v8';
import { readWhole } from '@millrace/codec';
import { hashOf } from '../digest.ts';

const POSITIONS = 16;
const CHECK = 32;

function readRange(fd: number, from: number, to: number): Buffer {
  const bytes = Buffer.allocUnsafe(to - from);
  if (!readWhole(fd, bytes, 0, bytes.length, from)) throw new RangeError('The entry was cut short.');
  return bytes;
}

/** Makes an entry of the file at `path`, which need not exist. Returns its size. */
export function sealEntry(path: string, key: string, value: unknown, indexAt = 0): number {
  const fd = openSync(path, 'a+', 0o600);
  try {
    const valueAt = fstatSync(fd).size;
    const tail = Buffer.concat([serialize(value), Buffer.alloc(POSITIONS)]);
    tail.writeDoubleLE(indexAt, tail.length - POSITIONS);
    tail.writeDoubleLE(valueAt, tail.length - POSITIONS / 2);
    const check = hashOf(key, readRange(fd, indexAt, valueAt), tail);
    writeFileSync(fd, Buffer.concat([tail, Buffer.from(check, 'latin1')]));
    return valueAt + tail.length + CHECK;
  } finally {
    closeSync(fd);
  }
}

/** Gives nothing if the file is missing, damaged, or another key's. */
export function readEntry<T>(path: string, key: string): T | undefined {
  let fd: number | undefined;
  try {
    fd = openSync(path, 'r');
    const checkAt = fstatSync(fd).size - CHECK;
    const end = readRange(fd, checkAt - POSITIONS, checkAt + CHECK);
    const [indexAt, valueAt] = [end.readDoubleLE(0), end.readDoubleLE(POSITIONS / 2)];
    if (!(indexAt >= 0 && indexAt <= valueAt && valueAt < checkAt)) return undefined;
    const checked = readRange(fd, indexAt, checkAt);
    if (hashOf(key, checked) !== end.toString('latin1', POSITIONS)) return undefined;
    return deserialize(checked.subarray(valueAt - indexAt, -POSITIONS));
  } catch {
    return undefined;
  } finally {
    if (fd !== undefined) closeSync(fd);
  }
}
