import type { OutputFile } from '@millrace/core';
import { doing, failed, statusOf } from './failures.ts';
import type { Location } from './location.ts';
import type { Store } from './store.ts';
import { Upload } from './upload.ts';

/**
 * One object. So that its commit can be undone, the server first copies the old object into an upload to the same key,
 * which nobody sees. Completing that upload puts the old object back.
 */
export async function createFile(store: Store, location: Location): Promise<OutputFile> {
  const upload = await Upload.begin(store, location);
  let backup: Upload | undefined;
  /** Unset until it is known what was there before. */
  let takeBack: (() => Promise<unknown>) | undefined;
  let sent = false;

  async function backUp(): Promise<void> {
    try {
      const old = await store.headObject(location);
      backup = await Upload.begin(store, location, old);
      await backup.copy(old);
      takeBack = backup.commit.bind(backup);
    } catch (error) {
      if (statusOf(error) === 404) takeBack = () => doing('delete', location, store.deleteObject(location));
      // Credentials that cannot read may still write, but the commit then cannot be undone.
      else if (statusOf(error) === 403) takeBack = () => Promise.reject(failed('restore', location, error));
      else throw failed('write', location, error);
    }
  }

  async function abort(): Promise<void> {
    await Promise.allSettled([upload.abort()]);
    try {
      // A commit whose answer was lost may have happened.
      if (sent) await takeBack?.();
    } finally {
      await backup?.abort();
    }
  }

  return {
    append: (block) => upload.append(block),
    async prepare(undoable) {
      await upload.flush();
      if (undoable) await backUp();
    },
    commit() {
      sent = true;
      return upload.commit();
    },
    // The result stands even if the copy cannot be dropped.
    release: () => backup?.abort().catch(() => {}),
    undo: abort,
    abort,
  };
}
