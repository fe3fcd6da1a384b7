import { compareBytes, int, setInt } from './inline/bytes';
import { findFirstPlaces, takePlace } from './inline/counting-sort';

// Every join comes down to `numbers`: for each probe row, the number of its key on the build side, or -1.
// The build rows of key k are at the places bounds[k] to bounds[k + 1].

/** A key with a null part matches nothing. */
export function forgetNullKeys(nulls: usize, count: i32, numbers: usize): void {
  for (let i = 0; i < count; i++) setInt(numbers, i, int(numbers, i) | -(<i32>(load<u8>(nulls + i) !== 0)));
}

/** Lists the rows that have a match, or without `matched` those that have none, and returns how many. */
export function pickMatched(numbers: usize, count: i32, matched: bool, picks: usize): i32 {
  let picked = 0;
  for (let i = 0; i < count; i++) {
    setInt(picks, picked, i);
    picked += (int(numbers, i) >>> 31) ^ <i32>matched;
  }
  return picked;
}

/** Sets the byte of each key that was found. The byte before `marks` takes the rows that found none. */
export function markMatched(numbers: usize, count: i32, marks: usize): void {
  for (let i = 0; i < count; i++) store<u8>(marks + int(numbers, i), 1);
}

/** A stable counting sort of row numbers by key. `bounds` gets `keys + 1` items. */
export function orderRowsByKey(keyOf: usize, count: i32, keys: i32, bounds: usize, rows: usize): void {
  const ends = bounds + 4;
  setInt(bounds, 0, 0);
  findFirstPlaces(keyOf, count, keys, ends);
  for (let row = 0; row < count; row++) setInt(rows, takePlace(ends, int(keyOf, row)), row);
}

/**
 * Pairs each row, from `first` on, with every place in its range, until `room` pairs are out. Returns how many are.
 * It moves `from` past the places that it gave, so a call that begins at the last pair's row goes on where this stopped.
 */
export function expandRanges(
  from: usize,
  to: usize,
  first: i32,
  count: i32,
  room: i32,
  rows: usize,
  places: usize,
): i32 {
  let pairs = 0;
  for (let row = first; row < count && pairs < room; row++) {
    let place = int(from, row);
    const end = min(int(to, row), place + room - pairs);
    for (; place < end; place++, pairs++) {
      setInt(rows, pairs, row);
      setInt(places, pairs, place);
    }
    setInt(from, row, place);
  }
  return pairs;
}

/**
 * Looks ascending keys up among ascending distinct ones, as a merge does. It stops at the first key that is beyond them
 * all, and returns how many it has numbered.
 */
export function mergeKeys(
  starts: usize,
  ends: usize,
  count: i32,
  knownStarts: usize,
  knownEnds: usize,
  known: i32,
  numbers: usize,
): i32 {
  let row = 0;
  for (let key = 0; row < count && key < known; ) {
    const start = int(starts, row);
    const knownStart = int(knownStarts, key);
    const order = compareBytes(start, int(ends, row) - start, knownStart, int(knownEnds, key) - knownStart);
    if (order > 0) key++;
    else setInt(numbers, row++, order === 0 ? key : -1);
  }
  return row;
}

/**
 * Picks one of 2^bits partitions for each hash. The shuffle and every earlier level have already sorted these rows by
 * some of their hash's bits, so each level mixes all of them anew.
 */
export function spillPartitions(hashes: usize, count: i32, level: i32, bits: i32, out: usize): void {
  for (let i = 0; i < count; i++) {
    let mixed = (int(hashes, i) + level * 0x3c6ef372) * 0x7feb352d;
    mixed = (mixed ^ (mixed >>> 15)) * 0x2c1b3c6d;
    setInt(out, i, mixed >>> (32 - bits));
  }
}
