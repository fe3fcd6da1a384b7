import { compareBytes, copy, float, int, setFloat, setInt } from './inline/bytes';

// JavaScript's string methods, on spans of WTF-8. Those methods count and compare UTF-16 units, so a kernel that
// returns a bool gives false where bytes cannot give the same answer. Numbers and truths go out as f64.

function sizeOfPoint(at: usize): i32 {
  const lead = <i32>load<u8>(at);
  return lead < 0x80 ? 1 : lead < 0xe0 ? 2 : lead < 0xf0 ? 3 : 4;
}

function pointAt(at: usize, size: i32): i32 {
  let point = <i32>load<u8>(at);
  if (size > 1) point &= 0x7f >> size;
  for (let k = 1; k < size; k++) point = (point << 6) | (load<u8>(at + k) & 0x3f);
  return point;
}

/** A bit for each of the next 16 bytes that lies before `end`. */
function lanesBefore(at: i32, end: i32): i32 {
  return (1 << min(end - at, 16)) - 1;
}

function isSpace(point: i32): bool {
  if (point < 0xa0) return point === 0x20 || <u32>(point - 9) < 5;
  if (point < 0x2000) return point === 0xa0 || point === 0x1680;
  if (point <= 0x200a || point === 0x2028 || point === 0x2029) return true;
  return point === 0x202f || point === 0x205f || point === 0x3000 || point === 0xfeff;
}

/** `length` */
export function textLengths(starts: usize, ends: usize, count: i32, out: usize): void {
  for (let i = 0; i < count; i++) {
    const end = int(ends, i);
    let units = 0;
    for (let at = int(starts, i); at < end; at += 16) {
      const bytes = v128.load(at);
      const lanes = lanesBefore(at, end);
      units += popcnt(i8x16.bitmask(i8x16.gt_s(bytes, i8x16.splat(-65))) & lanes);
      units += popcnt(i8x16.bitmask(i8x16.ge_u(bytes, i8x16.splat(-16))) & lanes);
    }
    setFloat(out, i, <f64>units);
  }
}

/** The address that is `units` past `at`, or 0 if that is inside a surrogate pair. */
function skipUnits(at: i32, units: i32): i32 {
  while (units > 0) {
    const size = sizeOfPoint(at);
    at += size;
    units -= size === 4 ? 2 : 1;
  }
  return units === 0 ? at : 0;
}

/**
 * Turns the arguments of `slice`, `substring`, `charAt` or `at` into bounds within each text's length. Unless `outside`
 * is 0, it gets `state` for each row whose one unit lies outside its text. Returns whether any does.
 */
export function sliceBounds(
  firsts: usize,
  lasts: usize,
  lengths: usize,
  count: i32,
  countsBack: bool,
  swaps: bool,
  isOne: bool,
  froms: usize,
  tos: usize,
  outside: usize,
  state: i32,
): bool {
  let anyOutside = false;
  for (let i = 0; i < count; i++) {
    // The conversion truncates, saturates, and makes 0 of NaN.
    let from = <i64>(<i32>float(firsts, i));
    let to = <i64>(<i32>float(lasts, i));
    const length = <i64>float(lengths, i);
    if (countsBack && from < 0) from += length;
    if (countsBack && to < 0) to += length;
    if (isOne) to = from + 1;
    if (outside !== 0) {
      const isOutside = from < 0 || to > length;
      store<u8>(outside + i, isOutside ? state : 0);
      anyOutside = anyOutside || isOutside;
    }
    setInt(froms, i, <i32>min(max(swaps ? min(from, to) : from, 0), length));
    setInt(tos, i, <i32>min(max(max(from, to), 0), length));
  }
  return anyOutside;
}

/** Units `froms[i]` to `tos[i]`, which lie in that order within `lengths[i]`. Fails if that cuts a surrogate pair. */
export function textSlice(
  starts: usize,
  ends: usize,
  count: i32,
  lengths: usize,
  froms: usize,
  tos: usize,
  outStarts: usize,
  outEnds: usize,
): bool {
  for (let i = 0; i < count; i++) {
    const start = int(starts, i);
    const ascii = <i32>float(lengths, i) === int(ends, i) - start;
    const from = ascii ? start + int(froms, i) : skipUnits(start, int(froms, i));
    if (from === 0 && !ascii) return false;
    const to = ascii ? start + int(tos, i) : skipUnits(from, int(tos, i) - int(froms, i));
    if (to === 0 && !ascii) return false;
    setInt(outStarts, i, from);
    setInt(outEnds, i, to);
  }
  return true;
}

/** `startsWith`, or with `atEnd`, `endsWith`. */
export function textHasAffix(
  starts: usize,
  ends: usize,
  count: i32,
  affix: usize,
  size: i32,
  atEnd: bool,
  out: usize,
): void {
  for (let i = 0; i < count; i++) {
    const start = int(starts, i);
    const end = int(ends, i);
    const has = end - start >= size && compareBytes(atEnd ? end - size : start, size, affix, size) === 0;
    setFloat(out, i, has ? 1 : 0);
  }
}

/**
 * `startsWith`, `endsWith` or `includes` with a needle for each row, which may start at the text's start, at its end, or
 * anywhere. Fails on a needle with half of a surrogate pair, which could match half of a character.
 */
export function textSearchEach(
  starts: usize,
  ends: usize,
  needles: usize,
  needleEnds: usize,
  count: i32,
  atStart: bool,
  atEnd: bool,
  out: usize,
): bool {
  for (let i = 0; i < count; i++) {
    const needle = int(needles, i);
    const size = int(needleEnds, i) - needle;
    for (let at = needle; at < needle + size; at++) if (load<u8>(at) === 0xed && load<u8>(at, 1) >= 0xa0) return false;
    const latest = int(ends, i) - size;
    const last = atStart ? min(int(starts, i), latest) : latest;
    let at = atEnd ? max(int(starts, i), latest) : int(starts, i);
    while (at <= last && compareBytes(at, size, needle, size) !== 0) at++;
    setFloat(out, i, at <= last ? 1 : 0);
  }
  return true;
}

/** Where a needle that is not empty first starts, or -1. `first` is its first byte in every lane. */
function firstPlace(start: i32, end: i32, needle: usize, size: i32, first: v128): i32 {
  const stop = end - size + 1;
  for (let at = start; at < stop; at += 32) {
    let hits = lanesEqual(at, first) | (lanesEqual(at + 16, first) << 16);
    if (hits === 0) continue;
    hits &= ((<u64>1) << min(stop - at, 32)) - 1;
    for (; hits !== 0; hits &= hits - 1)
      if (compareBytes(at + <i32>ctz(hits), size, needle, size) === 0) return at + <i32>ctz(hits);
  }
  return -1;
}

function lastPlace(start: i32, end: i32, needle: usize, size: i32): i32 {
  for (let at = end - size; at >= start; at--)
    if (load<u8>(at) === load<u8>(needle) && compareBytes(at, size, needle, size) === 0) return at;
  return -1;
}

/** `includes`, for a needle that is not empty. */
export function textIncludes(starts: usize, ends: usize, count: i32, needle: usize, size: i32, out: usize): void {
  const first = v128.load8_splat(needle);
  for (let i = 0; i < count; i++)
    setFloat(out, i, firstPlace(int(starts, i), int(ends, i), needle, size, first) >= 0 ? 1 : 0);
}

/** Writes the address of the needle's first or `last` place in each row. Without one, that is the row's start, and it has `missed`. */
export function textFind(
  starts: usize,
  ends: usize,
  count: i32,
  needle: usize,
  size: i32,
  last: bool,
  places: usize,
  missed: usize,
): void {
  const first = v128.load8_splat(needle);
  for (let i = 0; i < count; i++) {
    const start = int(starts, i);
    const end = int(ends, i);
    const place = last ? lastPlace(start, end, needle, size) : firstPlace(start, end, needle, size, first);
    setInt(places, i, max(place, start));
    store<u8>(missed + i, place < 0);
  }
}

/** Negative, zero or positive. Fails if `ordered` is wanted and UTF-16 may order a pair otherwise than bytes do. */
export function textCompare(
  aStarts: usize,
  aEnds: usize,
  bStarts: usize,
  bEnds: usize,
  count: i32,
  ordered: bool,
  out: usize,
): bool {
  for (let i = 0; i < count; i++) {
    const a = int(aStarts, i);
    const b = int(bStarts, i);
    const aLength = int(aEnds, i) - a;
    const bLength = int(bEnds, i) - b;
    const order = compareBytes(a, aLength, b, bLength);
    setFloat(out, i, <f64>order);
    if (!ordered || order === 0) continue;
    // The orders part only over surrogates and what follows them, whose first bytes are from 0xed up.
    const shared = min(aLength, bLength);
    let at = 0;
    while (at < shared && load<u8>(a + at) === load<u8>(b + at)) at++;
    if (at < shared && load<u8>(a + at) >= 0xed && load<u8>(b + at) >= 0xed) return false;
  }
  return true;
}

/** `a + b`, written end to end from `out`. Fails if a `b` begins with the second half of a surrogate pair. */
export function textConcat(
  aStarts: usize,
  aEnds: usize,
  bStarts: usize,
  bEnds: usize,
  count: i32,
  out: usize,
  outStarts: usize,
  outEnds: usize,
): bool {
  for (let i = 0; i < count; i++) {
    const b = int(bStarts, i);
    const aLength = int(aEnds, i) - int(aStarts, i);
    const bLength = int(bEnds, i) - b;
    if (bLength > 0 && load<u8>(b) === 0xed && load<u8>(b, 1) >= 0xb0) return false;
    setInt(outStarts, i, <i32>out);
    copy(out, int(aStarts, i), aLength);
    copy(out + aLength, b, bLength);
    out += aLength + bLength;
    setInt(outEnds, i, <i32>out);
  }
  return true;
}

/** Changes the case of ASCII letters. Lists in `others` the rows that are not all ASCII, and returns their number. */
export function textChangeCase(
  starts: usize,
  ends: usize,
  count: i32,
  upper: bool,
  out: usize,
  outStarts: usize,
  outEnds: usize,
  others: usize,
): i32 {
  const firstLetter = i8x16.splat(upper ? 0x61 : 0x41);
  let listed = 0;
  for (let i = 0; i < count; i++) {
    const start = int(starts, i);
    const end = int(ends, i);
    let beyondAscii = 0;
    for (let at = start; at < end; at += 16) {
      const bytes = v128.load(at);
      const letters = i8x16.lt_u(i8x16.sub(bytes, firstLetter), i8x16.splat(26));
      v128.store(out + at - start, v128.xor(bytes, v128.and(letters, i8x16.splat(0x20))));
      beyondAscii |= i8x16.bitmask(bytes) & lanesBefore(at, end);
    }
    setInt(outStarts, i, <i32>out);
    out += end - start;
    setInt(outEnds, i, <i32>out);
    if (beyondAscii !== 0) setInt(others, listed++, i);
  }
  return listed;
}

/** `trimStart`, `trimEnd` or both. */
export function textTrim(
  starts: usize,
  ends: usize,
  count: i32,
  atStart: bool,
  atEnd: bool,
  outStarts: usize,
  outEnds: usize,
): void {
  for (let i = 0; i < count; i++) {
    let start = int(starts, i);
    let end = int(ends, i);
    while (atStart && start < end && isSpace(pointAt(start, sizeOfPoint(start)))) start += sizeOfPoint(start);
    while (atEnd && start < end) {
      let last = end - 1;
      while ((load<u8>(last) & 0xc0) === 0x80) last--;
      if (!isSpace(pointAt(last, end - last))) break;
      end = last;
    }
    setInt(outStarts, i, start);
    setInt(outEnds, i, end);
  }
}

/** `split`, at a separator that is not empty. `rowEnds` gets the number of pieces up to the end of each row. */
export function textSplit(
  starts: usize,
  ends: usize,
  count: i32,
  separator: usize,
  size: i32,
  outStarts: usize,
  outEnds: usize,
  rowEnds: usize,
): void {
  const first = v128.load8_splat(separator);
  let pieces = 0;
  for (let i = 0; i < count; i++) {
    let from = int(starts, i);
    const stop = int(ends, i) - size + 1;
    for (let at = from; at < stop; at += 16) {
      let hits = i8x16.bitmask(i8x16.eq(v128.load(at), first)) & lanesBefore(at, stop);
      for (; hits !== 0; hits &= hits - 1) {
        const hit = at + ctz(hits);
        if (hit < from || compareBytes(hit, size, separator, size) !== 0) continue;
        setInt(outStarts, pieces, from);
        setInt(outEnds, pieces++, hit);
        from = hit + size;
      }
    }
    setInt(outStarts, pieces, from);
    setInt(outEnds, pieces++, int(ends, i));
    setInt(rowEnds, i, pieces);
  }
}

/** A bit for each of the next 16 bytes that equals `wanted`'s. */
function lanesEqual(at: i32, wanted: v128): u64 {
  return <u64>i8x16.bitmask(i8x16.eq(v128.load(at), wanted));
}

/**
 * `textSplit` at one byte. Pieces are written eight at a time, whether or not there are that many, because a branch on
 * each would be guessed wrong too often. So the output needs room for eight more.
 */
export function textSplitAtByte(
  starts: usize,
  ends: usize,
  count: i32,
  separator: usize,
  outStarts: usize,
  outEnds: usize,
  rowEnds: usize,
): void {
  const wanted = v128.load8_splat(separator);
  let pieces = 0;
  for (let i = 0; i < count; i++) {
    const end = int(ends, i);
    setInt(outStarts, pieces, int(starts, i));
    for (let at = int(starts, i); at < end; at += 64) {
      let hits = lanesEqual(at, wanted) | (lanesEqual(at + 16, wanted) << 16);
      hits |= (lanesEqual(at + 32, wanted) << 32) | (lanesEqual(at + 48, wanted) << 48);
      hits &= <u64>-1 >> (64 - min(end - at, 64));
      let next = pieces;
      pieces += <i32>popcnt(hits);
      do {
        for (let half = 0; half < 2; half++, next += 4) {
          const second = hits & (hits - 1);
          const third = second & (second - 1);
          const fourth = third & (third - 1);
          const offsets = i32x4(<i32>ctz(hits), <i32>ctz(second), <i32>ctz(third), <i32>ctz(fourth));
          v128.store(outEnds + (next << 2), i32x4.add(offsets, i32x4.splat(at)));
          v128.store(outStarts + (next << 2), i32x4.add(offsets, i32x4.splat(at + 1)), 4);
          hits = fourth & (fourth - 1);
        }
      } while (hits !== 0);
    }
    setInt(outEnds, pieces++, end);
    setInt(rowEnds, i, pieces);
  }
}

function hasUnit(units: usize, unit: i32): bool {
  return ((load<u8>(units + (unit >> 3)) >> <u8>(unit & 7)) & 1) !== 0;
}

/**
 * As `textSplit`, but at each UTF-16 unit whose bit is set in `units`, or with `runs`, at each run of them. Fails if
 * that cuts a surrogate pair.
 */
export function textSplitAtUnits(
  starts: usize,
  ends: usize,
  count: i32,
  units: usize,
  runs: bool,
  outStarts: usize,
  outEnds: usize,
  rowEnds: usize,
): bool {
  let pieces = 0;
  for (let i = 0; i < count; i++) {
    let from = int(starts, i);
    const end = int(ends, i);
    let inRun = false;
    for (let at = from; at < end; ) {
      const size = sizeOfPoint(at);
      const point = pointAt(at, size);
      const parts = hasUnit(units, size === 4 ? 0xd7c0 + (point >> 10) : point);
      if (size === 4 && (parts !== hasUnit(units, 0xdc00 | (point & 0x3ff)) || (parts && !runs))) return false;
      if (parts && !inRun) {
        setInt(outStarts, pieces, from);
        setInt(outEnds, pieces++, at);
      }
      at += size;
      if (parts) from = at;
      inRun = parts && runs;
    }
    setInt(outStarts, pieces, from);
    setInt(outEnds, pieces++, end);
    setInt(rowEnds, i, pieces);
  }
  return true;
}
