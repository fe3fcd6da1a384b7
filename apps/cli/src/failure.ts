import { isMillraceError } from '@millrace/engine/internal';
import { CommanderError } from 'commander';

export const ExitStatus = { done: 0, failed: 1, usage: 2, interrupted: 130 } as const;

/** The command line cannot be carried out as it was typed. */
export class UsageError extends Error {}

/** Tells the user what went wrong, in one message, and gives the exit status. */
export function reportFailure(error: unknown): number {
  // commander has printed its own message, or the help that was asked for.
  if (error instanceof CommanderError) return error.exitCode === 0 ? ExitStatus.done : ExitStatus.usage;
  if (isClosedPipe(error)) return ExitStatus.done;

  const status = statusOf(error);
  console.error(`millrace: ${status === ExitStatus.interrupted ? 'interrupted' : describe(error)}`);
  if (process.env.MILLRACE_DEBUG) console.error(error);
  return status;
}

function statusOf(error: unknown): number {
  const code = isMillraceError(error) ? error.code : undefined;
  if (code === 'ABORTED') return ExitStatus.interrupted;
  return error instanceof UsageError || code === 'BAD_OPTION' ? ExitStatus.usage : ExitStatus.failed;
}

/** An unexpected error keeps its stack, since nothing else says where it came from. */
function describe(error: unknown): string {
  if (error instanceof UsageError || isMillraceError(error)) return error.message;
  return error instanceof Error ? (error.stack ?? error.message) : String(error);
}

/** Whether the reader of standard output has all that it wants, as in `millrace … | head`. */
function isClosedPipe(error: unknown): boolean {
  if (!(error instanceof Error) || (isMillraceError(error) && error.code !== 'IO_FAILED')) return false;
  return (error as NodeJS.ErrnoException).code === 'EPIPE' || isClosedPipe(error.cause);
}
