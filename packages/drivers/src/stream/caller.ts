import { inspect } from 'node:util';
import { describeOperator, functionFailed, isMillraceError, MillraceError, type NodeOf } from '@millrace/core';
import type { Context } from '../context.ts';
import { copyOf } from '../rows/copy.ts';
import { rateLimiter, waitFor } from './rate-limit.ts';

/** The wait before a retry is between half of its ceiling and all of it. Each ceiling is four times the last. */
const FIRST_CEILING_MS = 10;
const HIGHEST_CEILING_MS = 10_000;
const MOST_SHOWN = 200;

/** What a record gives when `onError` is `'skip'`. */
export const SKIPPED = Symbol('skipped');

/** Thrown when a call's last attempt has failed. `onError` handles this, but not a fault of the state folder. */
class CallFailed extends Error {}

function backOffMs(attempt: number, error: unknown): number {
  const ceiling = Math.min(FIRST_CEILING_MS * 4 ** attempt, HIGHEST_CEILING_MS);
  const asked = Number((error as { retryAfterMs?: unknown } | null | undefined)?.retryAfterMs);
  return (Number.isFinite(asked) && asked > 0 ? asked : 0) + (ceiling * (1 + Math.random())) / 2;
}

/** Fails after `ms` even if the call ignores its signal. */
async function withTimeout(call: (signal: AbortSignal) => unknown, ms: number, outer: AbortSignal): Promise<unknown> {
  const own = new AbortController();
  const cancel = () => own.abort(outer.reason);
  outer.addEventListener('abort', cancel);
  let timer: NodeJS.Timeout | undefined;
  try {
    return await new Promise((resolve, reject) => {
      own.signal.addEventListener('abort', () => reject(own.signal.reason));
      timer = setTimeout(() => own.abort(new DOMException(`The call timed out after ${ms} ms.`, 'TimeoutError')), ms);
      Promise.resolve(call(own.signal)).then(resolve, reject);
    });
  } finally {
    clearTimeout(timer);
    outer.removeEventListener('abort', cancel);
  }
}

function withRecord(error: unknown, record: unknown, operator: string): MillraceError {
  const text = inspect(record, { depth: 2, breakLength: Infinity, maxArrayLength: 20, maxStringLength: MOST_SHOWN });
  const shown = text.length > MOST_SHOWN ? `${text.slice(0, MOST_SHOWN - 1)}…` : text;
  const { code, message, place, cause } = functionFailed(operator, error);
  const named = isMillraceError(error) && place.operator === undefined ? `${operator}: ${message}` : message;
  return new MillraceError(code, `${named}\n  The record was ${shown}`, { operator, ...place, cause });
}

function turnsOf({ fn, perSecond }: NodeOf<'mapAsync'>, { calls, task }: Context, signal: AbortSignal) {
  if (perSecond === undefined) return undefined;
  if (calls?.clocks) return rateLimiter(calls.clocks.subarray(fn.id), perSecond, signal);
  // Each lane has its share, and waits first, since the task before it may have made a call just now.
  const share = perSecond / task.lanes;
  return rateLimiter(BigInt64Array.of(process.hrtime.bigint() + BigInt(Math.ceil(1e9 / share))), share, signal);
}

/**
 * Makes the function that handles one record: it looks for a remembered result, calls with retries, and then applies
 * `onError`.
 */
export async function callerOf(node: NodeOf<'mapAsync'>, context: Context, signal: AbortSignal) {
  const { retries, onError, timeout, remember } = node;
  const fn = context.fn(node.fn.id);
  const recover = typeof onError === 'object' ? context.fn(onError.id) : undefined;
  const keyOf = remember && context.fn(remember.key.id);
  const remembered = remember && (await context.calls?.remembered?.(remember.name));
  const takeTurn = turnsOf(node, context, signal);

  async function attempts(record: unknown): Promise<unknown> {
    for (let attempt = 0; ; attempt++) {
      if (takeTurn) await takeTurn();
      // A failed attempt may change its record, so it gets a copy if a retry or `onError` may follow.
      const own = attempt < retries || recover ? copyOf(record) : record;
      const call = (signal: AbortSignal) => fn(own, { signal });
      try {
        return await (timeout === undefined ? call(signal) : withTimeout(call, timeout, signal));
      } catch (cause) {
        if (signal.aborted) throw cause;
        if (attempt >= retries) throw new CallFailed('', { cause });
        await waitFor(backOffMs(attempt, cause), signal);
      }
    }
  }

  async function resultOf(record: unknown): Promise<unknown> {
    try {
      return await (remembered ? remembered.once(keyOf?.(record), () => attempts(record), signal) : attempts(record));
    } catch (error) {
      if (!(error instanceof CallFailed)) throw error;
      context.metrics.noteFailedCall();
      if (recover) return recover(error.cause, record);
      if (onError === 'skip') return SKIPPED;
      throw error.cause;
    }
  }

  const operator = describeOperator(node.site);
  return (record: unknown) => resultOf(record).catch((error) => Promise.reject(withRecord(error, record, operator)));
}
