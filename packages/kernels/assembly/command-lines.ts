import { copy, int } from './inline/bytes';

/** Copies spans to `out`, with a line feed after each, and returns the address after the last. */
export function joinCommandLines(starts: usize, ends: usize, count: i32, out: usize): usize {
  for (let i = 0; i < count; i++) {
    const length = int(ends, i) - int(starts, i);
    copy(out, int(starts, i), length);
    store<u8>(out + length, 10);
    out += length + 1;
  }
  return out;
}
