import { nullColumn, selectBatch } from '@millrace/columns';
import { BATCH_ROWS, type Batch, type Column, MiB, type ReadContext, type ScanRequest } from '@millrace/core';
import { type Arena, Scratch } from '@millrace/kernels';
import { asDeclared, everyNth, RangeReader, unreadable } from '@millrace/tables';
import { ArrayDecoder } from './array-decoder.ts';
import type { ArrowSplit } from './bind.ts';
import { DictionaryStore } from './dictionaries.ts';
import { type Message, messageAt } from './messages.ts';
import { openRecordBatch } from './record-batch.ts';

/** A batch of large rows is cut short at about this size, but keeps a few rows for each column's sake. */
const [BATCH_BYTES, COLUMN_BYTES] = [2 * MiB, 4096];

/** Reads a split's record batches, one at a time, and of each only the buffers of the fields that are wanted. */
export async function* readArrow(
  { file, schema, fields, declared, parts, stride }: ArrowSplit,
  _request: ScanRequest,
  context: ReadContext<never, Arena>,
): AsyncGenerator<Batch> {
  context.beginFile?.(file.info);
  const reader = await RangeReader.open(context.files, file);
  const reservation = context.memory.reserve(`reading ${file.name}`);
  const arena = context.arena.child();
  const scratch = new Scratch(arena);
  const dictionaries = new DictionaryStore(reader, file.size, arena);
  const decoder = new ArrayDecoder(scratch, dictionaries.get);
  const places = new Map(schema.map(({ name }, i) => [name, i]));
  const wanted = fields.flatMap((name) => places.get(name) ?? []);
  const shape = { kind: 'object', fields } as const;
  /** The field that is being worked on, for errors. */
  let column: string | undefined;
  try {
    for (const { entry, from, to } of parts) {
      if (entry.dictionary) {
        dictionaries.add(entry, entry.dictionary);
        continue;
      }
      const body = arena.child();
      const message = (await messageAt(reader, entry.start, file.size)) as Message;
      const { arrays, bytes } = await openRecordBatch(reader, message, schema, wanted, body);
      const fitting = Math.ceil((Math.max(BATCH_BYTES, fields.length * COLUMN_BYTES) * entry.rows) / (bytes + 1));
      const step = Math.min(BATCH_ROWS, fitting);
      for (let row = from; row < to; row += step) {
        const length = Math.min(step, to - row);
        const columns: Column[] = [];
        scratch.reset();
        let next = 0;
        for (column of fields) {
          const decoded = places.has(column)
            ? await decoder.decode(arrays[next++], row, length)
            : nullColumn(scratch, length);
          columns.push(asDeclared(scratch, decoded, length, declared.get(column), { file: file.name, column }));
        }
        column = undefined;
        // This is the minimum, so a refusal is ignored. The claim only makes other operators spill.
        reservation.resize(arena.bytes);
        const batch = { length, shape, columns, slots: [] };
        const picks = stride && everyNth(scratch, row, length, stride);
        if (!picks) yield batch;
        else if (picks.length > 0) yield selectBatch(scratch, batch, picks, picks.length);
      }
      body.close();
      context.advance(entry.rows === 0 ? entry.bytes : Math.round((entry.bytes * (to - from)) / entry.rows));
    }
  } catch (error) {
    throw unreadable(file.name, 'Arrow', error, column);
  } finally {
    arena.close();
    reservation.close();
    await reader.close();
  }
}
