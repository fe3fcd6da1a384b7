import type { Arena } from '@millrace/columns';
import { type Member, MillraceError } from '@millrace/core';
import { COLUMN_TYPES, declaredColumn } from '../cells/cell-type.ts';
import { DATE_RULES, withDateColumns } from '../cells/dates.ts';
import { fileName, option } from '../messages.ts';
import { type Checked, wholeNumber } from '../options.ts';
import type { Chunks } from '../reading/byte-source.ts';
import { isBlankSoFar, refuseUtf16 } from '../reading/opening.ts';
import type { READ_RULES } from '../reading/read-options.ts';
import type { Syntax } from '../reading/syntax.ts';
import { orderOfFields } from './field-names.ts';
import { JsonParser, type JsonSettings } from './json-parser.ts';

/** The codec stores nothing deeper. */
const DEEPEST = 1000;
const RULES = { maxDepth: wholeNumber(1, DEEPEST), types: COLUMN_TYPES, ...DATE_RULES };

/** Whether text like a date follows a name anywhere. Any but a plain name may be written with escapes. */
function hasDateAfter(json: string, name: Member): boolean {
  if (typeof name === 'number' || !/^[\w -]*$/.test(name)) return /"\d{4}-\d\d-\d\d/.test(json);
  return new RegExp(`"${name}"\\s*:\\s*"\\d{4}-\\d\\d-\\d\\d`).test(json);
}

/** One value a line. */
export const jsonLinesSyntax: Syntax<JsonSettings, null> = {
  name: 'JSON Lines',
  rules: RULES,
  loneCr: true,

  async settle(options: Checked<typeof RULES & typeof READ_RULES>, { head, note }) {
    const { maxDepth = 500, dateFormat, timeZone, onBadRow = 'fail' } = options;
    if (isBlankSoFar(head)) return null;
    const types = withDateColumns(options, options.types);
    // Any field may be null or absent.
    const declared = Object.entries(types).map(([field, type]) => ({ ...declaredColumn(field, type), nullable: true }));
    for (const field of Object.keys(types)) {
      if (/^[ -~]*$/.test(field) && head.bytes.length > 0 && !head.bytes.includes(JSON.stringify(field)))
        note(
          `${option('types')} names the field '${field}', which none of the first records of ${fileName(head.path)} has.`,
        );
    }
    const text = head.bytes.toString('latin1');
    return {
      settings: { maxDepth, dates: { dateFormat, timeZone }, declared, checksAll: onBadRow !== 'fail' },
      schema: null,
      mayHoldDates: (path) => !Object.hasOwn(types, path[0]) && hasDateAfter(text, path[path.length - 1]),
      fieldOrder: orderOfFields(head.bytes),
    };
  },

  preamble: () => ({ bytes: 0, fileSettings: null }),
  parser: (arena, settings, members, paths) => new JsonParser(arena, settings, members, paths),
};

// As in `assembly/json-array.ts`.
const IN_ARRAY = 1;
const TEXT_AFTER_ARRAY = 4;
const TAB = 0x09;
const BOM = [0xef, 0xbb, 0xbf];

async function* recordLines(chunks: Chunks, parent: Arena, file: string): Chunks {
  const arena = parent.child();
  const { kernels, heap } = arena;
  try {
    const position = arena.i32(3).fill(0);
    let room = arena.u8(0);
    let line = 1;
    let seen = 0;
    const fail = (reason: string) => new MillraceError('BAD_ROW', `${file}, line ${line}: ${reason}`, { file, line });
    for await (let chunk of chunks) {
      if (seen === 0) refuseUtf16(chunk, file);
      for (; seen < BOM.length && chunk.length > 0; seen++) {
        if (chunk[0] === BOM[seen]) chunk = chunk.subarray(1);
        else seen = BOM.length;
      }
      room = arena.grown(room, chunk.length * 3 + 16);
      room.set(chunk);
      const out = room.byteOffset + chunk.length;
      const end = kernels.jsonToLines(room.byteOffset, out, out, position.byteOffset);
      line += kernels.countLineEnds(out, end, TAB, 0);
      if (position[0] === TEXT_AFTER_ARRAY) {
        throw fail("There is more after the array's closing bracket. If each line is a record, read it as JSON Lines.");
      }
      yield Buffer.from(heap.bytes.subarray(out, end));
    }
    if (position[0] === IN_ARRAY)
      throw fail('The file ends before its array does. It is cut short, or a bracket or quote is not closed.');
  } finally {
    arena.close();
  }
}

/** An array of records, or objects one after another, laid out in any way. */
export const jsonSyntax: Syntax<JsonSettings, null> = {
  ...jsonLinesSyntax,
  name: 'JSON',
  recoding: { lineMark: TAB, recode: recordLines },
};
