import { float, int, setFloat, setInt } from './inline/bytes';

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
  memory.fill(places, 0, (<usize>groupCount) << 2);
  for (let i = 0; i < count; i++) setInt(places, int(groups, i), int(places, int(groups, i)) + 1);
  for (let group = 0, place = 0; group < groupCount; group++) {
    const size = int(places, group);
    setInt(places, group, place);
    place += size;
  }
  for (let i = 0; i < count; i++) {
    const place = int(places, int(groups, i));
    setInt(places, int(groups, i), place + 1);
    setFloat(out, place, float(values, i));
  }
}
