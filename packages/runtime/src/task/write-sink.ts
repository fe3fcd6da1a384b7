import { type Arena, BLOCK_BYTES, BlockWriter } from '@millrace/codec';
import { type Batches, type Block, MillraceError, type Workspace } from '@millrace/core';
import { encodeSections } from './encode-sections.ts';
import { discard, type HandOver, NOTHING_SPOOLED, Spool } from './spool.ts';
import type { SinkOutput, SinkTarget } from './task.ts';
import type { TaskHost } from './task-host.ts';

async function* encodeBlocks(input: Batches, arena: Arena): AsyncGenerator<Block, undefined> {
  const writer = new BlockWriter(arena);
  for await (const batch of input) {
    writer.add(batch);
    if (writer.bytes >= 4 * BLOCK_BYTES) for (const { block } of writer.flush()) yield block;
  }
  for (const { block } of writer.flush()) yield block;
}

/** Encodes a result task's rows and spools them. `rows` says how many have passed. */
export async function writeSink(
  input: Batches,
  rows: () => number,
  target: SinkTarget,
  workspace: Workspace<Arena>,
  host: TaskHost,
  handOver?: HandOver,
): Promise<SinkOutput> {
  if (target.kind === 'count') {
    for await (const _batch of input);
    return { kind: 'sink', rows: rows(), spooled: NOTHING_SPOOLED };
  }
  let blocks: AsyncGenerator<Block, unknown>;
  if (target.kind === 'file' || target.kind === 'files') {
    const { writer } = await host.environment.format(target.format);
    if (!writer) throw new MillraceError('UNSUPPORTED', `The format '${target.format}' cannot be written.`);
    blocks =
      target.kind === 'file'
        ? writer.encode(input, target.settings, workspace)
        : encodeSections(input, target, writer, () => host.workspace());
  } else {
    blocks = encodeBlocks(input, workspace.arena);
  }
  const spool = new Spool({ memory: workspace.memory, heap: workspace.arena.heap }, handOver);
  try {
    for (;;) {
      const next = await blocks.next();
      if (next.done) return { kind: 'sink', rows: rows(), spooled: spool.finish(), receipt: next.value };
      spool.append(next.value);
    }
  } catch (error) {
    discard(workspace.memory, spool.finish());
    await blocks.return(undefined);
    throw error;
  }
}
