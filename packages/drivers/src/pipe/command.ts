import type { ChildProcessWithoutNullStreams as ChildProcess } from 'node:child_process';
import { existsSync } from 'node:fs';
import { describeOperator, MillraceError, messageOf, type NodeOf, type TaskContext } from '@millrace/core';
import { linkFolder, variablesOf } from './attempt.ts';
import { CommandLog } from './command-log.ts';

/** How long to wait for a failed command's standard error. A background process may keep its pipes open for ever. */
const LAST_WORDS_MS = 200;

function commandFailed(node: NodeOf<'pipe'>, what: string, cause?: unknown): MillraceError {
  const operator = describeOperator(node.site);
  const message = `The command '${node.command}' of ${operator} ${what}`;
  return new MillraceError('COMMAND_FAILED', message, { operator, cause });
}

function notStarted(node: NodeOf<'pipe'>, cause: unknown): MillraceError {
  const cwd = node.how?.cwd;
  if (cwd && !existsSync(cwd)) return commandFailed(node, `cannot run in ${cwd}: there is no such folder.`, cause);
  const missing = (cause as NodeJS.ErrnoException).code === 'ENOENT';
  const why = missing
    ? "was not found. No shell runs it, so give its arguments apart, as in pipe('grep', ['-v', 'x'])."
    : `could not be started: ${messageOf(cause)}`;
  return commandFailed(node, why, cause);
}

/** A `pipe`'s child process, from its start to its exit status. */
export class Command {
  readonly child: ChildProcess;
  readonly log: CommandLog;
  /** Resolves when it has ended and its pipes are closed, with what went wrong if anything did. */
  readonly outcome: Promise<MillraceError | undefined>;
  /** Whether it exited by itself with a failure. */
  failed = false;
  #guard: ReturnType<NonNullable<TaskContext['guard']>> | undefined;
  #killed = false;

  /** With `folder`, it runs in a new one at that path. */
  static async start(
    node: NodeOf<'pipe'>,
    { task, guard }: Pick<TaskContext, 'task' | 'guard'>,
    folder?: string,
  ): Promise<Command> {
    const { spawn } = await import('node:child_process');
    const { how = {} } = node;
    return new Promise<Command>((resolve, reject) => {
      if (folder !== undefined) linkFolder(how.cwd ?? '.', folder);
      const env = { ...process.env, ...variablesOf(how, task) };
      const child = spawn(node.command, node.args, { cwd: folder ?? how.cwd, env });
      child.on('error', reject).on('spawn', () => resolve(new Command(node, child, guard)));
    }).catch((error) => {
      throw notStarted(node, error);
    });
  }

  private constructor(node: NodeOf<'pipe'>, child: ChildProcess, guard: TaskContext['guard']) {
    this.child = child;
    this.log = new CommandLog(node.how?.reporter);
    this.#guard = guard?.(child.pid as number);
    const isFine = () => child.exitCode === 0 || (node.how?.anyStatus === true && !child.signalCode);
    let lastWords: NodeJS.Timeout | undefined;
    child.stderr.on('data', (chunk: Buffer) => this.log.add(chunk));
    child.on('exit', () => {
      this.#guard?.ended();
      this.#guard = undefined;
      this.failed = !this.#killed && !isFine();
      if (this.failed) lastWords = setTimeout(this.end, LAST_WORDS_MS);
    });
    this.outcome = new Promise((resolve) => {
      child.on('close', (status, signal) => {
        clearTimeout(lastWords);
        const said = this.log.finish();
        const how = signal ? `was ended by ${signal}` : `exited with status ${status}`;
        resolve(isFine() ? undefined : commandFailed(node, `${how}${said === '' ? '.' : `: ${said}`}`));
      });
    });
  }

  /** Kills it, if it still runs, and closes its pipes. */
  readonly end = (): void => {
    this.#killed = true;
    this.#guard?.kill();
    this.child.kill('SIGKILL');
    for (const stream of this.child.stdio) stream?.destroy();
  };
}
