import { compareBytes, copy, int, keepTouched, loadPadded, setInt } from './inline/bytes';
import { repeated, repeatedByte } from './inline/text';
import { applyUpdates } from './updates';

// An open-addressed table from keys to dense numbers, with linear probing from the first slot of a bucket of four.
//
//   slots[hash & mask]   [ the hash's other bits | number + 1 ]           32 bits; 0 when free
//   entries[number + 1]  [ a key of up to 16 bytes, then zeros ]          or, for a longer one,
//                        [ -1 i32 | address i32 | length i32 | unused ]   (no key begins with 0xff)
//
// A table is at most half full, so a number fits where the bits that chose the slot were.
// No key begins another, so the zeros cannot make two keys look alike. Entry 0, which a free slot leads to, holds no key.

@unmanaged
class Table {
  slots: usize;
  mask: i32;
  entries: usize;
  /** The bytes from one entry to the next. All but 16 are not the table's. */
  stride: usize;
  size: i32;
  /** Where the next long key goes. */
  longKeys: usize;
  /** Each key's hash, by number, for when the slots are moved. */
  hashes: usize;
  /** The first key's row, which may hold states before the key as well as after it. */
  states: usize;
}

function bucketOf(hash: i32, mask: i32): i32 {
  return hash & mask & ~3;
}

/** With more keys than these, a table's entries, and then its slots too, do not stay in a core's own cache. */
const CACHED_ENTRIES = 8192;
const CACHED_SLOTS = 131072;

/** Rows are looked up 256 at a time, so that what has been touched is still in the nearest cache. */
const STRETCH: usize = 256 * 4;

function touch(array: usize, stride: usize, indexes: usize, last: usize, mask: i32): void {
  let sum = 0;
  for (let at: usize = 0; at < last; at += 4)
    sum += load<i32>(array + <usize>(load<i32>(indexes + at) & mask) * stride);
  keepTouched(sum);
}

function holds(entry: usize, start: usize, length: i32): bool {
  if (length <= 16) return !v128.any_true(v128.xor(v128.load(entry), loadPadded(start, length)));
  return load<i32>(entry) === -1 && compareBytes(load<i32>(entry, 4), load<i32>(entry, 8), start, length) === 0;
}

/** Returns the key's number; for a new key, the one it is given with `adding`, and otherwise -1. */
function probe(table: Table, start: usize, length: i32, hash: i32, adding: bool): i32 {
  let slot: usize = 0;
  for (let place = bucketOf(hash, table.mask); ; place++) {
    slot = table.slots + ((<usize>(place & table.mask)) << 2);
    if (load<i32>(slot) === 0) break;
    const found = <u32>(load<i32>(slot) ^ (hash & ~table.mask));
    if (found <= <u32>table.mask && holds(table.entries + <usize>found * table.stride, start, length)) return found - 1;
  }
  if (!adding) return -1;
  const entry = table.entries + <usize>++table.size * table.stride;
  if (length <= 16) {
    v128.store(entry, loadPadded(start, length));
  } else {
    v128.store(entry, i32x4(-1, <i32>table.longKeys, length, 0));
    copy(table.longKeys, start, length);
    table.longKeys += length;
  }
  store<i32>(slot, (hash & ~table.mask) | table.size);
  setInt(table.hashes, table.size - 1, hash);
  return table.size - 1;
}

/** A bucket's slots with the hash's other bits flipped, so that a slot that had the same ones is now the least. */
function flippedBucket(slots: usize, hashes: usize, mask: i32, otherBits: v128): v128 {
  return v128.xor(v128.load(slots + ((<usize>(load<i32>(hashes) & mask)) << 2)), otherBits);
}

/** Guesses four keys' numbers at a time from their buckets. Where no slot has a hash's other bits, the guess is -1. */
function guessNumbers(table: Table, hashes: usize, numbers: usize, last: usize): void {
  const slots = table.slots;
  const mask = table.mask & ~3;
  const numberBits = repeated(<u64>table.mask * 0x100000001);
  const minusOnes = repeatedByte(0xff);
  for (const end = hashes + last; hashes < end; hashes += 16, numbers += 16) {
    const others = v128.andnot(v128.load(hashes), numberBits);
    const a = flippedBucket(slots, hashes, mask, i32x4.shuffle(others, others, 0, 0, 0, 0));
    const b = flippedBucket(slots, hashes + 4, mask, i32x4.shuffle(others, others, 1, 1, 1, 1));
    const c = flippedBucket(slots, hashes + 8, mask, i32x4.shuffle(others, others, 2, 2, 2, 2));
    const d = flippedBucket(slots, hashes + 12, mask, i32x4.shuffle(others, others, 3, 3, 3, 3));
    const ab = i32x4.min_u(i32x4.shuffle(a, b, 0, 4, 1, 5), i32x4.shuffle(a, b, 2, 6, 3, 7));
    const cd = i32x4.min_u(i32x4.shuffle(c, d, 0, 4, 1, 5), i32x4.shuffle(c, d, 2, 6, 3, 7));
    const least = i32x4.min_u(i64x2.shuffle(ab, cd, 0, 2), i64x2.shuffle(ab, cd, 1, 3));
    const alike = i32x4.eq(v128.and(least, numberBits), least);
    v128.store(numbers, i32x4.add(v128.and(least, alike), minusOnes));
  }
}

/** Lists the rows whose guess was wrong, and returns where that list ends. */
function checkGuesses(
  table: Table,
  starts: usize,
  ends: usize,
  numbers: usize,
  first: usize,
  last: usize,
  doubts: usize,
): usize {
  const stride = table.stride;
  const entries = table.entries + stride;
  for (let at = first; at < last; at += 4) {
    const guess = load<i32>(numbers + at);
    const start = load<usize>(starts + at);
    if (holds(entries + <usize>guess * stride, start, load<i32>(ends + at) - <i32>start)) continue;
    store<usize>(doubts, at >> 2);
    doubts += 4;
  }
  return doubts;
}

/**
 * Writes each key's number to `numbers`. With `adding`, new keys get the next numbers; without, they get -1. Either way
 * their rows are listed in `newRows`, and it returns how many those are. Unless `updates` is 0, it applies those.
 *
 * A first loop guesses each number from its bucket, a second checks the guesses, which are nearly always right, and a
 * third probes for the rest.
 */
export function lookUpKeys(
  header: usize,
  starts: usize,
  ends: usize,
  hashes: usize,
  count: i32,
  adding: bool,
  numbers: usize,
  newRows: usize,
  updates: usize,
): i32 {
  const table = changetype<Table>(header);
  let added = 0;
  for (let first: usize = 0, end = (<usize>count) << 2; first < end; first += STRETCH) {
    const length = min(STRETCH, end - first);
    if (table.size > CACHED_SLOTS) touch(table.slots, 4, hashes + first, length, table.mask);
    guessNumbers(table, hashes + first, numbers + first, length);
    if (table.size > CACHED_ENTRIES) touch(table.entries + table.stride, table.stride, numbers + first, length, -1);
    let doubt = newRows + ((<usize>added) << 2);
    for (
      const doubts = checkGuesses(table, starts, ends, numbers, first, first + length, doubt);
      doubt < doubts;
      doubt += 4
    ) {
      const i = load<i32>(doubt);
      const start = int(starts, i);
      const size = table.size;
      const found = probe(table, start, int(ends, i) - start, int(hashes, i), adding);
      setInt(numbers, i, found);
      if (found < 0 || found === size) setInt(newRows, added++, i);
    }
    if (updates !== 0) applyUpdates(updates, table.states, table.stride, numbers, first >> 2, <i32>(length >> 2));
  }
  return added;
}

/** Fills a new array of slots, which is all zeros, from the hashes of `count` keys. */
export function fillSlots(hashes: usize, count: i32, slots: usize, mask: i32): void {
  for (let i = 0; i < count; i++) {
    const hash = int(hashes, i);
    let place = bucketOf(hash, mask);
    while (int(slots, place) !== 0) place = (place + 1) & mask;
    setInt(slots, place, (hash & ~mask) | (i + 1));
  }
}

/** Moves entries to where they lie further apart. Strides are multiples of eight. */
export function copyEntries(from: usize, stride: usize, to: usize, wider: usize, count: i32): void {
  for (let i = 0; i < count; i++, from += stride, to += wider)
    for (let at: usize = 0; at < stride; at += 8) store<u64>(to + at, load<u64>(from + at));
}

/** Applies updates to `size` groups that were found some other way, a stretch at a time as `lookUpKeys` does. */
export function touchAndUpdate(
  updates: usize,
  entries: usize,
  stride: usize,
  size: i32,
  groups: usize,
  count: i32,
): void {
  for (let first: usize = 0, end = (<usize>count) << 2; first < end; first += STRETCH) {
    const length = min(STRETCH, end - first);
    if (size > CACHED_ENTRIES) touch(entries, stride, groups + first, length, -1);
    applyUpdates(updates, entries, stride, groups, first >> 2, <i32>(length >> 2));
  }
}
