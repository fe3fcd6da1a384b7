import { forEach } from './background-requests.ts';
import { doing } from './failures.ts';
import type { Location } from './location.ts';
import type { Store } from './store.ts';

/**
 * Aborts the unfinished uploads in a folder whose names pass `isOurs`. An attempt that was killed, or that lost a race
 * with another, has told nobody of its own. The whole bucket's are listed, since MinIO takes a prefix for a whole key.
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
