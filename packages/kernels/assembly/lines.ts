import { int, setInt } from './inline/bytes';
import { bitsBefore, bitsOf, byte, CR, LF, putFourMarks, repeatedByte } from './inline/text';

/** Counts the bytes that are `mark`, and with `loneCr` also each CR that no LF follows. */
export function countLineEnds(at: usize, end: usize, mark: i32, loneCr: bool): i32 {
  const marks = repeatedByte(mark);
  const returns = repeatedByte(CR);
  let count = 0;
  for (; at < end; at += 64) {
    let bits = bitsOf(at, marks);
    if (loneCr) bits |= bitsOf(at, returns) & ~(bitsOf(at + 1, marks) & bitsBefore(at + 1, end));
    count += <i32>popcnt(bits & bitsBefore(at, end));
  }
  return count;
}

/**
 * Makes a span of each whole line that starts before `stop`, without its LF or CRLF, and returns how many. The entry of
 * `starts` after the last is where the next line starts. Both arrays need room for 64 more than `most`.
 */
export function splitLines(at: usize, stop: usize, end: usize, most: i32, starts: usize, ends: usize): i32 {
  const feeds = repeatedByte(LF);
  let found = 0;
  for (let block = at; block < end && found < most; block += 64) {
    let bits = bitsOf(block, feeds) & bitsBefore(block, end);
    let out = ends + ((<usize>found) << 2);
    found += <i32>popcnt(bits);
    do {
      bits = putFourMarks(out, block, bits);
      out += 16;
    } while (bits !== 0);
  }
  found = min(found, most);
  let count = 0;
  for (; count < found && at < stop; count++) {
    const feed = <usize>int(ends, count);
    setInt(starts, count, <i32>at);
    setInt(ends, count, <i32>feed - (<i32>(byte(feed - 1) === CR) & <i32>(feed > at)));
    at = feed + 1;
  }
  setInt(starts, count, <i32>at);
  return count;
}
