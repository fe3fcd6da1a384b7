import { compareRecords, entryAt, loadPrefixes } from './inline/sort-entry';

/** Loads every entry's prefix, after the bytes that all keys share, and returns how many those are. */
export function loadSortPrefixes(entries: usize, count: i32): i32 {
  return loadPrefixes(entries, 0, count, 0);
}

/** Whether the entry `a` sorts strictly before `b`. Both hold the prefix at `depth`. */
function precedes(a: v128, b: v128, depth: i32): bool {
  const first = <u64>i64x2.extract_lane(a, 0);
  const second = <u64>i64x2.extract_lane(b, 0);
  if (first !== second) return first < second;
  return (first & 8) !== 0 && compareRecords(i32x4.extract_lane(a, 2), i32x4.extract_lane(b, 2), depth) < 0;
}

/** A stable insertion sort of entries `from` to `to`, of which those before `sorted` are in order. */
function insertEntries(entries: usize, from: i32, sorted: i32, to: i32, depth: i32): void {
  const first = entryAt(entries, from);
  for (let i = sorted; i < to; i++) {
    let at = entryAt(entries, i);
    const entry = v128.load(at);
    for (; at > first && precedes(entry, v128.load(at - 16), depth); at -= 16) v128.store(at, v128.load(at - 16));
    v128.store(at, entry);
  }
}

function entry(entries: usize, index: i32): v128 {
  return v128.load(entryAt(entries, index));
}

/**
 * Finds the run that starts at `from`, turns it round if it descends, and lengthens it by insertion to at least
 * `shortest`. Returns its end. Only a strict descent is turned, which keeps the sort stable.
 */
export function takeSortedRun(entries: usize, from: i32, count: i32, shortest: i32, depth: i32): i32 {
  let to = from + 1;
  if (to === count) return to;
  const descends = precedes(entry(entries, to), entry(entries, from), depth);
  while (to < count && precedes(entry(entries, to), entry(entries, to - 1), depth) === descends) to++;
  for (let low = from, high = to - 1; descends && low < high; low++, high--) {
    const lowEntry = entry(entries, low);
    v128.store(entryAt(entries, low), entry(entries, high));
    v128.store(entryAt(entries, high), lowEntry);
  }
  const end = max(to, min(from + shortest, count));
  insertEntries(entries, from, to, end, depth);
  return end;
}

/** Merges two neighbouring runs. The part of the left one that is in place already is found by bisection, and left. */
export function mergeSortedRuns(entries: usize, spare: usize, from: i32, middle: i32, to: i32, depth: i32): void {
  for (let high = middle; from < high; ) {
    const probe = (from + high) >>> 1;
    if (precedes(entry(entries, middle), entry(entries, probe), depth)) high = probe;
    else from = probe + 1;
  }
  let out = entryAt(entries, from);
  let right = entryAt(entries, middle);
  let left = spare;
  const leftEnd = spare + (right - out);
  const rightEnd = entryAt(entries, to);
  memory.copy(spare, out, right - out);
  for (; left < leftEnd && right < rightEnd; out += 16) {
    const step = (<usize>precedes(v128.load(right), v128.load(left), depth)) << 4;
    v128.store(out, v128.load(left ^ ((left ^ right) & (0 - (step >> 4)))));
    right += step;
    left += 16 - step;
  }
  memory.copy(out, left, leftEnd - left);
}
