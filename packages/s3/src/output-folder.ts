import { MillraceError, type OutputFolder } from '@millrace/core';
import { doing } from './failures.ts';
import { InFlight } from './in-flight.ts';
import { objectsUnder } from './list-objects.ts';
import { type Location, prefixOf, urlOf } from './location.ts';
import type { Store } from './store.ts';
import { Upload } from './upload.ts';

const MARKER = '_SUCCESS';
const OWN_NAME = /^([^/]*=[^/]*\/)*(part-\d+(-\d+)?(\.[\w.]+)?|_SUCCESS)$/;
const FILES_IN_FLIGHT = 4;
const REQUESTS_IN_FLIGHT = 16;

/** The names in the folder now. Only an empty one, or an earlier result, may be replaced. */
async function replaceable(store: Store, folder: Location): Promise<string[]> {
  const file = urlOf(folder);
  const refusal = (what: string) =>
    new MillraceError('IO_FAILED', `${file} ${what}, so it is not replaced. Remove it, or write elsewhere.`, { file });
  const names: string[] = [];
  for await (const { key } of objectsUnder(store, folder.Bucket, folder.Key)) {
    const name = key.slice(folder.Key.length);
    if (!OWN_NAME.test(name)) throw refusal('holds files that millrace did not write');
    names.push(name);
  }
  if (names.length > 0 && !names.includes(MARKER)) throw refusal(`holds parts but no ${MARKER}`);
  return names;
}

async function forEach<T>(items: Iterable<T>, act: (item: T) => Promise<unknown>): Promise<void> {
  const requests = new InFlight();
  try {
    for (const item of items) {
      await requests.atMost(REQUESTS_IN_FLIGHT - 1);
      requests.add(act(item));
    }
    await requests.atMost(0);
  } finally {
    await requests.settle();
  }
}

/**
 * S3 cannot rename, so each file waits as an unfinished multipart upload until the job has succeeded. Until then the
 * old result is untouched and can be the job's input. While the two change places, the folder has no `_SUCCESS`.
 */
export async function createFolder(store: Store, location: Location): Promise<OutputFolder> {
  const folder = { ...location, Key: prefixOf(location) };
  const at = (name: string) => ({ ...folder, Key: folder.Key + name });
  const remove = (name: string) => doing('replace', at(name), store.deleteObject(at(name)));
  await replaceable(store, folder);
  // Asking to write one file finds a folder that cannot be written before the job runs.
  await (await Upload.begin(store, at(MARKER))).abort();

  const begun = new Set<Upload>();
  const finished = new Map<string, Upload>();
  const flushing = new InFlight();
  return {
    async create(name) {
      const upload = await Upload.begin(store, at(name));
      begun.add(upload);
      return {
        append: (block) => upload.append(block),
        async commit() {
          finished.set(name, upload);
          flushing.add(upload.flush());
          // The marker comes last, and a job with several results must learn of a failure before it commits any.
          await flushing.atMost(name === MARKER ? 0 : FILES_IN_FLIGHT - 1);
        },
        abort() {
          finished.delete(name);
          return upload.abort();
        },
      };
    },
    async commit() {
      await flushing.atMost(0);
      const old = await replaceable(store, folder);
      if (old.length > 0) await remove(MARKER);
      const parts = [...finished].flatMap(([name, upload]) => (name === MARKER ? [] : [upload]));
      await forEach(parts, (upload) => upload.commit());
      const stale = old.filter((name) => name !== MARKER && !finished.has(name));
      await forEach(stale, remove);
      await finished.get(MARKER)?.commit();
    },
    async abort() {
      // One upload that cannot be aborted is no reason to leave the others.
      await forEach(begun, (upload) => upload.abort().catch(() => {}));
    },
  };
}
