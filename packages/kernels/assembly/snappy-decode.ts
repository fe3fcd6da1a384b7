import { copy, int, setInt } from './inline/bytes';
import { copyMatch } from './inline/matches';

// Snappy is a series of elements. The low two bits of an element's tag say whether it is a literal, whose bytes follow,
// or a match with an offset of 1, 2 or 4 bytes.
//
//   state: [ from: i32 ][ to: i32 ][ bytes of a literal that are still to come: i32 ]
//
// The two quick loops are exported only so that they are not inlined: alone, each has registers for all of its values.
// Their tests stand in `if`s of their own, since the compiler would turn `||` into a chain of conditional moves.

/** For each tag: [ length: u8 ][ the same if it is a match: u8 ][ the offset's high bits: u16 ][ a mask for the rest: u32 ] */
const TAGS = memory.data(256 * 8, 8);
/** The length of the elements that a quick loop leaves alone. */
const RARE = 255;
/** Each time that the loop for pairs finds few, twice as many elements pass before it is tried again. */
const MOST_MISSES = 13;

function describeTags(): void {
  for (let tag = 0; tag < 256; tag++) {
    const kind = tag & 3;
    const length = kind === 1 ? ((tag >> 2) & 7) + 4 : (tag >> 2) + 1;
    const entry = TAGS + (tag << 3);
    store<u8>(entry, kind === 3 ? RARE : length);
    store<u8>(entry, kind === 0 || kind === 3 ? RARE : length, 1);
    // A literal is given an offset that passes the quick loop's tests.
    store<u16>(entry, kind === 0 ? length : kind === 1 ? (tag >> 5) << 8 : 0, 2);
    store<u32>(entry, kind === 1 ? 0xff : kind === 2 ? 0xffff : 0, 4);
  }
}

/** `entry` is the tag's place in the table, and `bytes` are those that follow the tag. */
function offsetOf(entry: u32, bytes: u32): u32 {
  return (bytes & load<u32>(entry, TAGS + 4)) + load<u16>(entry, TAGS + 2);
}

/**
 * Integers of 8 bytes mostly come as a pair: a literal with the low bytes, and a match with the rest. One load has both
 * tags, and one store writes both parts. A value that repeats is a match 8 bytes back. This decodes those two forms,
 * and reads and writes at most `count` times 8 bytes.
 */
export function decodeSnappyPairs(state: usize, first: u32, count: i32): void {
  let from = <u32>int(state, 0);
  let to = <u32>int(state, 1);
  for (; count > 0; count--) {
    const word = load<u64>(from);
    const tag = <u32>word & 0xff;
    // Any tag but that of a literal of 1 to 4 bytes, which is 4 times its length less 4.
    if (tag & 0xf3) {
      const length = <u32>load<u8>(tag << 3, TAGS + 1);
      if (length === RARE) break;
      if (offsetOf(tag << 3, <u32>word >> 8) !== 8) break;
      if (to - first < 8) break;
      if (count < 8) break;
      const value = v128.load64_splat(to - 8);
      v128.store(to, value);
      v128.store(to, value, 16);
      v128.store(to, value, 32);
      v128.store(to, value, 48);
      to += length;
      from += (tag & 3) + 1;
      count -= 7;
      continue;
    }
    const match = <u32>(word >> (word * 2 + 16));
    const entry = (match & 0xff) << 3;
    const length = (tag >> 2) + 1 + load<u8>(entry, TAGS + 1);
    if (length > 8) break;
    const offset = offsetOf(entry, match >> 8);
    if (offset < length) break;
    if (offset > to - first) break;
    store<u64>(to, (word >> 8) ^ (((word >> 8) ^ load<u64>(to - offset)) & ((<u64>-1) << (tag * 2 + 8))));
    to += length;
    from = from + (tag >> 2) + 3 + (match & 3);
  }
  setInt(state, 0, from);
  setInt(state, 1, to);
}

/**
 * Decodes at most `count` elements of up to 32 bytes. Literals and matches alternate unpredictably, so one path serves
 * both. Where the next tag lies depends on this one, so it is fetched for both cases before the choice is made.
 */
export function decodeShortSnappy(state: usize, first: u32, count: i32): void {
  let from = <u32>int(state, 0);
  let to = <u32>int(state, 1);
  let tag = <u32>load<u8>(from);
  for (; count > 0; count--) {
    const entry = tag << 3;
    const kind = tag & 3;
    const length = <u32>load<u8>(entry, TAGS);
    const offset = offsetOf(entry, load<u32>(from, 1));
    if (offset > to - first) break;
    if (length > 32) break;
    if (offset < length) break;
    const source = select<u32>(to - offset, from + 1, kind);
    v128.store(to, v128.load(source));
    if (length > 16) v128.store(to, v128.load(source, 16), 16);
    to += length;
    const afterLiteral = <u32>load<u8>(from + (tag >> 2), 2);
    const afterMatch = <u32>load<u8>(from + kind, 1);
    from += select<u32>(kind, (tag >> 2) + 1, kind) + 1;
    tag = select(afterMatch, afterLiteral, kind);
  }
  setInt(state, 0, from);
  setInt(state, 1, to);
}

/**
 * Decodes until the output reaches `goal` or the input has no whole element left. `first` is the oldest output that a
 * match may repeat. Returns false if an element reaches before that, or a match past `toEnd`.
 */
export function decodeSnappy(state: usize, fromEnd: i32, first: i32, goal: i32, toEnd: i32): bool {
  if (load<u8>(TAGS) === 0) describeTags();
  let from = int(state, 0);
  let to = int(state, 1);
  let literal = <u32>int(state, 2);
  let misses = 0;
  while (true) {
    if (literal > 0) {
      const count = min(literal, <u32>min(fromEnd - from, toEnd - to));
      copy(to, from, count);
      from += count;
      to += count;
      literal -= count;
      if (literal > 0) break;
    }
    setInt(state, 0, from);
    setInt(state, 1, to);
    decodeSnappyPairs(state, first, min(fromEnd - from, goal - to) >> 3);
    misses = int(state, 1) - to >= 32 ? 0 : min(misses + 1, MOST_MISSES);
    // An even number, so that with the careful step below, the next try begins on the other element of a pair.
    const wait = ((1 << misses) >> 4) << 1;
    if (wait > 0)
      decodeShortSnappy(state, first, min(wait, min((fromEnd - int(state, 0)) / 33, (goal - int(state, 1)) >> 5)));
    from = int(state, 0);
    to = int(state, 1);
    if (from >= fromEnd || to >= goal) break;

    const tag = <i32>load<u8>(from);
    const kind = tag & 3;
    const extra = kind === 0 ? max((tag >> 2) - 59, 0) : kind === 3 ? 4 : kind;
    if (from + 1 + extra > fromEnd) break;
    const number = load<u32>(from, 1) & <u32>(((<u64>1) << (extra << 3)) - 1);
    from += 1 + extra;
    if (kind === 0) {
      literal = (extra === 0 ? <u32>tag >> 2 : number) + 1;
      if (literal === 0) return false;
      continue;
    }
    const length = kind === 1 ? ((tag >> 2) & 7) + 4 : (tag >> 2) + 1;
    const offset = kind === 1 ? number + ((tag >> 5) << 8) : number;
    if (offset - 1 >= <u32>(to - first) || length > toEnd - to) return false;
    copyMatch(to, offset, length);
    to += length;
  }
  setInt(state, 0, from);
  setInt(state, 1, to);
  setInt(state, 2, literal);
  return true;
}
