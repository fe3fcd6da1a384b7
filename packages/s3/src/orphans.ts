import { forEach } from './background-requests.ts';
import { doing } from './failures.ts';
import type { Location } from './location.ts';
import type { Store } from './store.ts';

/**
 * Aborts a folder's unfinished uploads whose names pass `isOurs`. They are those of attempts that were killed or lost a
 * race, which reported nothing. It lists the whole bucket's uploads, since MinIO treats a prefix as a whole key.
 */
export async function abortUploads(store: Store, folder: Location, isOurs: (name: string) => boolean): Promise<void> {
  const { Bucket } = folder;
  const orphans: (Location & { UploadId: string })[] = [];
  for (let markers = {}, more = true; more; ) {
    const page = await doing('list', folder, store.listMultipartUploads({ Bucket, ...markers }));
    for (const { Key = '', UploadId = '' } of page.Uploads ?? []) {
      if (Key.startsWith(folder.Key) && isOurs(Key.slice(folder.Key.length))) orphans.push({ Bucket, Key, UploadId });
    }
    markers = { KeyMarker: page.NextKeyMarker, UploadIdMarker: page.NextUploadIdMarker };
    more = page.IsTruncated === true;
  }
  await forEach(orphans, (upload) => store.abortMultipartUpload(upload).catch(() => {}));
}
