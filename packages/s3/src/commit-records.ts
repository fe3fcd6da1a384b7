import { MillraceError } from '@millrace/core';
import { doing, failed, statusOf } from './failures.ts';
import { type Location, urlOf } from './location.ts';
import type { Listed } from './objects.ts';
import type { Store } from './store.ts';

/** With a run's name, the object that is in a folder while that run commits to it. */
export const RECORD_PREFIX = '.millrace-commit-';

/**
 * Tells readers which of a folder's objects are its data. Writing it a second time, with `committed`, is the one step
 * that turns the old result into the new. Names are relative to the folder.
 */
export interface CommitRecord {
  readonly committed: boolean;
  /** Whether its job may still roll back to the old parts, in which case no other job may delete them. */
  readonly undoable: boolean;
  readonly added: readonly string[];
  readonly replaced: readonly string[];
}

const baseOf = (key: string) => key.slice(key.lastIndexOf('/') + 1);

export const isRecord = (key: string): boolean => baseOf(key).startsWith(RECORD_PREFIX);

/** The keys that may be in the bucket but are not part of the folder's data. */
export function hiddenBy(key: string, { committed, added, replaced }: CommitRecord): string[] {
  const folder = key.slice(0, -baseOf(key).length);
  return (committed ? replaced : added).map((name) => folder + name);
}

export async function writeRecord(store: Store, at: Location, record: CommitRecord): Promise<void> {
  await doing('write', at, store.putObject({ ...at, Body: JSON.stringify(record) }));
}

/** Gives nothing if the record has changed or gone since it was listed. */
export async function readRecord(
  store: Store,
  Bucket: string,
  { key, etag }: Listed,
): Promise<CommitRecord | undefined> {
  const at = { Bucket, Key: key };
  let text: string | undefined;
  try {
    text = await (await store.getObject({ ...at, IfMatch: etag })).Body?.transformToString();
  } catch (error) {
    if (statusOf(error) === 404 || statusOf(error) === 412) return undefined;
    throw failed('read', at, error);
  }
  try {
    const record: CommitRecord = JSON.parse(text ?? '');
    if (Array.isArray(record.added) && Array.isArray(record.replaced)) return record;
  } catch {
    // It gets the same error as one that lacks its lists.
  }
  const message = `${urlOf(at)} is damaged, so its folder may hold old and new parts. Remove it, to take the folder as it is.`;
  throw new MillraceError('IO_FAILED', message, { file: urlOf(at) });
}
