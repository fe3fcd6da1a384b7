import { float, int, setFloat, setInt } from './inline/bytes';
import { findFirstPlaces, takePlace } from './inline/counting-sort';

/** Copies each number that is not null, and its group. Returns how many, or -1 if one is -0. `nulls` may be 0. */
export function listGroupedNumbers(
  groups: usize,
  values: usize,
  nulls: usize,
  count: i32,
  groupsOut: usize,
  valuesOut: usize,
): i32 {
  let listed = 0;
  for (let row = 0; row < count; row++) {
    if (nulls !== 0 && load<u8>(nulls + row) !== 0) continue;
    if (reinterpret<i64>(float(values, row)) === i64.MIN_VALUE) return -1;
    setInt(groupsOut, listed, int(groups, row));
    setFloat(valuesOut, listed++, float(values, row));
  }
  return listed;
}

/** A stable counting sort of numbers by group. `places` has room for an integer a group. */
export function orderNumbersByGroup(
  groups: usize,
  values: usize,
  count: i32,
  groupCount: i32,
  places: usize,
  out: usize,
): void {
  findFirstPlaces(groups, count, groupCount, places);
  for (let i = 0; i < count; i++) setFloat(out, takePlace(places, int(groups, i)), float(values, i));
}
