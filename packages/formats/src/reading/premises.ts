// Finds the cells of a batch that break what a plan has taken from the sample.
import { type Arena, columnValues, firstUnlike, recordsOf, unlike } from '@millrace/columns';
import {
  AMOUNT,
  type Batch,
  type Column,
  fieldOf,
  MARKER,
  type Member,
  membersOf,
  type Premise,
  type Spans,
  WHOLE_RECORD,
} from '@millrace/core';
import { excerpt, option } from '../messages.ts';

/** A quick way past the cells that are certainly fine: the next row that is not, or `rows`. */
type Search = (arena: Arena, spans: Spans, from: number, rows: number) => number;

interface Test {
  readonly search: Search;
  breaks(cell: string): boolean;
  /** What is wrong with such a cell, and the cure. */
  readonly reason: string;
}

export const everyRow: Search = (_arena, _spans, from) => from;

const numeralSearch =
  (words: boolean): Search =>
  ({ kernels }, { start, end }, from, rows) =>
    kernels.findNonNumeral(start.byteOffset, end.byteOffset, from, rows, Number(words));

const endsInZero: Search = ({ kernels }, { start, end }, from, rows) =>
  kernels.findPaddedInteger(start.byteOffset, end.byteOffset, from, rows);

const isNoNumber = (cell: string) => Number.isNaN(Number(cell));

function testOf({ member, path, cells, like = '' }: Premise): Test {
  const declaring = (type: string) => option('types', { [member]: type });
  const toNumbers = `To read numbers, set ${option('nulls')} or ${option('thousands')} for such cells, or ${declaring('number?')}.`;
  const amongNumbers = path
    ? `is text among the numbers of '${[member, ...path].join('.')}'. Convert it with Number().`
    : `is text among numbers. Set ${declaring('number?')}, or convert it with Number().`;
  switch (cells) {
    case 'numbers':
      return { search: everyRow, breaks: () => true, reason: amongNumbers };
    case 'unquoted':
      return { search: everyRow, breaks: (cell) => AMOUNT.test(cell), reason: amongNumbers };
    case 'unmarked':
      return {
        search: everyRow,
        breaks: (cell) => AMOUNT.test(cell) || MARKER.test(cell),
        reason: `${amongNumbers} If it means null, filter it out.`,
      };
    case 'numerals':
      return { search: numeralSearch(false), breaks: isNoNumber, reason: `is used as a number. ${toNumbers}` };
    case 'unformatted':
      return {
        search: numeralSearch(true),
        breaks: (cell) => AMOUNT.test(cell) && isNoNumber(cell),
        reason: `is used as a number, but is formatted text. ${toNumbers}`,
      };
    case 'unpadded':
      return {
        search: endsInZero,
        breaks: (cell) => /^-?\d+\.0+$/.test(cell),
        reason: `would not match the same number with no point. Set ${option('nulls')} to read numbers, or ${declaring('string')}.`,
      };
    case 'alike': {
      const isDate = /^\d/.test(like);
      const kind = isDate ? /^\d{4}-\d\d-\d\d/ : /^(true|false)$/i;
      const isUnlike = unlike(like);
      const cure = path
        ? 'Convert it with Date.parse().'
        : `Set ${declaring(isDate ? 'date?' : 'boolean?')}, or ${declaring('string')} to compare text.`;
      return {
        search: (...cells) => firstUnlike(...cells, like),
        breaks: (cell) => kind.test(cell) && isUnlike(cell),
        reason: `is not written as '${like}' is. ${cure}`,
      };
    }
  }
}

/** Whether there may be text at a path inside a column's values, by how they are stored. */
function mayHoldText(column: Column | undefined, path: readonly Member[]): boolean {
  if (column?.kind !== 'struct' || column.type.kind !== 'struct')
    return ['utf8', 'dictionary', 'encoded', 'list'].includes(column?.kind ?? '');
  return mayHoldText(column.fields[column.type.fields.findIndex(({ name }) => name === path[0])], path.slice(1));
}

/** The rows in which a premise's cell is text that is not empty, and that text. `search` may pass over some. */
export function* textsIn(
  arena: Arena,
  batch: Batch,
  { member, path = [] }: Premise,
  search: Search,
): Generator<[number, string]> {
  const { shape, length } = batch;
  const isWhole = shape.kind === 'value';
  const column = batch.columns[isWhole ? 0 : membersOf(shape).map(String).indexOf(String(member))];
  const steps = isWhole && member !== WHOLE_RECORD ? [member, ...path] : path;
  if (column?.kind === 'utf8' && steps.length === 0) {
    const { values, nulls } = column;
    for (let row = search(arena, values, 0, length); row < length; row = search(arena, values, row + 1, length)) {
      const [start, end] = [values.start[row], values.end[row]];
      if (!nulls?.[row] && end > start) yield [row, arena.heap.bytes.toString('utf8', start, end)];
    }
  } else if (mayHoldText(column, steps)) {
    const values = isWhole ? recordsOf(arena, batch) : columnValues(arena, column, length, 'exact');
    for (let row = 0; row < length; row++) {
      const value = steps.reduce<unknown>(fieldOf, values[row]);
      if (typeof value === 'string' && value !== '') yield [row, value];
    }
  }
}

export class PremiseWatch {
  readonly premise: Premise;
  readonly #test: Test;

  constructor(premise: Premise) {
    this.premise = premise;
    this.#test = testOf(premise);
  }

  *breaches(arena: Arena, batch: Batch): Generator<[row: number, cell: string]> {
    for (const found of textsIn(arena, batch, this.premise, this.#test.search))
      if (this.#test.breaks(found[1])) yield found;
  }

  reasonFor(cell: string): string {
    return `'${excerpt(cell, 80)}' ${this.#test.reason}`;
  }
}
