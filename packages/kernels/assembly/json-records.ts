import { compareBytes, int, setInt } from './inline/bytes';
import {
  afterBlanks,
  afterLiteral,
  afterNumber,
  afterString,
  CLOSE_OBJECT,
  COLON,
  COMMA,
  IS_ESCAPED,
  IS_MISSING,
  IS_NESTED,
  IS_NUMBER,
  IS_STRING,
  kindOfLiteral,
  nextSpecial,
  OPEN_ARRAY,
  OPEN_OBJECT,
  startsNumber,
  unescapeTo,
} from './inline/json';
import { LEADS, Lead, MOST_LEADS, repeats } from './inline/json-lead';
import { afterBreak, byte, CR, findBreak, LF, MOST_FAULTS, putFault, QUOTE, ScanResult, TAB } from './inline/text';
import { jsonIndexAlike } from './json-alike';

// Checks every byte of JSON Lines against the grammar, and notes where the wanted values lie. Column c of row r is entry
// c * mostRows + r of `kinds`, `starts` and `ends`. The span of a string leaves out its quotes.

// Which records `jsonIndex` takes. Between these two is 1, for any object.
const ANY_VALUE = 0;
/** Objects with no other fields than those wanted, in the same order. */
const THESE_FIELDS = 2;

const MALFORMED = 0;
const TOO_DEEP = 1;

/** What the last failed step found, and the kind of the last value. */
let fault = MALFORMED;
let kind = 0;

/** Steps over an object or an array. `stack` gets the closing bracket of each one that is open. */
function afterContainer(at: usize, mostDepth: i32, stack: usize): usize {
  let depth = 0;
  while (true) {
    const first = byte(at);
    const opens = first === OPEN_OBJECT || first === OPEN_ARRAY;
    if (opens) {
      if (depth >= mostDepth) {
        fault = TOO_DEEP;
        return 0;
      }
      store<u8>(stack + depth++, first + 2);
      at++;
    } else {
      at = first === QUOTE ? afterString(at + 1) : startsNumber(first) ? afterNumber(at) : afterLiteral(at);
      if (at === 0) return 0;
    }
    at = afterBlanks(at);
    if (!opens || byte(at) === first + 2) {
      for (; byte(at) === byte(stack + depth - 1); at = afterBlanks(at + 1)) if (--depth === 0) return at + 1;
      if (byte(at) !== COMMA) return 0;
      at = afterBlanks(at + 1);
    }
    if (byte(stack + depth - 1) === CLOSE_OBJECT) {
      at = byte(at) === QUOTE ? afterString(at + 1) : 0;
      if (at === 0) return 0;
      at = afterBlanks(at);
      if (byte(at) !== COLON) return 0;
      at = afterBlanks(at + 1);
    }
  }
}

function afterValue(at: usize, mostDepth: i32, stack: usize): usize {
  const first = byte(at);
  if (first === QUOTE) {
    at = nextSpecial(at + 1);
    kind = IS_STRING;
    if (byte(at) === QUOTE) return at + 1;
    kind = IS_ESCAPED;
    return afterString(at);
  }
  if (startsNumber(first)) {
    kind = IS_NUMBER;
    return afterNumber(at);
  }
  const opens = first === OPEN_OBJECT || first === OPEN_ARRAY;
  kind = opens ? IS_NESTED : kindOfLiteral(at);
  return opens ? afterContainer(at, mostDepth, stack) : afterLiteral(at);
}

function putCell(cell: i32, start: usize, end: usize, kinds: usize, starts: usize, ends: usize): void {
  const quotes = <i32>((kind & (IS_STRING | IS_ESCAPED)) !== 0);
  store<u8>(kinds + cell, kind);
  setInt(starts, cell, <i32>start + quotes);
  setInt(ends, cell, <i32>end - quotes);
}

/** Looks from `expected` on and then round from the start, because records tend to have their fields in one order. */
function findName(name: usize, length: i32, names: usize, count: i32, expected: i32): i32 {
  let column = expected;
  for (let tried = 0; tried < count; tried++, column++) {
    if (column === count) column = 0;
    const start = int(names, column);
    if (int(names, column + 1) - start === length && compareBytes(start, length, name, length) === 0) return column;
  }
  return -1;
}

/**
 * After a record that differs from the one before, this many take the general path before the fast one is tried again.
 */
const PATIENCE = 16;

/**
 * Finds the fields whose names lie between the `count + 1` addresses in `names`; the caller has marked every cell as
 * missing. It stops at a record that is not what it `takes`. With a `count` of -1,
 * each whole record is a cell. `spare` has room for the longest line. Returns the number of rows.
 */
export function jsonIndex(
  at: usize,
  stop: usize,
  end: usize,
  names: usize,
  count: i32,
  takes: i32,
  mostDepth: i32,
  mostRows: i32,
  kinds: usize,
  starts: usize,
  ends: usize,
  spare: usize,
  faults: usize,
  result: ScanResult,
): i32 {
  let rows = 0;
  let lines = 0;
  let nextTry = 0;
  result.faults = 0;
  memory.fill(LEADS, 0, (MOST_LEADS + 1) * offsetof<Lead>());
  result.detail = 0;
  for (; at < stop && rows < mostRows && result.faults < MOST_FAULTS; lines++) {
    const first = afterBlanks(at);
    if (byte(first) === LF || byte(first) === CR) {
      at = afterBreak(first, end);
      continue;
    }
    let next = first;
    let misfit = false;
    let place = 0;
    fault = MALFORMED;
    if (count < 0 || byte(first) !== OPEN_OBJECT) {
      next = afterValue(first, mostDepth, spare);
      misfit = count >= 0 && takes !== ANY_VALUE;
      if (count < 0) putCell(rows, first, next, kinds, starts, ends);
    } else if (byte(afterBlanks(first + 1)) === CLOSE_OBJECT) {
      next = afterBlanks(first + 1) + 1;
    } else {
      let expected = 0;
      do {
        const lead = changetype<Lead>(LEADS + <usize>min(place++, MOST_LEADS) * offsetof<Lead>());
        let column = lead.column;
        let value = next + lead.length;
        if (!repeats(lead, next)) {
          const from = next;
          let name = afterBlanks(next + 1) + 1;
          next = 0;
          if (byte(name - 1) !== QUOTE) break;
          let colon = nextSpecial(name) + 1;
          let length = <i32>(colon - name) - 1;
          if (byte(colon - 1) !== QUOTE) {
            colon = afterString(colon - 1);
            if (colon === 0) break;
            length = <i32>(unescapeTo(spare, name, colon - 1) - spare);
            name = spare;
          }
          column = findName(name, length, names, count, expected);
          colon = afterBlanks(colon);
          if (byte(colon) !== COLON) break;
          value = afterBlanks(colon + 1);
          lead.text = from;
          lead.length = value - from;
          lead.column = column;
        }
        if (column < expected) {
          if (takes === THESE_FIELDS) misfit = true;
        }
        value = afterBlanks(value);
        next = afterValue(value, mostDepth - 1, spare);
        if (next === 0) break;
        if (column >= 0) {
          putCell(column * mostRows + rows, value, next, kinds, starts, ends);
          expected = column + 1;
        }
        next = afterBlanks(next);
      } while (byte(next) === COMMA);
      next = next !== 0 && byte(next) === CLOSE_OBJECT ? next + 1 : 0;
    }
    if (next !== 0) next = afterBlanks(next);
    if (next === 0 || (byte(next) !== LF && byte(next) !== CR)) {
      next = findBreak(first, end, LF);
      putFault(faults, result, first, next, fault);
      for (let column = 0; column < count; column++) store<u8>(kinds + column * mostRows + rows, IS_MISSING);
    } else if (misfit) {
      result.detail = 1;
      break;
    } else {
      rows++;
      if (rows > nextTry && place > 0 && place <= MOST_LEADS) {
        const alike = jsonIndexAlike(afterBreak(next, end), stop, place, rows, mostRows, kinds, starts, ends, result);
        rows += alike;
        lines += alike;
        if (alike === 0) nextTry = rows + PATIENCE;
        at = result.next;
        continue;
      }
    }
    at = afterBreak(next, end);
  }
  result.next = at;
  result.lines = lines;
  return rows;
}

/**
 * Checks that each span is one JSON value, and copies it to `out` on a line of its own. It notes the copy as `jsonIndex`
 * would a whole record, but a span that is no JSON gets the kind 0. Returns how many those are.
 */
export function jsonIndexSpans(
  starts: usize,
  ends: usize,
  nulls: usize,
  count: i32,
  mostDepth: i32,
  spare: usize,
  out: usize,
  kinds: usize,
  cellStarts: usize,
  cellEnds: usize,
): i32 {
  let malformed = 0;
  for (let row = 0; row < count; row++) {
    const start = out;
    const state = nulls === 0 ? 0 : byte(nulls + row);
    for (let at = <usize>int(starts, row); state === 0 && at < <usize>int(ends, row); at++)
      store<u8>(out++, byte(at) === LF || byte(at) === CR ? TAB : byte(at));
    store<u8>(out++, LF);
    const first = afterBlanks(start);
    let end = afterValue(first, mostDepth, spare);
    if (end === 0 || afterBlanks(end) !== out - 1) {
      kind = state;
      end = first;
      malformed += <i32>(state === 0);
    }
    putCell(row, first, end, kinds, cellStarts, cellEnds);
  }
  return malformed;
}
