import { CLOSE_ARRAY, CLOSE_OBJECT, COMMA, OPEN_ARRAY, OPEN_OBJECT, specialBits } from './inline/json';
import { BACKSLASH, byte, CR, LF, QUOTE, SPACE, TAB } from './inline/text';

/** Where `jsonToLines` is, between one piece of a file and the next. It starts as zeros. */
@unmanaged
class Position {
  place: i32;
  /** Brackets that are open within the record. */
  depth: i32;
  /** 1 in a string, and 2 after a backslash there. */
  inString: i32;
}

const AT_START = 0;
const IN_ARRAY = 1;
const IN_SEQUENCE = 2;
const AFTER_ARRAY = 3;
const TEXT_AFTER_ARRAY = 4;

/**
 * Rewrites a JSON array, or a sequence of objects, as one record a line, and leaves checking the records to the reader
 * of lines. Each line feed of the file becomes a tab, and no other tab is left, so line numbers can still be counted.
 * `out` has room for twice the input. Returns the address after the output.
 */
export function jsonToLines(at: usize, end: usize, out: usize, position: Position): usize {
  let place = position.place;
  let depth = position.depth;
  let inString = position.inString;
  while (at < end) {
    if (inString === 1) {
      const bytes = v128.load(at);
      const plain = min(<usize>ctz(specialBits(bytes) | 0x10000), end - at);
      v128.store(out, bytes);
      at += plain;
      out += plain;
      if (plain === 16 || at === end) continue;
    }
    let next = byte(at++);
    if (inString !== 0) {
      inString = inString === 2 ? 1 : next === BACKSLASH ? 2 : next === QUOTE ? 0 : 1;
    } else if (next === SPACE || next === TAB || next === CR || next === LF) {
      next = next === LF ? TAB : SPACE;
    } else if (place >= AFTER_ARRAY) {
      place = TEXT_AFTER_ARRAY;
      break;
    } else if (place === AT_START && next === OPEN_ARRAY) {
      place = IN_ARRAY;
      next = SPACE;
    } else if (place === IN_ARRAY && depth === 0 && (next === COMMA || next === CLOSE_ARRAY)) {
      if (next === CLOSE_ARRAY) place = AFTER_ARRAY;
      next = LF;
    } else {
      if (place === AT_START) place = IN_SEQUENCE;
      if (next === QUOTE) inString = 1;
      if (next === OPEN_OBJECT || next === OPEN_ARRAY) depth++;
      if ((next === CLOSE_OBJECT || next === CLOSE_ARRAY) && depth > 0 && --depth === 0 && place === IN_SEQUENCE) {
        store<u8>(out++, next);
        next = LF;
      }
    }
    store<u8>(out++, next);
  }
  position.place = place;
  position.depth = depth;
  position.inString = inString;
  return out;
}
