import { isUtf8 } from 'node:buffer';
import { encodeStrings, Scratch } from '@millrace/columns';
import {
  type Batch,
  type Block,
  hasMissing,
  jsonText,
  jsonTextWith,
  type Member,
  MillraceError,
  membersOf,
  NULL,
  type Shape,
  type Spans,
  sameShape,
} from '@millrace/core';
import { excerpt, option } from '../messages.ts';
import { printValues } from '../writing/print-values.ts';
import { joinCells } from '../writing/printing.ts';

/** The kernel copies a lone surrogate as it is stored. They are rare, so they are looked for afterwards. */
function escapeLoneSurrogates(block: Block): Block {
  if (isUtf8(block)) return block;
  const escaped = (bytes: string) =>
    `\\u${(0xd000 | ((bytes.charCodeAt(1) & 0x3f) << 6) | (bytes.charCodeAt(2) & 0x3f)).toString(16)}`;
  return Buffer.from(
    Buffer.from(block)
      .toString('latin1')
      .replace(/\xed[\xa0-\xbf][\x80-\xbf]/g, escaped),
    'latin1',
  );
}

function prefixesOf(shape: Shape): string[] {
  if (shape.kind === 'object') return shape.fields.map((field) => `,${JSON.stringify(field)}:`);
  return shape.kind === 'array' ? Array(shape.length).fill(',') : [''];
}

/** What is written for NaN, an infinity or an invalid date. */
export interface NonFinite {
  readonly path: string;
  readonly nonFinite: 'null' | 'literal' | undefined;
}

function valuePrinter({ path, nonFinite }: NonFinite, member: Member | undefined): (value: unknown) => string {
  if (nonFinite === 'literal') return jsonText;
  return (whole) =>
    jsonTextWith(whole, (value) => {
      // NaN and an invalid date say that there is no value, as null does. An infinity is a value, and would be lost.
      if (nonFinite === 'null' || Number.isNaN(Number(value))) return 'null';
      const column = member === undefined ? undefined : String(member);
      const holder = column === undefined ? `The record ${excerpt(jsonText(whole))}` : `The field '${column}'`;
      const target = path === '-' ? '' : ` for ${path}`;
      const message = `${holder}${target} has ${value}, which JSON cannot hold. To write null, set ${option('nonFinite', 'null')}. To write it as it is, which millrace and Python read but JSON.parse does not, set ${option('nonFinite', 'literal')}.`;
      throw new MillraceError('BAD_VALUE', message, { file: path, column });
    });
}

/** Prints each record as JSON, with `separator` after it. Without `how`, what is not finite is written as it is. */
export function jsonPrinter(scratch: Scratch, separator: string, how?: NonFinite): (batch: Batch) => Block {
  const lasting = new Scratch(scratch.arena);
  let known: { shape: Shape; prefixes: Spans } | undefined;
  return ({ length, shape, columns }) => {
    if (!known || !sameShape(known.shape, shape)) {
      lasting.reset();
      known = { shape, prefixes: encodeStrings(lasting, prefixesOf(shape)) };
    }
    const members = membersOf(shape);
    const printed = columns.map((column, i) => {
      let { nulls } = column;
      // Only an object can leave a value out.
      if (shape.kind !== 'object' && hasMissing(column, length)) {
        nulls = scratch.u8(length);
        for (let row = 0; row < length; row++) nulls[row] = column.nulls?.[row] ? NULL : 0;
      }
      return { cells: printValues(scratch, column, length, 'json', how && valuePrinter(how, members[i])), nulls };
    });
    const [opening, closing = ''] = { object: '{}', array: '[]', value: '' }[shape.kind];
    return escapeLoneSurrogates(
      joinCells(scratch, printed, length, { prefixes: known.prefixes, opening, tail: closing + separator }),
    );
  };
}
