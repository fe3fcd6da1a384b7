import { float, int, setInt } from './inline/bytes';
import { pickFour } from './inline/picks';

// Whole numbers that lie close together need no hash table. A key's number is how many smaller keys there are, which a
// bitmap tells, and that is small enough to stay in cache:
//
//   table[(key - least) / 32]   [ a bit for each of 32 keys u32 | how many keys come before them i32 ]
//
// The bit at `range` is never set, and every key outside the range looks there. Null keys share the last number.

const NULL_KEY = i32.MIN_VALUE;
/** Adding 1.5 × 2^52 leaves an integer in the low bits. */
const TO_LOW_BITS: f64 = 6755399441055744.0;

/**
 * Writes numbers as 32-bit integers, or returns false if one is none. It widens `extent`, which holds the least and the
 * greatest so far. `nulls` may be 0.
 */
export function toWholeKeys(values: usize, nulls: usize, count: i32, out: usize, extent: usize): bool {
  let least = int(extent, 0);
  let greatest = int(extent, 1);
  let i = 0;
  if (nulls === 0) {
    const shift = f64x2.splat(TO_LOW_BITS);
    let lows = i32x4.splat(least);
    let highs = i32x4.splat(greatest);
    let wrong = i32x4.splat(0);
    for (; i + 4 <= count; i += 4) {
      const first = v128.load(values + ((<usize>i) << 3));
      const second = v128.load(values + ((<usize>i) << 3), 16);
      const keys = i32x4.shuffle(f64x2.add(first, shift), f64x2.add(second, shift), 0, 2, 4, 6);
      wrong = v128.or(wrong, f64x2.ne(f64x2.convert_low_i32x4_s(keys), first));
      wrong = v128.or(wrong, f64x2.ne(f64x2.convert_low_i32x4_s(i32x4.shuffle(keys, keys, 2, 3, 2, 3)), second));
      lows = i32x4.min_s(lows, keys);
      highs = i32x4.max_s(highs, keys);
      v128.store(out + ((<usize>i) << 2), keys);
    }
    lows = i32x4.min_s(lows, i32x4.shuffle(lows, lows, 2, 3, 0, 1));
    highs = i32x4.max_s(highs, i32x4.shuffle(highs, highs, 2, 3, 0, 1));
    least = min(i32x4.extract_lane(lows, 0), i32x4.extract_lane(lows, 1));
    greatest = max(i32x4.extract_lane(highs, 0), i32x4.extract_lane(highs, 1));
    if (v128.any_true(wrong) || least === NULL_KEY) return false;
  }
  for (; i < count; i++) {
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

/** For a value that is no 32-bit integer, the result is arbitrary. */
function wholePart(value: f64): i32 {
  return <i32>reinterpret<i64>(value + TO_LOW_BITS);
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

// A fold cannot know its keys beforehand, so it has a word for each that may come:
//
//   index[0]                 [ the null key's group + 1 ]      0 while it has none
//   index[1 + key - least]   [ the key's group + 1 ]

function placeOfGroup(key: i32, least: i32): i32 {
  return select<i32>(0, 1 + key - least, key === NULL_KEY);
}

/**
 * Writes the number of each key's group. A new key gets the next after `size`, is noted in `groupKeys`, and has its row
 * listed in `newRows`. It returns how many those are. The first two loops have no branch, so their cache misses overlap.
 */
export function addDenseGroups(
  keys: usize,
  count: i32,
  least: i32,
  index: usize,
  groupKeys: usize,
  size: i32,
  numbers: usize,
  newRows: usize,
): i32 {
  for (let i = 0; i < count; i++) setInt(numbers, i, int(index, placeOfGroup(int(keys, i), least)) - 1);
  let unknown = 0;
  for (let i = 0; i < count; i += 4)
    unknown = pickFour(newRows, unknown, i, i32x4.bitmask(v128.load(numbers + ((<usize>i) << 2))));
  let added = 0;
  for (let at = 0; at < unknown && int(newRows, at) < count; at++) {
    const row = int(newRows, at);
    const place = placeOfGroup(int(keys, row), least);
    if (int(index, place) === 0) {
      setInt(groupKeys, size + added, int(keys, row));
      setInt(newRows, added++, row);
      setInt(index, place, size + added);
    }
    setInt(numbers, row, int(index, place) - 1);
  }
  return added;
}
