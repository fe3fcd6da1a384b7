import type { Batch, Column } from '@millrace/core';
import type { Scratch } from '@millrace/kernels';
import { ByteWriter } from './byte-writer.ts';
import { layOutColumns } from './column-records.ts';
import { spansOf } from './spans.ts';
import { TAG, writeValue } from './value-bytes.ts';

/** A length in its long form, which is filled in afterwards. */
const OPEN_LENGTH = Uint8Array.of(255, 0, 0, 0, 0);

function repeatedBytes(scratch: Scratch, bytes: Uint8Array, length: number): Column {
  const { start, end } = spansOf(scratch, bytes, [bytes.length]);
  const values = scratch.spans(length);
  values.start.fill(start[0]);
  values.end.fill(end[0]);
  return { kind: 'encoded', values };
}

function nameBytes(name: string): Uint8Array {
  const out = new ByteWriter();
  writeValue(out, name);
  return out.view();
}

/**
 * One column of a batch's arrays or objects, none of whose members is missing. Such a value is encoded as a row is, with
 * its tag in place of the layout's number, and with a length and any names as columns of their own.
 */
export function compositeColumn(scratch: Scratch, { shape, columns, length }: Batch): Column {
  const repeated = (bytes: Uint8Array) => repeatedBytes(scratch, bytes, length);
  const members =
    shape.kind === 'object' ? columns.flatMap((column, i) => [repeated(nameBytes(shape.fields[i])), column]) : columns;
  const records = [repeated(OPEN_LENGTH), ...members].map((column) => ({ column }));
  const { address, room } = layOutColumns(scratch, records, length);
  const values = scratch.spans(length);
  const where = [values.start.byteOffset, values.end.byteOffset] as const;
  const tag = shape.kind === 'object' ? TAG.object : TAG.array;
  const { kernels } = scratch.arena;
  kernels.encodeRows(address, records.length, length, tag, scratch.allocate(room), ...where);
  kernels.closeValues(...where, length);
  return { kind: 'encoded', values };
}
