import { isMillraceError, MillraceError } from '@millrace/core';
import type { Meter } from '../measure/meter.ts';
import type { ParcelId, Task, TaskOutcome } from '../task/task.ts';
import type { Parcel } from './executor.ts';

/**
 * A busy worker hears no messages, so each attempt has a word of shared memory. The worker claims a queued attempt by
 * swapping it to `RUNNING`; the coordinator takes one back, or cancels it, by setting `WITHDRAWN`.
 */
export const QUEUED = 0;
export const RUNNING = 1;
export const WITHDRAWN = 2;

export interface TaskMessage {
  readonly kind: 'task';
  readonly id: number;
  readonly job: number;
  readonly task: Task;
  readonly lane: number;
  readonly state: Int32Array;
  readonly meter?: Meter;
  /** Only those that this worker lacks. */
  readonly parcels: readonly Parcel[];
}

export type ToWorker =
  | TaskMessage
  /** Comes first, with what all jobs share. */
  | { readonly kind: 'start'; readonly shared: unknown }
  | { readonly kind: 'open'; readonly job: number; readonly setup: unknown }
  | { readonly kind: 'drop'; readonly job: number; readonly parcel: ParcelId }
  | { readonly kind: 'close'; readonly job: number }
  | { readonly kind: 'cancel'; readonly id: number }
  | { readonly kind: 'exit' };

/** An error in the outcome is a `PackedError`. */
export interface FromWorker {
  readonly id: number;
  readonly outcome: TaskOutcome;
}

/** Cloning an error would lose its name, its code and its other fields. */
export type PackedError =
  | { readonly thrown: unknown }
  | {
      readonly name: string;
      readonly message: string;
      readonly stack?: string;
      readonly fields: object;
      readonly cause?: PackedError;
    };

const DEEPEST_CAUSE = 8;
const BUILT_IN = [TypeError, RangeError, SyntaxError, ReferenceError, URIError];

function cloneable(value: unknown): boolean {
  try {
    structuredClone(value);
    return true;
  } catch {
    return false;
  }
}

export function packError(error: unknown, depth = 0): PackedError {
  if (!(error instanceof Error)) return { thrown: cloneable(error) ? error : Object.prototype.toString.call(error) };
  const { name, message, stack, cause } = error;
  const fields = Object.fromEntries(
    Object.entries(error).filter(([key, value]) => key !== 'cause' && cloneable(value)),
  );
  const deeper = cause !== undefined && depth < DEEPEST_CAUSE;
  return {
    name: String(name),
    message: String(message),
    stack,
    fields,
    cause: deeper ? packError(cause, depth + 1) : undefined,
  };
}

export function unpackError(packed: PackedError): unknown {
  if ('thrown' in packed) return packed.thrown;
  const { name, message, stack, fields } = packed;
  const options = packed.cause && { cause: unpackError(packed.cause) };
  const error = new (BUILT_IN.find((kind) => kind.name === name) ?? Error)(message, options);
  Object.assign(error, fields, { stack }, error.name === name ? {} : { name });
  return isMillraceError(error) ? Object.setPrototypeOf(error, MillraceError.prototype) : error;
}
