/**
 * Writes 1 where `a` is less than, equal to or greater than `b`, for those of the three that are asked for, and else 0,
 * as for NaN. JavaScript would branch on each pair, and guess wrong on every other one of a filter that keeps half.
 */
export function compareNumbers(
  a: usize,
  b: usize,
  count: i32,
  less: bool,
  equal: bool,
  greater: bool,
  out: usize,
): void {
  const ifLess = f64x2.splat(less ? 1 : 0);
  const ifEqual = f64x2.splat(equal ? 1 : 0);
  const ifGreater = f64x2.splat(greater ? 1 : 0);
  for (let at: usize = 0; at < (<usize>count) << 3; at += 16) {
    const left = v128.load(a + at);
    const right = v128.load(b + at);
    const unequal = v128.or(v128.and(f64x2.lt(left, right), ifLess), v128.and(f64x2.gt(left, right), ifGreater));
    v128.store(out + at, v128.or(unequal, v128.and(f64x2.eq(left, right), ifEqual)));
  }
}
