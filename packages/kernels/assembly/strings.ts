import { int, setInt } from './inline/bytes';

// JavaScript's strings are UTF-16 and columns are WTF-8: UTF-8 that lets a lone surrogate through as three bytes.
// Converting a batch here costs one call into V8, where converting each cell would cost one a cell.

/**
 * Writes spans as UTF-16, end to end, from `first` until `enough` units are out, and for each the units up to its end.
 * Returns the first span that it left.
 */
export function toUtf16(
  starts: usize,
  ends: usize,
  first: i32,
  count: i32,
  enough: i32,
  out: usize,
  unitEnds: usize,
): i32 {
  let to = out;
  let i = first;
  for (; i < count && <i32>(to - out) >> 1 < enough; i++) {
    let at = <usize>int(starts, i);
    const end = <usize>int(ends, i);
    while (at < end) {
      const bytes = v128.load(at);
      v128.store(to, i16x8.extend_low_i8x16_u(bytes));
      v128.store(to, i16x8.extend_high_i8x16_u(bytes), 16);
      const wanted = min(<i32>(end - at), 16);
      const ascii = min(ctz(i8x16.bitmask(bytes)), wanted);
      at += ascii;
      to += ascii << 1;
      if (ascii === wanted) continue;
      const lead = <i32>load<u8>(at);
      const size = lead < 0xe0 ? 2 : lead < 0xf0 ? 3 : 4;
      let point = lead & (0x7f >> size);
      for (let k = 1; k < size; k++) point = (point << 6) | (load<u8>(at + k) & 0x3f);
      at += size;
      if (point > 0xffff) {
        store<u16>(to, 0xd7c0 + (point >> 10));
        to += 2;
        point = 0xdc00 | (point & 0x3ff);
      }
      store<u16>(to, point);
      to += 2;
    }
    setInt(unitEnds, i, <i32>(to - out) >> 1);
  }
  return i;
}

/** Writes UTF-16 strings, which lie end to end, as spans. On entry `ends` holds each one's length in units. */
export function fromUtf16(units: usize, count: i32, out: usize, starts: usize, ends: usize): void {
  for (let i = 0; i < count; i++) {
    const end = units + ((<usize>int(ends, i)) << 1);
    setInt(starts, i, <i32>out);
    while (units < end) {
      const low = v128.load(units);
      const high = v128.load(units, 16);
      const widest = i16x8.splat(0x80);
      const bytes = i8x16.narrow_i16x8_u(i16x8.min_u(low, widest), i16x8.min_u(high, widest));
      v128.store(out, bytes);
      const wanted = min(<i32>(end - units) >> 1, 16);
      const ascii = min(ctz(i8x16.bitmask(bytes)), wanted);
      units += ascii << 1;
      out += ascii;
      if (ascii === wanted) continue;
      let point = <i32>load<u16>(units);
      units += 2;
      if (point >> 10 === 0x36 && units < end && <i32>load<u16>(units) >> 10 === 0x37) {
        point = ((point - 0xd7c0) << 10) | (load<u16>(units) & 0x3ff);
        units += 2;
      }
      const size = point < 0x800 ? 2 : point < 0x10000 ? 3 : 4;
      for (let k = size - 1; k > 0; k--) {
        store<u8>(out + k, 0x80 | (point & 0x3f));
        point >>= 6;
      }
      store<u8>(out, (0xff00 >> size) | point);
      out += size;
    }
    setInt(ends, i, <i32>out);
  }
}
