import { int } from './bytes';
import { CR, LF, putFourMarks, repeated, repeatedByte, SPACE } from './text';

// The fast paths for CSV with no quotes, CRs, padding or empty cells. Each loop does one step of csv-rows.ts or
// csv-cells.ts, with so little state that it stays in registers. At the first exception, it returns where the general
// loop must go on.

/** For each eight bits, the places of the lowest four that are set. */
const PLACES = memory.data(256 * 16, 16);
const BITS = memory.data(8);

export function eitherOf(bytes: v128, a: v128, b: v128): v128 {
  return v128.or(i8x16.eq(bytes, a), i8x16.eq(bytes, b));
}

/** Whether any of 64 bytes is one of two. */
export function hasEither(a: v128, b: v128, c: v128, d: v128, one: v128, other: v128): bool {
  const front = v128.or(eitherOf(a, one, other), eitherOf(b, one, other));
  return v128.any_true(v128.or(front, v128.or(eitherOf(c, one, other), eitherOf(d, one, other))));
}

/** Writes the addresses of a block's separators, and returns where the next block's go. */
export function putMarks(out: usize, block: usize, bits: u64): usize {
  const next = out + ((<usize>popcnt(bits)) << 2);
  bits = putFourMarks(out + 32, block, putFourMarks(out + 16, block, putFourMarks(out, block, bits)));
  for (out += 48; bits !== 0; out += 16) bits = putFourMarks(out, block, bits);
  return next;
}

function putEighth(out: usize, addresses: v128, bits: usize): usize {
  v128.store(out, i32x4.add(v128.load(bits << 4, PLACES), addresses));
  return out + (popcnt(bits) << 2);
}

/** The same where no two separators are side by side, so that eight bytes have at most four. */
function putSpacedMarks(out: usize, block: usize, eight: v128, low: i32, high: i32): usize {
  // Read back a byte at a time, the bits take no registers.
  store<i32>(BITS, low);
  store<i32>(BITS, high, 4);
  let addresses = i32x4.splat(<i32>block);
  out = putEighth(out, addresses, load<u8>(BITS, 0));
  addresses = i32x4.add(addresses, eight);
  out = putEighth(out, addresses, load<u8>(BITS, 1));
  addresses = i32x4.add(addresses, eight);
  out = putEighth(out, addresses, load<u8>(BITS, 2));
  addresses = i32x4.add(addresses, eight);
  out = putEighth(out, addresses, load<u8>(BITS, 3));
  addresses = i32x4.add(addresses, eight);
  out = putEighth(out, addresses, load<u8>(BITS, 4));
  addresses = i32x4.add(addresses, eight);
  out = putEighth(out, addresses, load<u8>(BITS, 5));
  addresses = i32x4.add(addresses, eight);
  out = putEighth(out, addresses, load<u8>(BITS, 6));
  addresses = i32x4.add(addresses, eight);
  out = putEighth(out, addresses, load<u8>(BITS, 7));
  return out;
}

/** How far `markPlainBlocks` got, and how many line feeds it passed. */
@unmanaged
export class Marked {
  block: usize;
  out: usize;
  feeds: i32;
}
const MARKED = memory.data(12);

/** Marks the separators in whole blocks of 64 bytes, up to one with a quote or a CR, or until `out` is at `enough`. */
export function markPlainBlocks(
  block: usize,
  end: usize,
  delimiters: v128,
  quotes: v128,
  out: usize,
  enough: usize,
): Marked {
  if (int(PLACES, 0) === 0) for (let bits = 0; bits < 256; bits++) putFourMarks(PLACES + bits * 16, 0, bits);
  const feeds = repeatedByte(LF);
  const returns = repeatedByte(CR);
  const eight = repeated(0x800000008);
  let counts = i32x4.splat(0);
  for (const last = end - 64; block <= last; block += 64) {
    if (out >= enough) break;
    const a = v128.load(block);
    const b = v128.load(block, 16);
    const c = v128.load(block, 32);
    const d = v128.load(block, 48);
    if (hasEither(a, b, c, d, quotes, returns)) break;
    // A lane that compares equal is -1.
    const front = i8x16.add(i8x16.eq(a, feeds), i8x16.eq(b, feeds));
    const all = i8x16.add(front, i8x16.add(i8x16.eq(c, feeds), i8x16.eq(d, feeds)));
    counts = i32x4.sub(counts, i32x4.extadd_pairwise_i16x8_s(i16x8.extadd_pairwise_i8x16_s(all)));
    const bitsA = i8x16.bitmask(eitherOf(a, delimiters, feeds));
    const bitsB = i8x16.bitmask(eitherOf(b, delimiters, feeds));
    const bitsC = i8x16.bitmask(eitherOf(c, delimiters, feeds));
    const bitsD = i8x16.bitmask(eitherOf(d, delimiters, feeds));
    const low = bitsA | (bitsB << 16);
    const high = bitsC | (bitsD << 16);
    const adjacent = ((low & (low << 1)) | (high & (high << 1))) !== 0;
    if (adjacent) out = putMarks(out, block, <u64>(<u32>low) | ((<u64>(<u32>high)) << 32));
    else out = putSpacedMarks(out, block, eight, low, high);
  }
  const marked = changetype<Marked>(MARKED);
  marked.block = block;
  marked.out = out;
  counts = i32x4.add(counts, i32x4.shuffle(counts, counts, 2, 3, 0, 1));
  marked.feeds = i32x4.extract_lane(counts, 0) + i32x4.extract_lane(counts, 1);
  return marked;
}

/** The two bytes that lie `lead` bytes from each of eight marks, which are `step` bytes apart. */
function pairsAt(marks: usize, step: usize, lead: i32): v128 {
  let pairs = v128.load16_splat(int(marks, 0) + lead);
  pairs = v128.load16_lane(int(marks + step, 0) + lead, pairs, 1);
  pairs = v128.load16_lane(int(marks + step * 2, 0) + lead, pairs, 2);
  pairs = v128.load16_lane(int(marks + step * 3, 0) + lead, pairs, 3);
  marks += step * 4;
  pairs = v128.load16_lane(int(marks, 0) + lead, pairs, 4);
  pairs = v128.load16_lane(int(marks + step, 0) + lead, pairs, 5);
  pairs = v128.load16_lane(int(marks + step * 2, 0) + lead, pairs, 6);
  return v128.load16_lane(int(marks + step * 3, 0) + lead, pairs, 7);
}

/**
 * `ends` is the first row's last mark. Counts the rows, from the first on, that end in a line feed after which comes
 * neither a space nor a delimiter, so that the next row cannot be blank.
 */
export function countPlainRowEnds(ends: usize, step: usize, rows: i32, delimiter: i32): i32 {
  // As 16-bit numbers, with the line feed as the low byte.
  const least = repeated(0x0001000100010001 * <u64>(((SPACE + 1) << 8) | LF));
  const emptyCell = repeated(0x0001000100010001 * <u64>((delimiter << 8) | LF));
  let row = 0;
  for (; row + 8 <= rows; row += 8, ends += step * 8) {
    const pairs = pairsAt(ends, step, 0);
    const noFeed = i16x8.shl(v128.xor(pairs, least), 8);
    if (v128.any_true(v128.or(v128.or(noFeed, i16x8.sub_sat_u(least, pairs)), i16x8.eq(pairs, emptyCell)))) break;
  }
  return row;
}

/** Makes spans of four cells, and gives a mask of those that are empty. */
function putFourSpans(marks: usize, step: usize, ones: v128, starts: usize, ends: usize): v128 {
  const front = v128.load64_lane(marks + step, v128.load64_zero(marks), 1);
  const back = v128.load64_lane(marks + step * 3, v128.load64_zero(marks + step * 2), 1);
  const from = i32x4.add(i32x4.shuffle(front, back, 0, 2, 4, 6), ones);
  const to = i32x4.shuffle(front, back, 1, 3, 5, 7);
  v128.store(starts, from);
  v128.store(ends, to);
  return i32x4.eq(from, to);
}

/** Makes spans of cells that are not empty, and neither start nor end with a byte below `least`. Returns how many. */
export function putPlainSpans(marks: usize, step: usize, rows: i32, least: i32, starts: usize, ends: usize): i32 {
  const ones = repeated(0x100000001);
  // Of each pair, the high byte is the cell's.
  const leasts = repeated(0x0100010001000100 * <u64>least);
  let row = 0;
  for (; row + 8 <= rows; row += 8, marks += step * 8, starts += 32, ends += 32) {
    const empty = v128.or(
      putFourSpans(marks, step, ones, starts, ends),
      putFourSpans(marks + step * 4, step, ones, starts + 16, ends + 16),
    );
    const edges = i8x16.min_u(pairsAt(marks, step, 0), pairsAt(ends, 4, -2));
    if (v128.any_true(v128.or(empty, i8x16.sub_sat_u(leasts, edges)))) break;
  }
  return row;
}
