import { type Arena, columnsAt, columnValues, Scratch, sliceBatch, valueAt } from '@millrace/codec';
import { type Batch, type Batches, type Block, compareValues, type FormatWriter, type Value } from '@millrace/core';
import type { PartitionedTarget, Section } from './task.ts';
import type { OwnedWorkspace } from './workspace.ts';

function endOfRun(values: ArrayLike<unknown>, from: number, length: number): number {
  let to = from + 1;
  while (to < length && (values[to] === values[from] || compareValues(values[to], values[from]) === 0)) to++;
  return to;
}

/** Cuts batches wherever the field's value changes. */
async function* runsOf(
  input: Batches,
  name: string,
  arena: Arena,
): AsyncGenerator<{ value: Value; batch: Batch }, void> {
  const scratch = new Scratch(arena);
  for await (const batch of input) {
    scratch.reset();
    const [column] = columnsAt(scratch, batch, [{ kind: 'field', name }]);
    const values = columnValues(arena, column, batch.length);
    for (let from = 0, to = 0; from < batch.length; from = to) {
      to = endOfRun(values, from, batch.length);
      yield { value: valueAt(arena, column, from), batch: sliceBatch(batch, from, to) };
    }
  }
}

/** Encodes the rows of each value as a file of their own, one after another. */
export async function* encodeSections(
  input: Batches,
  { field, settings, ownSettings }: PartitionedTarget,
  writer: FormatWriter<unknown, unknown, Arena>,
  openWorkspace: () => OwnedWorkspace,
): AsyncGenerator<Block, Section[]> {
  const sections: Section[] = [];
  const shared = openWorkspace();
  const runs = runsOf(input, field, shared.arena);
  let workspace: OwnedWorkspace | undefined;
  try {
    let run = await runs.next();
    while (!run.done) {
      const section = { value: run.value.value, rows: 0, bytes: 0 };
      const rows = async function* (): AsyncGenerator<Batch> {
        for (; !run.done && compareValues(run.value.value, section.value) === 0; run = await runs.next()) {
          section.rows += run.value.batch.length;
          yield run.value.batch;
        }
      };
      workspace = openWorkspace();
      const blocks = writer.encode(rows(), ownSettings.get(sections.length) ?? settings, workspace);
      let block = await blocks.next();
      for (; !block.done; block = await blocks.next()) {
        section.bytes += block.value.length;
        yield block.value;
      }
      // A writer that knows its file has to be made again may stop early.
      for await (const _batch of rows());
      workspace.close();
      sections.push({ ...section, receipt: block.value });
    }
    return sections;
  } finally {
    workspace?.close();
    shared.close();
  }
}
