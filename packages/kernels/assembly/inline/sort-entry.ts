import { compareBytes, keepTouched, swapBytes } from './bytes';

// What is sorted is a record, which stays where it is, by way of an entry, which moves:
//
//   record  [ key's length i32 | row's length i32 | key | row ]
//   entry   [ prefix u64 | record's address i32 | unused ]
//
// A prefix is seven bytes of the key as a number, and then how many bytes were left (8 for more than seven). So most
// comparisons never leave the entries, and equal prefixes that do not end in 8 mean equal keys.

export const RECORD_HEADER = 8;

export function entryAt(entries: usize, index: i32): usize {
  return entries + ((<usize>index) << 4);
}

export function recordEnd(record: usize): usize {
  return record + RECORD_HEADER + load<i32>(record) + load<i32>(record, 4);
}

export function prefixOfKey(key: usize, length: i32): u64 {
  const left = min(length, 8);
  return (swapBytes(load<u64>(key)) & ~(u64.MAX_VALUE >> ((<u64>min(left, 7)) << 3))) | <u64>left;
}

/** Compares two records' keys, which are known to agree in their first `depth` bytes. */
export function compareRecords(a: usize, b: usize, depth: i32): i32 {
  const skip = RECORD_HEADER + depth;
  return compareBytes(a + skip, load<i32>(a) - depth, b + skip, load<i32>(b) - depth);
}

/** Brings into cache the start of each record. Their addresses lie `stride` bytes apart. */
export function touchRecords(addresses: usize, stride: usize, count: i32): void {
  let sum = 0;
  for (const end = addresses + <usize>count * stride; addresses < end; addresses += stride)
    sum += load<i32>(load<usize>(addresses));
  keepTouched(sum);
}

/** Steps over the bytes from `depth` on that all these keys share, loads the prefixes there, and returns that depth. */
export function loadPrefixes(entries: usize, from: i32, to: i32, depth: i32): i32 {
  const model = load<usize>(entryAt(entries, from), 8);
  let shared = load<i32>(model);
  touchRecords(entryAt(entries, from) + 8, 16, to - from);
  for (let i = from + 1; i < to && shared > depth; i++) {
    const record = load<usize>(entryAt(entries, i), 8);
    shared = min(shared, load<i32>(record));
    for (let at = depth; at < shared; at += 16) {
      const same = i8x16.bitmask(i8x16.eq(v128.load(model + at, RECORD_HEADER), v128.load(record + at, RECORD_HEADER)));
      if (same !== 0xffff) shared = min(shared, at + ctz(~same));
    }
  }
  for (let i = from; i < to; i++) {
    const entry = entryAt(entries, i);
    const record = load<usize>(entry, 8);
    store<u64>(entry, prefixOfKey(record + RECORD_HEADER + shared, load<i32>(record) - shared));
  }
  return shared;
}
