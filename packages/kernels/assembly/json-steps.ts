import { setInt } from './inline/bytes';
import {
  afterLiteral,
  afterNumber,
  afterString,
  IS_ESCAPED,
  IS_MISSING,
  IS_NUMBER,
  IS_STRING,
  kindOfLiteral,
  nextSpecial,
  startsNumber,
} from './inline/json';
import { byte, QUOTE, ScanResult, SPACE } from './inline/text';

// Reads nested records by replaying steps learnt from earlier ones. A step is all the text between two scalars:
//
//     {"id":7,"tags":[{"k":"a"},{"k":"b"}]}⏎
//     └────┘ └────────────┘   └────┘   └──┘
//
// From the same place in a record, the same text is well-formed and opens and closes the same containers. So a step costs
// one comparison, and only scalars are parsed. `formats/src/json/record-steps.ts` learns the steps and lays them out.

/** The records of a batch, or the items of all the arrays at one path. */
@unmanaged
class Scope {
  count: i32;
  capacity: i32;
}

/** The values at one path: a cell for each row of its scope. */
@unmanaged
class Cells {
  kinds: usize;
  starts: usize;
  ends: usize;
  scope: Scope;
}

@unmanaged
class Step {
  text: usize;
  length: usize;
  /** The next step to try from the same place. */
  other: usize;
  actions: usize;
  actionsEnd: usize;
  /** Where the scalar after it goes, or 0. */
  cells: usize;
  /** The address that holds the first step after that scalar, or 0 if this step ends the record. */
  place: usize;
}

@unmanaged
class Action {
  what: i32;
  target: usize;
  /** A place in the step's text, or the scope of an array's items. */
  operand: usize;
  kind: i32;
}

/** One more row in a scope. */
const ITEM = 0;
/** A container opens or closes. Its cell's span is its text, or the rows of its items. */
const OPEN_TEXT = 1;
const CLOSE_TEXT = 2;
const OPEN_ITEMS = 3;

// Why `jsonFollowSteps` has stopped, if not at the end of the batch.
const UNKNOWN_STEP = 1;
const NO_ROOM = 2;

function leadsOn(step: Step, at: usize): bool {
  let done: usize = 0;
  while (true) {
    const same = <usize>ctz(~i8x16.bitmask(i8x16.eq(v128.load(at + done), v128.load(step.text + done))));
    done += same;
    if (done >= step.length) break;
    if (same < 16) return false;
  }
  // Where a blank or a bracket follows, a longer step is meant.
  const next = byte(at + step.length);
  return step.place === 0 || (next > SPACE && (next | 0x20) < 0x7b);
}

/** Gives 0, or why the record cannot be read. */
function act(step: Step, at: usize): i32 {
  for (let address = step.actions; address < step.actionsEnd; address += offsetof<Action>()) {
    const action = changetype<Action>(address);
    if (action.what === ITEM) {
      const scope = changetype<Scope>(action.target);
      if (scope.count++ === scope.capacity) return NO_ROOM;
      continue;
    }
    const cells = changetype<Cells>(action.target);
    const row = cells.scope.count - 1;
    const place = action.what <= CLOSE_TEXT ? <i32>(at + action.operand) : changetype<Scope>(action.operand).count;
    if (action.what === OPEN_TEXT || action.what === OPEN_ITEMS) {
      // Of two fields with one name the last counts, but here their members would mingle.
      if (byte(cells.kinds + row) !== IS_MISSING) return UNKNOWN_STEP;
      store<u8>(cells.kinds + row, action.kind);
      setInt(cells.starts, row, place);
    } else {
      setInt(cells.ends, row, place);
    }
  }
  return 0;
}

/**
 * Notes the cells of as many records as the steps from `first` lead through, and returns their number. The caller has
 * marked every cell as missing. Cells past the last record's are left half noted.
 */
export function jsonFollowSteps(at: usize, stop: usize, first: usize, records: Scope, result: ScanResult): i32 {
  let rows = 0;
  result.faults = 0;
  result.detail = 0;
  for (result.next = at; at < stop && rows < records.capacity; result.next = at) {
    records.count = rows + 1;
    for (let place = first; place !== 0; ) {
      let address = load<usize>(place);
      while (address !== 0 && !leadsOn(changetype<Step>(address), at)) address = changetype<Step>(address).other;
      const step = changetype<Step>(address);
      const trouble = address === 0 ? UNKNOWN_STEP : act(step, at);
      if (trouble !== 0) {
        result.detail = trouble;
        return rows;
      }
      at += step.length;
      place = step.place;
      if (place === 0) break;

      let start = at;
      let end: usize = 0;
      let kind = IS_STRING;
      if (byte(at) === QUOTE) {
        end = nextSpecial(++start);
        at = end + 1;
        if (byte(end) !== QUOTE) {
          kind = IS_ESCAPED;
          at = afterString(end);
          end = at - 1;
        }
      } else if (startsNumber(byte(at))) {
        kind = IS_NUMBER;
        end = at = afterNumber(at);
      } else {
        kind = kindOfLiteral(at);
        end = at = afterLiteral(at);
      }
      const cells = changetype<Cells>(step.cells);
      if (at === 0 || (step.cells !== 0 && byte(cells.kinds + cells.scope.count - 1) !== IS_MISSING)) {
        result.detail = UNKNOWN_STEP;
        return rows;
      }
      if (step.cells === 0) continue;
      const row = cells.scope.count - 1;
      store<u8>(cells.kinds + row, kind);
      setInt(cells.starts, row, <i32>start);
      setInt(cells.ends, row, <i32>end);
    }
    rows++;
  }
  return rows;
}
