import {
  accumulateCount,
  accumulateGreatest,
  accumulateLeast,
  accumulateMathMax,
  accumulateMathMin,
  accumulatePlus,
  accumulateSpread,
  accumulateSum,
  accumulateTwoSums,
} from './accumulate';

// What is to be folded into the groups' states from one batch: a count, and then a record for each column. A key table
// works through the list as it finds each stretch of rows' groups, while their entries are still in the nearest cache.

// As in `updates.ts` among the drivers.
const COUNT = 0;
const SUM = 1;
const SPREAD = 2;
const LEAST = 3;
const GREATEST = 4;
const PLUS = 5;
const MATH_MIN = 6;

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
    else accumulateMathMax(states, stride, groups, values, count);
  }
}
