import { compareBytes, copy, int, loadPadded, setInt } from './inline/bytes';

// An open-addressed table from keys to dense numbers, with linear probing.
//
//   slots[hash & mask]   [ hash i32 | number + 1 i32 ]                    all zero when free
//   entries[number]      [ a key of up to 16 bytes, then zeros ]          or, for a longer one,
//                        [ -1 i32 | address i32 | length i32 | unused ]   (no key begins with 0xff)
//
// No key begins another, so the zeros cannot make two keys look alike.

@unmanaged
class Table {
  slots: usize;
  mask: i32;
  entries: usize;
  size: i32;
  /** Where the next long key goes. */
  longKeys: usize;
}

function holds(entry: usize, start: usize, length: i32): bool {
  if (length <= 16) return !v128.any_true(v128.xor(v128.load(entry), loadPadded(start, length)));
  return load<i32>(entry) === -1 && compareBytes(load<i32>(entry, 4), load<i32>(entry, 8), start, length) === 0;
}

/** Returns the key's number; for a new key, the one it is given with `adding`, and otherwise -1. */
function probe(table: Table, start: usize, length: i32, hash: i32, adding: bool): i32 {
  let slot: usize = 0;
  for (let place = hash; ; place++) {
    slot = table.slots + ((<usize>(place & table.mask)) << 3);
    const found = load<i32>(slot, 4) - 1;
    if (found < 0) break;
    if (load<i32>(slot) === hash && holds(table.entries + ((<usize>found) << 4), start, length)) return found;
  }
  if (!adding) return -1;
  const entry = table.entries + ((<usize>table.size) << 4);
  if (length <= 16) {
    v128.store(entry, loadPadded(start, length));
  } else {
    v128.store(entry, i32x4(-1, <i32>table.longKeys, length, 0));
    copy(table.longKeys, start, length);
    table.longKeys += length;
  }
  store<i32>(slot, hash);
  store<i32>(slot, ++table.size, 4);
  return table.size - 1;
}

/**
 * Writes each key's number to `numbers`. With `adding`, new keys get the next numbers; without, they get -1. Either way
 * their rows are listed in `newRows`, and it returns how many those are.
 *
 * WebAssembly cannot prefetch. So a first loop guesses each number from two slots without a branch, which lets the
 * processor overlap the cache misses of many rows, and a second checks the guesses, which are nearly always right.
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
): i32 {
  const table = changetype<Table>(header);
  const slots = table.slots;
  const mask = table.mask;
  const entries = table.entries;
  for (let i = 0; i < count; i++) {
    const hash = int(hashes, i);
    const first = slots + ((<usize>(hash & mask)) << 3);
    const slot = slots + ((<usize>((hash + <i32>(load<i32>(first) !== hash)) & mask)) << 3);
    setInt(numbers, i, (load<i32>(slot, 4) & -(<i32>(load<i32>(slot) === hash))) - 1);
  }
  let doubts = 0;
  for (let i = 0; i < count; i++) {
    const guess = int(numbers, i);
    const start = int(starts, i);
    const right = holds(entries + ((<usize>max(guess, 0)) << 4), start, int(ends, i) - start);
    setInt(newRows, doubts, i);
    doubts += <i32>!right | (guess >>> 31);
  }
  let added = 0;
  for (let doubt = 0; doubt < doubts; doubt++) {
    const i = int(newRows, doubt);
    const start = int(starts, i);
    const size = table.size;
    const found = probe(table, start, int(ends, i) - start, int(hashes, i), adding);
    setInt(numbers, i, found);
    if (found < 0 || found === size) setInt(newRows, added++, i);
  }
  return added;
}

/** Moves every slot to a larger array, which is all zeros. */
export function moveSlots(from: usize, fromCount: i32, to: usize, mask: i32): void {
  for (let i = 0; i < fromCount; i++) {
    const slot = load<i64>(from + ((<usize>i) << 3));
    if (slot === 0) continue;
    let place = <i32>slot & mask;
    while (load<i64>(to + ((<usize>place) << 3)) !== 0) place = (place + 1) & mask;
    store<i64>(to + ((<usize>place) << 3), slot);
  }
}
