import { type ChildProcessWithoutNullStreams, spawn } from 'node:child_process';
import type { Writable } from 'node:stream';
import type { Arena } from '@millrace/codec';
import { type Batches, describeOperator, MillraceError, messageOf, type NodeOf } from '@millrace/core';
import type { DriverOf } from '../context.ts';
import { LineCutter, linesOf } from './command-lines.ts';

/** How much of the end of its standard error a failed command's message shows. */
const SHOWN_BYTES = 1000;

function commandFailed(node: NodeOf<'pipe'>, what: string, cause?: unknown): MillraceError {
  const operator = describeOperator(node.site);
  const message = `The command '${node.command}' of ${operator} ${what}`;
  return new MillraceError('COMMAND_FAILED', message, { operator, cause });
}

function notStarted(node: NodeOf<'pipe'>, cause: unknown): MillraceError {
  const missing = (cause as NodeJS.ErrnoException).code === 'ENOENT';
  const why = missing
    ? "was not found. No shell runs it, so give its arguments apart, as in pipe('grep', ['-v', 'x'])."
    : `could not be started: ${messageOf(cause)}`;
  return commandFailed(node, why, cause);
}

function start(node: NodeOf<'pipe'>): Promise<ChildProcessWithoutNullStreams> {
  return new Promise<ChildProcessWithoutNullStreams>((resolve, reject) => {
    const child = spawn(node.command, node.args);
    child.on('error', reject).on('spawn', () => resolve(child));
  }).catch((error) => {
    throw notStarted(node, error);
  });
}

/** Resolves when the child has ended, with what went wrong if anything did. What it says is passed on meanwhile. */
function outcomeOf(child: ChildProcessWithoutNullStreams): Promise<string | undefined> {
  let said = Buffer.alloc(0);
  child.stderr.on('data', (chunk: Buffer) => {
    process.stderr.write(chunk);
    said = Buffer.concat([said, chunk]).subarray(-SHOWN_BYTES);
  });
  return new Promise((resolve) => {
    child.on('close', (status, signal) => {
      const how = signal ? `was ended by ${signal}` : `exited with status ${status}`;
      resolve(status === 0 ? undefined : `${how}${said.length > 0 ? `: ${said.toString().trim()}` : '.'}`);
    });
  });
}

/** A command may stop reading early, as `head` does. That is no failure: its status tells. */
async function feed(arena: Arena, input: Batches, stdin: Writable): Promise<void> {
  stdin.on('error', () => {});
  for await (const batch of input) {
    const refused = await new Promise((resolve) => stdin.write(linesOf(arena, batch), resolve));
    if (refused) break;
  }
  stdin.end();
}

/** Sends the task's records through a child process, a line each. Writing and reading go on side by side. */
export const pipe: DriverOf<'pipe'> = async function* (node, [input], { arena, signal }) {
  const child = await start(node);
  const outcome = outcomeOf(child);
  const end = () => {
    child.kill('SIGKILL');
    // The child's own children may hold the pipes open.
    for (const stream of child.stdio) stream?.destroy();
  };
  const fed = feed(arena, input, child.stdin);
  let feedFailure: { error: unknown } | undefined;
  const feedEnded = fed.catch((error) => {
    feedFailure = { error };
    end();
  });
  signal.addEventListener('abort', end);
  try {
    signal.throwIfAborted();
    const cutter = new LineCutter(arena, describeOperator(node.site));
    for await (const chunk of child.stdout) yield* cutter.add(chunk);
    const failure = await outcome;
    if (failure) throw commandFailed(node, failure);
    await fed;
    yield* cutter.finish();
  } catch (error) {
    signal.throwIfAborted();
    throw feedFailure ? feedFailure.error : error;
  } finally {
    signal.removeEventListener('abort', end);
    end();
    await Promise.all([feedEnded, outcome]);
  }
};
