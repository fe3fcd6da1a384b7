import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { MillraceError, type RememberedCalls } from '@millrace/core';
import { hashOf } from '../digest.ts';
import { CALLS, makePrivateFolder } from '../folder.ts';
import { CallLog } from './call-log.ts';
import { Claims } from './claims.ts';
import { keyText, parseValue, Unstorable, valueText } from './value-text.ts';

const POLL_MS = 15;
const STORABLE =
  'null, booleans, numbers, bigints, strings, Date, typed arrays, and arrays, plain objects, Map and Set of them';

/** One thread's handle on the calls that are remembered under `name`, in the state folder `state`. */
export function rememberedCalls(state: string, name: string): RememberedCalls {
  const folder = join(state, CALLS, `${name.replace(/[^\w-]/g, '_').slice(0, 40)}-${hashOf(name).slice(0, 16)}`);
  makePrivateFolder(join(state, CALLS));
  makePrivateFolder(folder);
  const log = new CallLog(folder);
  const claims = new Claims(folder);
  const underWay = new Map<string, { readonly signal: AbortSignal; readonly text: Promise<string> }>();

  function textOf(what: 'key' | 'result', value: unknown): string {
    try {
      return what === 'key' ? keyText(value) : valueText(value);
    } catch (error) {
      if (!(error instanceof Unstorable)) throw error;
      const message = `A ${what} to be remembered as '${name}' is or holds ${error.message}. Use ${STORABLE}.`;
      throw new MillraceError('BAD_VALUE', message);
    }
  }

  async function callOnce(hash: string, call: () => Promise<unknown>, signal: AbortSignal): Promise<string> {
    let release = claims.take(hash);
    for (; !release; release = claims.take(hash)) await sleep(POLL_MS, undefined, { signal });
    // A call that ignores its signal may never end, and must not hold up the next run.
    signal.addEventListener('abort', release);
    try {
      let text = log.get(hash);
      if (text === undefined) {
        text = textOf('result', await call());
        log.add(hash, text);
      }
      return text;
    } finally {
      signal.removeEventListener('abort', release);
      release();
    }
  }

  return {
    async once(key, call, signal) {
      const hash = hashOf(textOf('key', key));
      const shared = underWay.get(hash);
      if (shared?.signal === signal) return parseValue(await shared.text);
      const known = log.get(hash);
      if (known !== undefined) return parseValue(known);
      const own = { signal, text: callOnce(hash, call, signal) };
      underWay.set(hash, own);
      try {
        return parseValue(await own.text);
      } finally {
        if (underWay.get(hash) === own) underWay.delete(hash);
      }
    },
  };
}
