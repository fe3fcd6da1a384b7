import { compareStrings, type FileInfo, MillraceError } from '@millrace/core';
import { type GlobState, isDataName, isMatch, isRunPart, parseGlob, stepInto } from '@millrace/files';
import { hiddenBy, isRecord, RECORD_PREFIX, readRecord } from './commit-records.ts';
import { failed, statusOf, unlessDenied } from './failures.ts';
import { type Location, prefixOf, urlOf } from './location.ts';
import { allUnder, type Listed } from './objects.ts';
import type { Store } from './store.ts';

const MOST_LISTINGS = 10;

async function theObject(store: Store, location: Location): Promise<Listed | undefined> {
  if (location.Key === prefixOf(location)) return undefined;
  try {
    const { ContentLength = 0, ETag = '', LastModified } = await store.headObject(location);
    return { key: location.Key, size: ContentLength, etag: ETag, modified: Number(LastModified) };
  } catch (error) {
    // These answers have no body, and a key that is absent may get a 403. The listing that follows can say more.
    if ([400, 403, 404].includes(statusOf(error) ?? 0)) return undefined;
    throw failed('read', location, error);
  }
}

/** Those of `objects` that a glob matches, where it starts at the position `from` of their keys. */
function matching(objects: readonly Listed[], from: number, state: GlobState): Listed[] {
  const byName = new Map<string, Listed[]>();
  for (const object of objects) {
    const [name] = object.key.slice(from).split('/', 1);
    if (!byName.get(name)?.push(object)) byName.set(name, [object]);
  }
  const names = new Set(byName.keys());
  return [...byName].flatMap(([name, beneath]) => {
    const next = stepInto(state, name, names);
    if (next.size === 0) return [];
    const end = from + name.length;
    const here = isMatch(next) ? beneath.filter(({ key }) => key.length === end) : [];
    const deeper = beneath.filter(({ key }) => key.length > end);
    return here.concat(matching(deeper, end + 1, next));
  });
}

/** The folders whose commits may change what lies under a prefix: its own, and those that it is a partition of. */
function foldersAbove(prefix: string): string[] {
  const folder = prefix.slice(0, prefix.lastIndexOf('/') + 1);
  const above = /=[^/]*\/$/.test(folder) ? foldersAbove(folder.slice(0, -1)) : [];
  return folder === prefix ? above : [folder, ...above];
}

/**
 * The objects under a prefix, less those that a commit hides. A listing takes several requests, and a commit may go on
 * between them. So where millrace has written, it is repeated until it comes out the same twice.
 */
async function committedUnder(store: Store, Bucket: string, prefix: string): Promise<Listed[]> {
  let before: string | undefined;
  for (let listings = 0; listings < MOST_LISTINGS; listings++) {
    const objects = await allUnder(store, Bucket, prefix);
    const records = objects.filter(({ key }) => isRecord(key));
    for (const folder of foldersAbove(prefix)) {
      records.push(...((await allUnder(store, Bucket, folder + RECORD_PREFIX).catch(unlessDenied)) ?? []));
    }
    if (before === undefined && records.length === 0 && !objects.some(({ key }) => isRunPart(key))) return objects;
    const read = await Promise.all(records.map((record) => readRecord(store, Bucket, record)));
    const hidden = new Set(read.flatMap((record, i) => (record ? hiddenBy(records[i].key, record) : [])));
    const shown = objects.filter(({ key }) => !hidden.has(key));
    const now = JSON.stringify(shown.filter(({ key }) => isDataName(key.slice(key.lastIndexOf('/') + 1))));
    if (now === before && !read.includes(undefined)) return shown;
    before = now;
  }
  const file = urlOf({ Bucket, Key: prefix });
  const message = `${file} was written to each time that it was listed. Run the job again when fewer jobs write to it.`;
  throw new MillraceError('INPUT_CHANGED', message, { file });
}

async function find(store: Store, location: Location): Promise<Listed[]> {
  const { Bucket, Key } = location;
  const object = await theObject(store, location);
  if (object) return [object];
  const found: Listed[] = [];
  const folder = prefixOf(location);
  for (const each of await committedUnder(store, Bucket, folder)) {
    if (each.key.slice(folder.length).split('/').every(isDataName)) found.push(each);
  }
  // A name that exists is itself, whatever brackets it holds.
  const wild = Key.search(/[*?[{\\]|[!+@]?\(/);
  if (found.length > 0 || wild < 0) return found;
  const candidates = await committedUnder(store, Bucket, Key.slice(0, wild));
  const base = Key.lastIndexOf('/', wild) + 1;
  return matching(candidates, base, await parseGlob(Key.slice(base)));
}

/** The objects that a key, a folder or a glob names, by the same rules as on a disk. A file's version is its ETag. */
export async function listFiles(store: Store, location: Location): Promise<FileInfo[]> {
  const found = await find(store, location);
  const file = urlOf(location);
  if (found.length === 0) throw new MillraceError('FILE_NOT_FOUND', `No object matches ${file}.`, { file });
  // Directory buckets list in no order.
  return found
    .sort((a, b) => compareStrings(a.key, b.key))
    .map(({ key, size, etag }) => ({ path: urlOf({ ...location, Key: key }), size, version: etag }));
}
