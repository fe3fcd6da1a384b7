import {
  type FolderRequest,
  MillraceError,
  messageOf,
  type OutputFile,
  type OutputFolder,
  type PartStaging,
} from '@millrace/core';
import { filesToReplace, newRunName, SUCCESS } from '@millrace/files';
import { BackgroundRequests, forEach } from './background-requests.ts';
import { type CommitRecord, hiddenBy, RECORD_PREFIX, readRecord, writeRecord } from './commit-records.ts';
import { doing, unlessDenied } from './failures.ts';
import { type Location, prefixOf, urlOf } from './location.ts';
import { allUnder } from './objects.ts';
import { abortUploads } from './orphans.ts';
import type { Store } from './store.ts';
import { Upload, type Uploaded } from './upload.ts';

const FILES_IN_FLIGHT = 4;
/** No commit takes this long, so a record of this age is that of a job that died. */
const ABANDONED_MS = 24 * 3600 * 1000;

/** A commit that another run has begun and not finished. Its names are relative to the folder. */
interface Unfinished {
  readonly name: string;
  readonly hidden: readonly string[];
  /** Whether the commit is finished or abandoned, so that the parts that it hides can be deleted. */
  readonly isOver: boolean;
}

/** The names in a folder, as readers see it, and the commits that hide others. */
async function contentsOf(store: Store, folder: Location): Promise<{ names: string[]; unfinished: Unfinished[] }> {
  const objects = await allUnder(store, folder.Bucket, folder.Key);
  const nameOf = (key: string) => key.slice(folder.Key.length);
  const unfinished: Unfinished[] = [];
  for (const object of objects.filter(({ key }) => nameOf(key).startsWith(RECORD_PREFIX))) {
    const record = await readRecord(store, folder.Bucket, object);
    if (!record) return contentsOf(store, folder);
    const isOver = (record.committed && !record.undoable) || Date.now() - object.modified > ABANDONED_MS;
    unfinished.push({ name: nameOf(object.key), hidden: hiddenBy(object.key, record).map(nameOf), isOver });
  }
  const hidden = new Set(unfinished.flatMap((commit) => commit.hidden));
  const names = objects.map(({ key }) => nameOf(key)).filter((name) => !hidden.has(name));
  // A commit takes `_SUCCESS` away for a time.
  return { names: unfinished.length > 0 ? [...names, SUCCESS] : names, unfinished };
}

/**
 * S3 cannot rename, so a task leaves each part as an unfinished multipart upload, until the job has succeeded. Then:
 *
 *   1. A commit record hides the new parts from readers, `_SUCCESS` is deleted, and the uploads are completed.
 *   2. The record is rewritten to hide the old parts instead. This is the commit.
 *   3. The old parts are deleted, then the record, and `_SUCCESS` is written.
 *
 * So wherever it stops, millrace reads the old result or the new, and other programs see that `_SUCCESS` is missing.
 */
class BucketFolder implements OutputFolder {
  readonly needsRunNames: boolean;
  readonly staging: PartStaging;
  readonly #store: Store;
  readonly #folder: Location;
  readonly #request: FolderRequest;
  readonly #recordName = RECORD_PREFIX + newRunName();
  readonly #begun = new Set<Upload>();
  readonly #finished = new Map<string, Upload>();
  readonly #flushing = new BackgroundRequests();
  /** As it was last sent, whether or not it arrived. */
  #record: CommitRecord | undefined;
  #others: readonly Unfinished[] = [];
  #hadSuccess = false;

  constructor(store: Store, folder: Location, request: FolderRequest, needsRunNames: boolean) {
    this.#store = store;
    this.#folder = folder;
    this.#request = request;
    this.needsRunNames = needsRunNames;
    this.staging = { path: urlOf(folder) };
  }

  async create(name: string): Promise<OutputFile> {
    if (name === SUCCESS) return { append() {}, commit() {}, abort() {} };
    return this.#part(name, await Upload.begin(this.#store, this.#at(name)));
  }

  adopt(name: string, handle: unknown): OutputFile {
    return this.#part(name, Upload.resume(this.#store, this.#at(name), handle as Uploaded));
  }

  #part(name: string, upload: Upload): OutputFile {
    this.#begun.add(upload);
    return {
      append: (block) => upload.append(block),
      commit: () => {
        this.#finished.set(name, upload);
        this.#flushing.add(upload.flush());
        return this.#flushing.atMost(FILES_IN_FLIGHT - 1);
      },
      abort: () => {
        this.#finished.delete(name);
        return upload.abort();
      },
    };
  }

  async prepare(undoable: boolean): Promise<void> {
    await this.#flushing.atMost(0);
    const { names, unfinished } = await contentsOf(this.#store, this.#folder);
    const added = [...this.#finished.keys()];
    if (names.some((name) => this.#finished.has(name))) {
      const file = urlOf(this.#folder);
      throw new MillraceError('IO_FAILED', `Another job has written ${file} meanwhile. Write elsewhere.`, { file });
    }
    const replaced = filesToReplace(urlOf(this.#folder), this.#request, names, added);
    this.#others = unfinished;
    this.#hadSuccess = names.includes(SUCCESS);
    await this.#write({ committed: false, undoable, added, replaced });
    // Only a write that replaces something needs the right to delete, and finds out here if it lacks that.
    if (replaced.length > 0) await this.#remove(SUCCESS);
    else if (this.#hadSuccess) await this.#remove(SUCCESS).catch(unlessDenied);
    await forEach(this.#finished.values(), (upload) => upload.commit());
  }

  commit(): Promise<void> {
    return this.#write({ ...(this.#record as CommitRecord), committed: true });
  }

  async release(): Promise<void> {
    await this.#abortOrphans();
    const replacesAll = (this.#request.mode ?? 'replace') === 'replace';
    try {
      await forEach((this.#record as CommitRecord).replaced, (name) => this.#remove(name));
      for (const { name, hidden } of this.#others.filter(({ isOver }) => isOver || replacesAll)) {
        await forEach(hidden, (part) => this.#remove(part));
        await this.#remove(name).catch(unlessDenied);
      }
      await this.#end(true);
    } catch (cause) {
      const file = urlOf(this.#folder);
      const message = `${file} has the new result, and millrace reads only that. But until the next write there, it lacks ${SUCCESS}, and other programs may see old parts too. ${messageOf(cause)}`;
      throw new MillraceError('IO_FAILED', message, { file, cause });
    }
  }

  undo(): Promise<void> {
    return this.abort();
  }

  async abort(): Promise<void> {
    // One upload that cannot be aborted is no reason to leave the others.
    await forEach(this.#begun, (upload) => upload.abort().catch(() => {}));
    await this.#abortOrphans();
    if (!this.#record) return;
    if (this.#record.committed) await this.#write({ ...this.#record, committed: false });
    await forEach(this.#record.added, (name) => this.#remove(name));
    await this.#end(this.#hadSuccess);
  }

  /** They are never read as data, so a job whose credentials cannot list them goes on. */
  async #abortOrphans(): Promise<void> {
    const { run, mode, partitionBy } = this.#request;
    if (run === undefined) return;
    const hasRunNames = this.needsRunNames || mode === 'append' || partitionBy.length > 0;
    const isOurs = (name: string) => (hasRunNames ? name.includes(run) : /^part-\d+(\.[^/]*)?$/.test(name));
    await abortUploads(this.#store, this.#folder, isOurs).catch(() => {});
  }

  /** Of several jobs that commit at once, the last to end writes `_SUCCESS`. */
  async #end(isWhole: boolean): Promise<void> {
    await this.#remove(this.#recordName).catch(unlessDenied);
    const { Bucket, Key } = this.#at(RECORD_PREFIX);
    for (const object of await allUnder(this.#store, Bucket, Key)) {
      if (object.key === this.#at(this.#recordName).Key) continue;
      // The record of an append stays if its job may not delete, and hides nothing.
      const record = await readRecord(this.#store, Bucket, object);
      if (record && hiddenBy(object.key, record).length > 0) return;
    }
    if (isWhole)
      await doing(
        'write',
        this.#at(SUCCESS),
        this.#store.putObject({ ...this.#at(SUCCESS), Body: '', ContentLength: 0 }),
      );
  }

  #write(record: CommitRecord): Promise<void> {
    this.#record = record;
    return writeRecord(this.#store, this.#at(this.#recordName), record);
  }

  #remove(name: string): Promise<unknown> {
    return doing('delete', this.#at(name), this.#store.deleteObject(this.#at(name)));
  }

  #at(name: string): Location {
    return { ...this.#folder, Key: this.#folder.Key + name };
  }
}

export async function createFolder(store: Store, location: Location, request: FolderRequest): Promise<OutputFolder> {
  const folder = { ...location, Key: prefixOf(location) };
  const { names } = await contentsOf(store, folder);
  filesToReplace(urlOf(folder), request, names);
  // A trial upload shows, before the job runs, whether the folder can be written.
  await (await Upload.begin(store, { ...folder, Key: folder.Key + SUCCESS })).abort();
  return new BucketFolder(store, folder, request, !request.plainNames || names.length > 0);
}
