import { type Arena, BatchBuilder } from '@millrace/columns';
import { type Batch, describeOperator, type Meter, type NodeOf, type Workspace } from '@millrace/core';
import { BYTES } from '../measure/meter.ts';
import type { TaskFilters } from './filters/task-filters.ts';
import type { TaskScope } from './task-scope.ts';

/** Has a format read the task's split, and makes batches of what it gives as records. */
export async function* readSource(
  node: NodeOf<'scan'>,
  scope: TaskScope,
  { arena, memory, sorter }: Workspace<Arena>,
  filters: TaskFilters,
  meter: Meter | undefined,
): AsyncGenerator<Batch> {
  const { scan } = scope.task;
  if (!scan) return;
  const { environment } = scope.host;
  const reader = await environment.reader(scan.format);
  const pieces = reader.read(
    scan.split,
    { members: node.members, paths: node.paths, conditions: node.conditions },
    {
      arena,
      memory,
      sorter,
      files: environment.files,
      check: node.check && environment.fn(node.check.id),
      takeFilters: (fields) => filters.take(node, fields),
      receipt: (receipt) => {
        scope.receipt = receipt;
      },
      advance: (bytes) => {
        scope.metrics.scannedBytes += bytes;
        if (meter) meter[BYTES] += bytes;
      },
    },
  );
  let builder: BatchBuilder | undefined;
  for await (const piece of pieces) {
    if ('columns' in piece) yield piece;
    else {
      builder ??= new BatchBuilder(arena, describeOperator(node.site));
      yield* builder.batches(piece);
    }
  }
}
