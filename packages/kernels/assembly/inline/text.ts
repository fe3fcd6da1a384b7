// Steps that the kernels for text formats share.

export const TAB = 0x09;
export const LF = 0x0a;
export const CR = 0x0d;
export const SPACE = 0x20;
export const QUOTE = 0x22;
export const BACKSLASH = 0x5c;

export function byte(at: usize): i32 {
  return <i32>load<u8>(at);
}

const STAGE = memory.data(8);

/** A vector for a hot loop. V8 builds a constant anew at each use, but keeps what was loaded from memory in a register. */
export function repeated(lane: u64): v128 {
  store<u64>(STAGE, lane);
  return v128.load64_splat(STAGE);
}

export function repeatedByte(value: i32): v128 {
  return repeated(0x0101010101010101 * <u64>value);
}

export function equalBytes(bytes: v128, wanted: i32): v128 {
  return i8x16.eq(bytes, i8x16.splat(<i8>wanted));
}

/** The first `wanted` from `at` on, or `end`. */
export function findByte(at: usize, end: usize, wanted: i32): usize {
  for (; at < end; at += 16) {
    const found = i8x16.bitmask(equalBytes(v128.load(at), wanted));
    if (found !== 0) return min(at + <usize>ctz(found), end);
  }
  return end;
}

/** The first CR, LF or `other` from `at` on, or `end`. */
export function findBreak(at: usize, end: usize, other: i32): usize {
  for (; at < end; at += 16) {
    const bytes = v128.load(at);
    const breaks = v128.or(equalBytes(bytes, LF), equalBytes(bytes, CR));
    const found = i8x16.bitmask(v128.or(breaks, equalBytes(bytes, other)));
    if (found !== 0) return min(at + <usize>ctz(found), end);
  }
  return end;
}

/** Steps over the CR, LF or CRLF at `at`. */
export function afterBreak(at: usize, end: usize): usize {
  return at + (load<u16>(at) === 0x0a0d && at + 1 < end ? 2 : 1);
}

/** A bit for each of 64 bytes that is `wanted`. */
export function bitsOf(at: usize, wanted: v128): u64 {
  const a = i8x16.bitmask(i8x16.eq(v128.load(at), wanted));
  const b = i8x16.bitmask(i8x16.eq(v128.load(at, 16), wanted));
  const c = i8x16.bitmask(i8x16.eq(v128.load(at, 32), wanted));
  const d = i8x16.bitmask(i8x16.eq(v128.load(at, 48), wanted));
  return <u64>(<u32>(a | (b << 16))) | ((<u64>(<u32>(c | (d << 16)))) << 32);
}

/** The bits of a 64-byte block at `at` that lie before `end`. */
export function bitsBefore(at: usize, end: usize): u64 {
  return end - at >= 64 ? <u64>-1 : ((<u64>1) << (<u64>(end - at))) - 1;
}

/** Writes the addresses of the lowest four bits, and arbitrary ones if there are fewer. Returns the other bits. */
export function putFourMarks(out: usize, base: usize, bits: u64): u64 {
  store<u32>(out, <u32>base + <u32>ctz(bits));
  bits &= bits - 1;
  store<u32>(out, <u32>base + <u32>ctz(bits), 4);
  bits &= bits - 1;
  store<u32>(out, <u32>base + <u32>ctz(bits), 8);
  bits &= bits - 1;
  store<u32>(out, <u32>base + <u32>ctz(bits), 12);
  return bits & (bits - 1);
}

/** What a kernel that scans records reports, besides how many it found. */
@unmanaged
export class ScanResult {
  /** The first byte that it did not consume. */
  next: usize;
  /** How many lines it consumed, or -1 if it did not count them. */
  lines: i32;
  faults: i32;
  /** For CSV, the rows of empty cells that it dropped. For JSON, 1 if it stopped at a record of another shape. */
  detail: i32;
}

/** A scan stops when it has this many bad records. Each is three integers: start, end, and what is wrong. */
export const MOST_FAULTS = 256;

export function putFault(faults: usize, result: ScanResult, start: usize, end: usize, what: i32): void {
  const at = faults + <usize>result.faults * 12;
  store<u32>(at, <u32>start);
  store<u32>(at, <u32>end, 4);
  store<i32>(at, what, 8);
  result.faults++;
}
