import { float, int, setInt } from './inline/bytes';

// Whole numbers that lie close together need no hash table. A key's number is how many smaller keys there are, which a
// bitmap tells, and that is small enough to stay in cache:
//
//   table[(key - least) / 32]   [ a bit for each of 32 keys u32 | how many keys come before them i32 ]
//
// The bit at `range` is never set, and every key outside the range looks there. Null keys share the last number.

const NULL_KEY = i32.MIN_VALUE;

/**
 * Writes numbers as 32-bit integers, or returns false if one is none. It widens `extent`, which holds the least and the
 * greatest so far. `nulls` may be 0.
 */
export function toWholeKeys(values: usize, nulls: usize, count: i32, out: usize, extent: usize): bool {
  let least = int(extent, 0);
  let greatest = int(extent, 1);
  for (let i = 0; i < count; i++) {
    let key = NULL_KEY;
    if (nulls === 0 || load<u8>(nulls + i) === 0) {
      key = wholePart(float(values, i));
      if (<f64>key !== float(values, i) || key === NULL_KEY) return false;
      least = min(least, key);
      greatest = max(greatest, key);
    }
    setInt(out, i, key);
  }
  setInt(extent, 0, least);
  setInt(extent, 1, greatest);
  return true;
}

/** Adding 1.5 × 2^52 leaves an integer in the low bits. For any other value the result is arbitrary. */
function wholePart(value: f64): i32 {
  return <i32>reinterpret<i64>(value + 6755399441055744.0);
}

function wordOf(table: usize, place: i32): usize {
  return table + ((<usize>(place >>> 5)) << 3);
}

/** The number of the key at a place, or -1. Shifts count modulo 32. */
function numberAt(table: usize, place: i32): i32 {
  const word = wordOf(table, place);
  const upToKey = load<i32>(word) << ~place;
  return (load<i32>(word, 4) + popcnt(upToKey) - 1) | (~upToKey >> 31);
}

/** Fills the table, which has `range / 32 + 1` words, replaces each key with its number, and returns how many there are. */
export function numberDenseKeys(keys: usize, count: i32, least: i32, range: i32, table: usize): i32 {
  const end = wordOf(table, range) + 8;
  memory.fill(table, 0, end - table);
  let nulls = 0;
  for (let i = 0; i < count; i++) {
    const place = int(keys, i) - least;
    if (int(keys, i) === NULL_KEY) nulls = 1;
    else store<i32>(wordOf(table, place), load<i32>(wordOf(table, place)) | (1 << place));
  }
  let size = 0;
  for (let word = table; word < end; word += 8) {
    store<i32>(word, size, 4);
    size += popcnt(load<i32>(word));
  }
  for (let i = 0; i < count; i++)
    setInt(keys, i, int(keys, i) === NULL_KEY ? size : numberAt(table, int(keys, i) - least));
  return size + nulls;
}

/** Writes the number of each value's key, or -1. */
export function findDenseKeys(values: usize, count: i32, least: i32, range: i32, table: usize, numbers: usize): void {
  for (let i = 0; i < count; i++) {
    const key = wholePart(float(values, i));
    setInt(numbers, i, <f64>key === float(values, i) ? <i32>min(<u32>(key - least), <u32>range) : range);
  }
  for (let i = 0; i < count; i++) setInt(numbers, i, numberAt(table, int(numbers, i)));
}
