import { Scratch } from '@millrace/columns';
import { BATCH_ROWS, type Column, TYPES, unknownField, VALUE_SHAPE } from '@millrace/core';
import { CellReader } from '../cells/cell-reader.ts';
import { type CellColumn, COLUMN_TYPES, declaredColumn, isPlainText } from '../cells/cell-type.ts';
import { DATE_RULES, type DateOptions, withDateColumns } from '../cells/dates.ts';
import { MisfitRows, placesKept } from '../cells/misfit-rows.ts';
import { option } from '../messages.ts';
import type { Checked } from '../options.ts';
import type { Syntax } from '../reading/syntax.ts';

/** The kernel marks a whole block of line feeds at a time. */
const SPARE_ROWS = 68;
/** What `types` and the file commands call a line. */
const LINE = 'line';
const RULES = { types: COLUMN_TYPES, ...DATE_RULES };

interface TextSettings {
  readonly column: CellColumn;
  readonly dates: DateOptions;
}

/** One value a line, which is a string unless `types` says otherwise. */
export const textSyntax: Syntax<TextSettings, null> = {
  name: 'text',
  rules: RULES,
  loneCr: false,

  async settle({ types: given, dateFormat, timeZone }: Checked<typeof RULES>, { head, note }) {
    if (head.bytes.indexOf('\n') === head.bytes.length - 1 && head.bytes.subarray(0, -3).includes('\r')) {
      note(`${head.path} has carriage returns but no line feeds, so it is read as one line.`);
    }
    const types = withDateColumns({ dateFormat }, given);
    for (const name of Object.keys(types)) if (name !== LINE) throw unknownField(name, [LINE], option('types'));
    const column = declaredColumn(LINE, types[LINE] ?? 'string');
    return {
      settings: { column, dates: { dateFormat, timeZone } },
      schema: { shape: VALUE_SHAPE, types: [column.type] },
    };
  },

  preamble: () => ({ bytes: 0, fileSettings: null }),

  parser(arena, { column, dates }) {
    const [start, end] = [arena.i32(BATCH_ROWS + SPARE_ROWS), arena.i32(BATCH_ROWS + SPARE_ROWS)];
    const spans = { data: arena.heap.bytes, start, end };
    const strings: Column = { kind: 'utf8', type: TYPES.string, values: spans };
    const scratch = new Scratch(arena);
    const misfits = new MisfitRows();
    const cells = new CellReader(scratch, dates, misfits.add, misfits.addCurrency);
    const typed = (length: number) => {
      scratch.reset();
      return cells.read(column, { spans, nulls: scratch.u8(length).fill(0), hasNulls: false }, length);
    };
    const placeOf = (row: number) => ({ start: start[row], end: end[row] });
    return {
      begin() {},
      locate: (_at, parsed) => placesKept(parsed.lines, placeOf, parsed),
      parse(at, stop, limit) {
        const length = arena.kernels.splitLines(at, stop, limit, BATCH_ROWS, start.byteOffset, end.byteOffset);
        const columns = length === 0 || isPlainText(column.type) ? [strings] : [typed(length)];
        const batch = length === 0 ? null : { length, shape: VALUE_SHAPE, columns, slots: [] };
        const parsed = { batch, next: start[length], lines: length, faults: [], emptyRows: 0 };
        return misfits.takeOut(scratch, parsed, () => placeOf);
      },
    };
  },
};
