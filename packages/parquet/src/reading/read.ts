import type { Batch, ReadContext, ScanRequest } from '@millrace/core';
import type { Arena } from '@millrace/kernels';
import { RangeReader } from '@millrace/tables';
import { GroupReader } from './group-reader.ts';
import type { GroupPart, ParquetSplit } from './splits.ts';

/** Whether a runtime filter, as it stands by now, rejects all that a row group's statistics allow. */
function isRuledOut({ fields }: GroupPart, { takeFilters }: ReadContext<never, Arena>): boolean {
  return fields.some(
    ({ name, extent }) => extent && takeFilters?.([name]).some(({ filter }) => filter.rulesOut(extent)),
  );
}

/** Reads a split's row groups in order. The split has all that the request asks for. */
export async function* readParquet(
  split: ParquetSplit,
  _request: ScanRequest,
  context: ReadContext<never, Arena>,
): AsyncGenerator<Batch> {
  for (const part of split) {
    if (isRuledOut(part, context)) continue;
    context.beginFile?.(part.file.info);
    const reader = await RangeReader.open(context.files, part.file);
    const arena = context.arena.child();
    const reservation = context.memory.reserve(`reading ${part.file.name}`);
    try {
      for await (const batch of new GroupReader(part, arena).batches(reader, context)) {
        // This is the minimum, so a refusal is ignored. The claim only makes other operators spill.
        reservation.resize(arena.bytes);
        yield batch;
      }
    } finally {
      reservation.close();
      arena.close();
      await reader.close();
    }
    const bytes = part.fields.flatMap(({ chunks }) => chunks).reduce((sum, { length }) => sum + length, 0);
    context.advance(Math.round((bytes * (part.to - part.from)) / part.rows));
  }
}
