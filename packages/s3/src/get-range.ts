import { setTimeout as sleep } from 'node:timers/promises';
import { MillraceError } from '@millrace/core';
import { failed, statusOf } from './failures.ts';
import { type Location, urlOf } from './location.ts';
import type { Store } from './store.ts';

const ATTEMPTS = 4;
const FIRST_PAUSE_MS = 50;

export interface Range {
  readonly from: number;
  readonly to: number;
}

function changed(location: Location): MillraceError {
  const file = urlOf(location);
  return new MillraceError('INPUT_CHANGED', `${file} changed while the job was reading it. Run the job again.`, {
    file,
  });
}

/**
 * Bytes of the object whose ETag is `etag`, and never of a later one. The SDK tries a request again until the headers
 * have come; a body that then breaks off is asked for again here.
 */
export async function getRange(
  store: Store,
  location: Location,
  etag: string,
  { from, to }: Range,
  abortSignal: AbortSignal,
): Promise<Uint8Array> {
  const request = { ...location, IfMatch: etag, Range: `bytes=${from}-${to - 1}` };
  for (let attempt = 1; ; attempt++) {
    const { Body } = await store.getObject(request, { abortSignal }).catch((error) => {
      throw [404, 412, 416].includes(statusOf(error) ?? 0) ? changed(location) : failed('read', location, error);
    });
    try {
      const bytes = await Body?.transformToByteArray();
      if (bytes?.length === to - from) return bytes;
      throw new Error(`the server sent ${bytes?.length ?? 0} bytes for a range of ${to - from}`);
    } catch (error) {
      if (attempt === ATTEMPTS || abortSignal.aborted) throw failed('read', location, error);
    }
    await sleep(FIRST_PAUSE_MS * 2 ** attempt);
  }
}
