import { copy, int, setInt } from './inline/bytes';

// A backtracking matcher for regular expressions on ASCII text. `operators/patterns.ts` of the expressions package
// makes its programs, in which no step is taken twice. A step is 32 bytes:
//
//   kind | least, slot or jump | most | unused | set: a byte for each low half of a code, with a bit for each high half

const ONE = 0;
const GREEDY = 1;
const LAZY = 2;
const MARK = 3;
const SPLIT = 4;
const JUMP = 5;
const START = 6;
const END = 7;
const BOUNDARY = 8;
const STEP_BYTES = 32;
const SET = 16;
const NULL = 1;
const UNDEFINED = 3;

/** The choices that can be made again: a step, where it ended, and the furthest that it can be made to end. */
const CHOICES = memory.data(256 * 12);
/** Where each group starts and ends, or 0. */
const MARKS = memory.data(512 * 4);

function isAscii(start: i32, end: i32): bool {
  let beyond = i8x16.splat(0);
  let at = start;
  for (; at + 16 <= end; at += 16) beyond = v128.or(beyond, v128.load(at));
  return (i8x16.bitmask(beyond) | (i8x16.bitmask(v128.load(at)) & ((1 << (end - at)) - 1))) === 0;
}

function isIn(step: usize, at: i32): bool {
  const code = <i32>load<u8>(at);
  return ((<i32>load<u8>(step + (code & 15), SET) >> (code >> 4)) & 1) !== 0;
}

/** A bit for each of the next 16 characters that is not in a step's set. */
function lanesOutside(step: usize, at: i32): i32 {
  const bytes = v128.load(at);
  const rows = v128.swizzle(v128.load(step, SET), v128.and(bytes, i8x16.splat(15)));
  const bits = v128.swizzle(i64x2(0x8040201008040201, 0), v128.and(i16x8.shr_u(bytes, 4), i8x16.splat(15)));
  return i8x16.bitmask(i8x16.eq(v128.and(rows, bits), i8x16.splat(0)));
}

/** Where the characters that are in a step's set end, or with a `flip` of 0xffff, those that are not. */
function endOfRun(step: usize, at: i32, end: i32, flip: i32): i32 {
  for (; at < end; at += 16) {
    const others = lanesOutside(step, at) ^ flip;
    if (others !== 0) return min(at + ctz(others), end);
  }
  return end;
}

/** A bit for each of the next 16 places at which three steps in a row, each of one character, all fit. */
function placesOfThree(step: usize, at: i32): i32 {
  const second = lanesOutside(step + STEP_BYTES, at + 1);
  return (lanesOutside(step, at) | second | lanesOutside(step + 2 * STEP_BYTES, at + 2)) ^ 0xffff;
}

/** Most patterns have a word, whose first letters rule out far more places than one does. */
function beginsWord(step: usize): bool {
  return int(step, 0) === ONE && int(step + STEP_BYTES, 0) === ONE && int(step + 2 * STEP_BYTES, 0) === ONE;
}

/** The first place from `at` on at which a word may begin, or `end`. */
function nextWord(step: usize, at: i32, end: i32): i32 {
  for (; at < end; at += 16) {
    const places = placesOfThree(step, at);
    if (places !== 0) return min(at + ctz(places), end);
  }
  return end;
}

/** The last such place from `start` up to `at`, or `start`. */
function lastWord(step: usize, start: i32, at: i32): i32 {
  for (; at > start; at -= 16) {
    const places = placesOfThree(step, at - 15);
    if (places !== 0) return max(at + 16 - clz(places), start);
  }
  return start;
}

function remember(choice: usize, step: usize, at: i32, furthest: i32): usize {
  store<i32>(choice, <i32>step);
  store<i32>(choice, at, 4);
  store<i32>(choice, furthest, 8);
  return choice + 12;
}

/** Where a match that starts at `at` ends, or -1. */
function matchAt(steps: usize, start: i32, at: i32, end: i32): i32 {
  let step = steps;
  let choice = CHOICES;
  while (true) {
    const kind = int(step, 0);
    let fits = true;
    if (kind === ONE) {
      fits = at < end && isIn(step, at++);
    } else if (kind <= LAZY) {
      const longest = endOfRun(step, at, at + min(end - at, int(step, 2)), 0);
      const shortest = at + int(step, 1);
      fits = longest >= shortest;
      at = kind === GREEDY ? longest : shortest;
      if (longest > shortest) choice = remember(choice, step, at, kind === GREEDY ? shortest : longest);
    } else if (kind === MARK) {
      choice = remember(choice, step, 0, 0);
      setInt(MARKS, int(step, 1), at);
    } else if (kind === SPLIT) choice = remember(choice, step, at, 0);
    else if (kind === JUMP) step += (int(step, 1) - 1) * STEP_BYTES;
    else if (kind === START) fits = at === start;
    else if (kind === END) fits = at === end;
    else if (kind === BOUNDARY) fits = (at > start && isIn(step, at - 1)) !== (at < end && isIn(step, at));
    else return at;
    step += STEP_BYTES;

    while (!fits) {
      if (choice === CHOICES) return -1;
      choice -= 12;
      const earlier = <usize>load<i32>(choice);
      const made = int(earlier, 0);
      at = load<i32>(choice, 4);
      fits = made !== MARK;
      if (made === MARK) setInt(MARKS, int(earlier, 1), 0);
      else if (made === SPLIT) step = earlier + int(earlier, 1) * STEP_BYTES;
      else {
        const furthest = load<i32>(choice, 8);
        at += made === GREEDY ? -1 : 1;
        step = earlier + STEP_BYTES;
        if (made === GREEDY && beginsWord(step)) at = lastWord(step, furthest, at);
        else if (made === GREEDY && int(step, 0) === ONE) while (at > furthest && !isIn(step, at)) at--;
        if (at !== furthest) choice = remember(choice, earlier, at, furthest);
      }
    }
  }
}

/** Finds the first match from `at` on, and puts its bounds in the first two marks. */
function search(steps: usize, start: i32, at: i32, end: i32): bool {
  let first = steps;
  while (int(first, 0) === MARK) first += STEP_BYTES;
  const needsFirst = int(first, 0) <= LAZY && int(first, 1) > 0;
  const needsWord = beginsWord(first);
  for (; at <= end; at++) {
    if (needsWord) {
      at = nextWord(first, at, end);
      if (at === end) break;
    } else if (needsFirst) at = endOfRun(first, at, end, 0xffff);
    const last = matchAt(steps, start, at, end);
    if (last >= 0) {
      setInt(MARKS, 0, at);
      setInt(MARKS, 1, last);
      return true;
    }
    if (int(first, 0) === START) break;
  }
  return false;
}

/**
 * Writes each row's `groups` as spans with their states, and makes a row without a match null. Lists in `others` the
 * rows that are not all ASCII, and returns their number.
 */
export function matchPattern(
  starts: usize,
  ends: usize,
  count: i32,
  steps: usize,
  groups: i32,
  outStarts: usize,
  outEnds: usize,
  states: usize,
  nulls: usize,
  others: usize,
): i32 {
  let listed = 0;
  for (let row = 0, item = 0; row < count; row++) {
    const start = int(starts, row);
    const end = int(ends, row);
    const ascii = isAscii(start, end);
    if (!ascii) setInt(others, listed++, row);
    for (let group = 0; group < groups; group++) store<i64>(MARKS + (group << 3), 0);
    store<u8>(nulls + row, ascii && search(steps, start, start, end) ? 0 : NULL);
    for (let group = 0; group < groups; group++, item++) {
      setInt(outStarts, item, int(MARKS, group * 2));
      setInt(outEnds, item, int(MARKS, group * 2 + 1));
      store<u8>(states + item, int(MARKS, group * 2) === 0 ? UNDEFINED : 0);
    }
  }
  return listed;
}

/** Replaces the first match or `all`, none of which may be empty. `others` is as for `matchPattern`. */
export function replacePattern(
  starts: usize,
  ends: usize,
  count: i32,
  steps: usize,
  all: bool,
  replacement: usize,
  size: i32,
  out: usize,
  outStarts: usize,
  outEnds: usize,
  others: usize,
): i32 {
  let listed = 0;
  for (let row = 0; row < count; row++) {
    const start = int(starts, row);
    const end = int(ends, row);
    let at = start;
    let goesOn = isAscii(start, end);
    if (!goesOn) setInt(others, listed++, row);
    setInt(outStarts, row, <i32>out);
    for (; goesOn && search(steps, start, at, end); goesOn = all) {
      copy(out, at, int(MARKS, 0) - at);
      out += int(MARKS, 0) - at;
      copy(out, replacement, size);
      out += size;
      at = int(MARKS, 1);
    }
    copy(out, at, end - at);
    out += end - at;
    setInt(outEnds, row, <i32>out);
  }
  return listed;
}

/** Removes every character that is in the set of `step`. `others` is as for `matchPattern`. */
export function removeClass(
  starts: usize,
  ends: usize,
  count: i32,
  step: usize,
  out: usize,
  outStarts: usize,
  outEnds: usize,
  others: usize,
): i32 {
  let listed = 0;
  for (let row = 0; row < count; row++) {
    const end = int(ends, row);
    if (!isAscii(int(starts, row), end)) setInt(others, listed++, row);
    setInt(outStarts, row, <i32>out);
    for (let at = int(starts, row); at < end; at += 16) {
      let kept = lanesOutside(step, at) & ((1 << min(end - at, 16)) - 1);
      for (; kept !== 0; kept &= kept - 1) store<u8>(out++, load<u8>(at + ctz(kept)));
    }
    setInt(outEnds, row, <i32>out);
  }
  return listed;
}
