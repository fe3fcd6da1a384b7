import { rm } from 'node:fs/promises';
import type { Readable, Writable } from 'node:stream';
import type { Arena } from '@millrace/columns';
import { type Batches, describeOperator, KiB, type MemoryManager, MiB, type NodeOf, nodesOf } from '@millrace/core';
import type { DriverOf } from '../context.ts';
import { Command } from './command.ts';
import { LineCutter, linesOf } from './command-lines.ts';

/** Output is passed on when there is this much, or when the first of it has waited this long. */
const HELPING_BYTES = 512 * KiB;
const PATIENCE_MS = 4;
const MOST_AHEAD = 4 * MiB;

/** The same batches, or nothing if there are none. */
async function unlessEmpty(input: Batches): Promise<Batches | undefined> {
  const rest = input[Symbol.asyncIterator]();
  const first = await rest.next();
  if (first.done) return undefined;
  return (async function* () {
    yield first.value;
    yield* { [Symbol.asyncIterator]: () => rest };
  })();
}

/**
 * Writes the input to the command, with up to `ahead` bytes buffered. The command may stop reading early, as `head`
 * does, so only its exit status shows failure.
 */
async function feed(arena: Arena, input: Batches, stdin: Writable, ahead: number): Promise<void> {
  stdin.on('error', () => {});
  const writes: { room: Arena; bytes: number; refused: Promise<unknown> }[] = [];
  let held = 0;
  let last: Promise<unknown> = Promise.resolve();
  feeding: for await (const batch of input) {
    const room = arena.child();
    const lines = linesOf(room, batch);
    // Write one piece at a time. The stream would otherwise merge them, and report no progress until all had been read.
    last = last.then((refused) => refused ?? new Promise((resolve) => stdin.write(lines, resolve)));
    writes.push({ room, bytes: lines.length, refused: last });
    for (held += lines.length; held > ahead; writes.shift()) {
      if (await writes[0].refused) break feeding;
      writes[0].room.close();
      held -= writes[0].bytes;
    }
  }
  await last;
  stdin.end();
}

/** A sort gives no rows while it loads its next range, so about one range is buffered to keep the command busy. */
function bytesAhead(node: NodeOf<'pipe'>, memory: MemoryManager): number {
  if (!nodesOf(node.inputs).some(({ kind }) => kind === 'sort')) return 0;
  const bytes = Math.min(MOST_AHEAD, memory.share / 8);
  return memory.reserve('lines that wait for a command').resize(bytes) ? bytes : 0;
}

/** A command's output in large chunks. Most print 4 KiB at a time, which would make batches of only a few lines. */
async function* arrivals(stdout: Readable): AsyncGenerator<Buffer[]> {
  const chunks: Buffer[] = [];
  let held = 0;
  let due = false;
  let wake = () => {};
  const serve = () => {
    due = true;
    // By the end of this turn of the event loop the command has been fed too, so it works while its output is used.
    setImmediate(() => wake());
  };
  const timer = setTimeout(serve, PATIENCE_MS);
  stdout.on('error', serve).on('close', serve);
  stdout.on('data', (chunk: Buffer) => {
    if (chunks.push(chunk) === 1) timer.refresh();
    held += chunk.length;
    if (held >= HELPING_BYTES && !due) serve();
    if (held >= 2 * HELPING_BYTES) stdout.pause();
  });
  try {
    while (chunks.length > 0 || !stdout.destroyed) {
      if (!due && !stdout.destroyed) await new Promise<void>((resolve) => (wake = resolve));
      held = 0;
      due = false;
      stdout.resume();
      yield chunks.splice(0);
    }
  } finally {
    clearTimeout(timer);
  }
  if (!stdout.readableEnded) throw stdout.errored ?? new Error('The output of a command was cut short.');
}

/** Sends the task's records through a child process, a line each. Writing and reading go on side by side. */
export const pipe: DriverOf<'pipe'> = async function* (node, [records], context) {
  const { arena, memory, signal, metrics } = context;
  const input = node.how?.skipEmpty ? await unlessEmpty(records) : records;
  if (!input) return;
  const folder = node.how?.ownFolder ? memory.tempPath() : undefined;
  const command = await Command.start(node, context, folder);
  const { child, log, outcome, end } = command;
  const fed = feed(arena, input, child.stdin, bytesAhead(node, memory));
  let feedFailure: { error: unknown } | undefined;
  const feedEnded = fed.catch((error) => {
    feedFailure = { error };
    end();
  });
  signal.addEventListener('abort', end);
  try {
    signal.throwIfAborted();
    const cutter = new LineCutter(arena, describeOperator(node.site));
    for await (const chunks of arrivals(child.stdout)) yield* cutter.add(chunks);
    const failure = await outcome;
    if (failure) throw failure;
    await fed;
    for (const [name, amount] of log.counters) metrics.count(name, amount);
    yield* cutter.finish();
  } catch (error) {
    signal.throwIfAborted();
    if (feedFailure) throw feedFailure.error;
    // Its output may have been cut short for that very reason.
    throw command.failed && !child.stdout.readableEnded && child.stdout.destroyed ? await outcome : error;
  } finally {
    signal.removeEventListener('abort', end);
    end();
    await Promise.all([feedEnded, outcome]);
    // What cannot be removed now goes with the job's temporary folder.
    if (folder !== undefined) await rm(folder, { recursive: true, force: true }).catch(() => {});
  }
};
