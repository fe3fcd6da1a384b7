import {
  accumulateCount,
  accumulateGreatest,
  accumulateLeast,
  accumulateMathMax,
  accumulateMathMin,
  accumulatePicked,
  accumulatePlus,
  accumulateSpread,
  accumulateSum,
  accumulateTwoSums,
} from './accumulate';
import { int, setInt } from './inline/bytes';
import { pickFour } from './inline/picks';

// The updates that one batch makes to the groups' states: a count, and then a record for each column. A key table
// applies them right after it looks up each stretch of rows, while their entries are still in cache.

// As in `updates.ts` among the drivers.
const COUNT = 0;
const SUM = 1;
const SPREAD = 2;
const LEAST = 3;
const GREATEST = 4;
const PLUS = 5;
const MATH_MIN = 6;
const MATH_MAX = 7;
/** It has been applied. */
const DONE = -1;

const UPDATE_BYTES = 16;

@unmanaged
class Update {
  kind: i32;
  /** Where its state is in an entry, in bytes. */
  place: usize;
  values: usize;
  /** 0 when no value is null. */
  nulls: usize;
}

function isPlainSum(update: Update): bool {
  return update.kind === SUM && update.nulls === 0;
}

/** Folds in `count` rows, from the row `first` on. `entries` is the first group's. */
export function applyUpdates(
  list: usize,
  entries: usize,
  stride: usize,
  groups: usize,
  first: usize,
  count: i32,
): void {
  groups += first << 2;
  for (let i = 0; i < load<i32>(list); i++) {
    const update = changetype<Update>(list + 4 + i * UPDATE_BYTES);
    const states = entries + update.place;
    const values = update.values + (first << 3);
    const nulls = update.nulls === 0 ? <usize>0 : update.nulls + first;
    const next = changetype<Update>(changetype<usize>(update) + UPDATE_BYTES);
    if (i + 1 < load<i32>(list) && isPlainSum(update) && isPlainSum(next)) {
      accumulateTwoSums(states, next.place - update.place, stride, groups, values, next.values + (first << 3), count);
      i++;
    } else if (update.kind === COUNT) accumulateCount(states, stride, groups, nulls, count);
    else if (update.kind === SUM) accumulateSum(states, stride, groups, values, nulls, count);
    else if (update.kind === SPREAD) accumulateSpread(states, stride, groups, values, nulls, count);
    else if (update.kind === LEAST) accumulateLeast(states, stride, groups, values, nulls, count);
    else if (update.kind === GREATEST) accumulateGreatest(states, stride, groups, values, nulls, count);
    else if (update.kind === PLUS) accumulatePlus(states, stride, groups, values, count);
    else if (update.kind === MATH_MIN) accumulateMathMin(states, stride, groups, values, count);
    else if (update.kind === MATH_MAX) accumulateMathMax(states, stride, groups, values, count);
  }
}

function rowsOfClass(classes: usize, count: i32, wanted: i32, picks: usize): i32 {
  let kept = 0;
  let row = 0;
  for (; row + 4 <= count; row += 4) {
    const equal = i32x4.eq(v128.load(classes + ((<usize>row) << 2)), i32x4.splat(wanted));
    kept = pickFour(picks, kept, row, i32x4.bitmask(equal));
  }
  for (; row < count; row++) if (int(classes, row) === wanted) setInt(picks, kept++, row);
  return kept;
}

/**
 * With few groups, each row would wait for the store of one just before it. This applies the sums and counts that have
 * no nulls a class of rows at a time, and takes them off the list. `groups` has each class's, and `picks` is room.
 */
export function applyUpdatesByClass(
  list: usize,
  entries: usize,
  stride: usize,
  classes: usize,
  count: i32,
  groups: usize,
  classCount: i32,
  picks: usize,
): void {
  for (let each = 0; each < classCount; each++) {
    let size = -1;
    for (let i = 0; i < load<i32>(list); i++) {
      const update = changetype<Update>(list + 4 + i * UPDATE_BYTES);
      if (update.nulls !== 0 || (update.kind !== SUM && update.kind !== COUNT)) continue;
      if (size < 0) size = rowsOfClass(classes, count, each, picks);
      const state = entries + <usize>int(groups, each) * stride + update.place;
      if (update.kind === SUM) accumulatePicked(state, update.values, picks, size);
      else store<f64>(state, load<f64>(state) + <f64>size);
      if (each === classCount - 1) update.kind = DONE;
    }
  }
}
