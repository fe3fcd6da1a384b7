import { isError } from './realms.ts';
import { nameSources } from './source-names.ts';

/** Why a job failed. Codes are stable: programs may switch on them. */
export type ErrorCode =
  | 'ABORTED'
  | 'ACTION_IN_JOB'
  | 'AMBIGUOUS_INPUT'
  | 'BAD_ENCODING'
  | 'BAD_JOB'
  | 'BAD_OPTION'
  | 'BAD_PARTITION'
  | 'BAD_PLAN'
  | 'BAD_ROW'
  | 'BAD_VALUE'
  | 'BLOCK_LOST'
  | 'COMMAND_FAILED'
  | 'FIELD_CLASH'
  | 'FILE_NOT_FOUND'
  | 'FUNCTION_FAILED'
  | 'GROUP_CONSUMED'
  | 'INPUT_CHANGED'
  | 'IO_FAILED'
  | 'KEY_TYPE_MISMATCH'
  | 'LIMIT_EXCEEDED'
  | 'OUT_OF_MEMORY'
  | 'PLAN_MISMATCH'
  | 'TYPE_MISMATCH'
  | 'UNKNOWN_FIELD'
  | 'UNSUPPORTED'
  | 'WORKER_FAILED';

/** Where an error happened, as far as that is known. It is plain data, so it crosses threads. */
export interface ErrorPlace {
  /** The operator with its call site, as `describeOperator` gives it. */
  readonly operator?: string;
  readonly file?: string;
  readonly line?: number;
  readonly column?: string;
  /** Set if a value contradicts a type that was inferred from a sample, so that reading more input could mend it. */
  readonly guessed?: true;
  /** For `BLOCK_LOST`: the place, in the list given to the shuffle's reader, of the map output that is damaged. */
  readonly map?: number;
}

/** An error whose message says what happened, where, and what to do about it. */
export class MillraceError extends Error {
  /** The same in every copy of this package, and on every thread. */
  override readonly name = 'MillraceError';
  /** What kind of failure it is. Unlike the message, it stays the same from release to release. */
  readonly code: ErrorCode;
  /** The operator, or the file, line and column. */
  readonly place: ErrorPlace;

  constructor(code: ErrorCode, message: string, { cause, ...place }: ErrorPlace & { cause?: unknown } = {}) {
    super(message, cause === undefined ? undefined : { cause });
    this.code = code;
    this.place = place;
    nameSources(this);
  }
}

/** Goes by name, because a plug-in may bring its own copy of this package. */
export function isMillraceError(error: unknown): error is MillraceError {
  return isError(error) && error.name === 'MillraceError';
}

/** The message of whatever was thrown. */
export function messageOf(error: unknown): string {
  return isError(error) ? error.message : String(error);
}

/** What to throw when a user's function has thrown `cause`. The engine's own errors pass through it unchanged. */
export function functionFailed(operator: string, cause: unknown): MillraceError {
  if (isMillraceError(cause)) return cause;
  const thrown = isError(cause) ? `${cause.name}: ${cause.message}` : String(cause);
  return new MillraceError('FUNCTION_FAILED', `The function of ${operator} threw ${thrown}`, { operator, cause });
}
