// The task's half of the commit protocol. It writes whole files where nobody sees them, and returns a manifest. A part
// counts only once the coordinator has adopted it, so an attempt that fails, or loses a race, changes nothing.
import { type Arena, sliceBatch } from '@millrace/columns';
import type { Batch, Batches, Block, FormatWriter, Manifest, Part, PartsTarget, PartWriter } from '@millrace/core';
import { partName } from '@millrace/files';
import { partitionsOf } from './partitions.ts';
import { discard, drain, Spool, spooledBytes } from './spool.ts';
import type { TaskHost } from './task-host.ts';

/** So many parts may be on their way to the disk or the store while the next is encoded. */
const PARTS_IN_FLIGHT = 4;

type Writer = FormatWriter<unknown, unknown, Arena>;

/** Cuts rows into runs of `count`, the last of which may be shorter. */
async function* shardsOf(input: Batches, count: number): AsyncGenerator<Batches> {
  const batches = input[Symbol.asyncIterator]();
  let batch: Batch | undefined;
  let taken = 0;
  let left = 0;
  async function hasRows(): Promise<boolean> {
    while (!batch || taken === batch.length) {
      const next = await batches.next();
      if (next.done) return false;
      [batch, taken] = [next.value, 0];
    }
    return true;
  }
  async function* shard(): AsyncGenerator<Batch> {
    while (left > 0 && (await hasRows()) && batch) {
      const length = Math.min(left, batch.length - taken);
      left -= length;
      taken += length;
      yield sliceBatch(batch, taken - length, taken);
    }
  }
  try {
    while (await hasRows()) {
      left = count;
      yield shard();
      // A writer that knows its file has to be made again may stop early.
      for await (const _batch of shard());
    }
  } finally {
    await batches.return?.();
  }
}

/** Each part's name, and its rows. Those must be read before the next is asked for. */
async function* partsOf(input: Batches, task: number, target: PartsTarget, host: TaskHost) {
  const { run, extension, partitioning, rowsPerFile } = target;
  const filesOf = (rows: Batches) => (rowsPerFile === undefined ? [rows] : shardsOf(rows, rowsPerFile));
  // Shards count from 1, so that all their names are equally long.
  const firstRepeat = rowsPerFile === undefined ? 0 : 1;
  if (!partitioning) {
    let repeat = firstRepeat;
    for await (const rows of filesOf(input)) yield { name: partName(task, run, [], repeat++) + extension, rows };
    return;
  }
  // Values that sort apart may be spelt alike once they are converted to their declared type.
  const repeats = new Map<string, number>();
  const workspace = host.workspace();
  try {
    for await (const { folder, tags, rows } of partitionsOf(input, partitioning, workspace.arena)) {
      const nameAt = (repeat: number) => `${folder}/${partName(task, run, tags, repeat)}${extension}`;
      for await (const file of filesOf(rows)) {
        const repeat = repeats.get(nameAt(0)) ?? firstRepeat;
        repeats.set(nameAt(0), repeat + 1);
        yield { name: nameAt(repeat), rows: file };
      }
    }
  } finally {
    workspace.close();
  }
}

/** Writes one whole file. If the format answers `redo`, this returns the rejected receipt. */
async function encodePart(
  rows: Batches,
  assembly: ReturnType<Writer['assemble']>,
  writer: Writer,
  append: PartWriter['append'],
  host: TaskHost,
): Promise<{ receipt: unknown } | undefined> {
  const appendAll = async (blocks: Iterable<Block>) => {
    for (const block of blocks) await append(block);
  };
  const workspace = host.workspace();
  // If the file's header depends on its rows, the rows are spooled until all have been seen.
  const waiting = assembly.begin ? undefined : new Spool({ memory: workspace.memory, heap: workspace.arena.heap });
  try {
    await appendAll((await assembly.begin?.()) ?? []);
    const blocks = writer.encode(rows, assembly.settings(), workspace);
    const receipt = await drain(blocks, waiting ? (block) => waiting.append(block) : append);
    const head = await assembly.accept(receipt);
    if (head === 'redo') return { receipt };
    await appendAll(head);
    if (waiting) await appendAll(spooledBytes(host.environment, waiting.finish()));
    await appendAll(await assembly.finish());
    return undefined;
  } finally {
    if (waiting) discard(workspace.memory, waiting.finish());
    workspace.close();
  }
}

/** Parts that cannot be staged from here go end to end into `spool`, for the coordinator to place. */
export async function writeParts(
  input: Batches,
  task: number,
  target: PartsTarget,
  writer: Writer,
  spool: Spool,
  host: TaskHost,
): Promise<Manifest> {
  const { path, options, fields, staging, snapshot, redone } = target;
  // Copy the types: assemblies that share this object share their schema, and an uncommitted attempt must not change
  // the coordinator's.
  const types = { ...target.types };
  const files: PartWriter[] = [];
  const parts: Promise<Part>[] = [];
  const redo = new Map<string, unknown>();
  let finished = false;
  try {
    for await (const { name, rows } of partsOf(input, task, target, host)) {
      const assembly = writer.assemble(path + name, options, fields, types);
      assembly.restore?.(snapshot);
      for (const receipt of redone.get(name) ?? []) await assembly.accept(receipt);
      const file = staging && (await host.environment.files.createPart?.(staging, name));
      if (file) files.push(file);
      let bytes = 0;
      const append = (block: Block) => {
        bytes += block.length;
        return (file ?? spool).append(block);
      };
      const again = await encodePart(rows, assembly, writer, append, host);
      if (again) redo.set(name, again.receipt);
      const part = (async () => ({ name, bytes, snapshot: assembly.snapshot?.(), handle: await file?.finish() }))();
      // Its failure is thrown when it is waited for.
      part.catch(() => {});
      await parts[parts.push(part) - 1 - PARTS_IN_FLIGHT];
    }
    if (redo.size > 0) return { redo };
    const manifest = { parts: await Promise.all(parts) };
    finished = true;
    return manifest;
  } finally {
    if (!finished) {
      await Promise.allSettled(parts);
      await Promise.allSettled(files.map(async (file) => file.abort()));
    }
  }
}
