import { float, int, setInt } from './inline/bytes';

// Whole numbers that lie close together need no hash table: the key itself says where to look.
//
//   table[key - least]   the key's number, or -1
//   table[range]         always -1: where every key outside the range looks
//   table[range + 1]     the number that null keys share, which no look-up reaches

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

/** Fills the table, replaces each key with its number, counting from 0 as they come, and returns how many there are. */
export function numberDenseKeys(keys: usize, count: i32, least: i32, range: i32, table: usize): i32 {
  memory.fill(table, 0xff, (<usize>(range + 2)) << 2);
  let size = 0;
  for (let i = 0; i < count; i++) {
    const place = int(keys, i) === NULL_KEY ? range + 1 : int(keys, i) - least;
    if (int(table, place) < 0) setInt(table, place, size++);
    setInt(keys, i, int(table, place));
  }
  return size;
}

/** Writes the number of each value's key, or -1. The loads have a loop to themselves, so that their misses overlap. */
export function findDenseKeys(values: usize, count: i32, least: i32, range: i32, table: usize, numbers: usize): void {
  for (let i = 0; i < count; i++) {
    const key = wholePart(float(values, i));
    setInt(numbers, i, <f64>key === float(values, i) ? <i32>min(<u32>(key - least), <u32>range) : range);
  }
  for (let i = 0; i < count; i++) setInt(numbers, i, int(table, int(numbers, i)));
}
