import { setMaxListeners } from 'node:events';
import type { CompletedPart, HeadObjectOutput } from '@aws-sdk/client-s3';
import { type Block, GiB, MiB, MillraceError, type OutputFile } from '@millrace/core';
import { BackgroundRequests, forEach } from './background-requests.ts';
import { doing } from './failures.ts';
import { type Location, urlOf } from './location.ts';
import { MOST_PARTS, partSize } from './part-sizes.ts';
import type { Store } from './store.ts';

const BYTES_IN_FLIGHT = 32 * MiB;
const COPY_PART_BYTES = GiB;

/** All that another machine needs to complete an upload. */
export interface Uploaded {
  readonly UploadId: string;
  readonly Parts: readonly CompletedPart[];
}

/** A multipart upload. Nothing shows in the bucket before `commit`, so even a small file is written this way. */
export class Upload implements OutputFile {
  readonly #store: Store;
  readonly #target: Location & { readonly UploadId: string };
  readonly #checksum: 'CRC32' | undefined;
  readonly #parts: CompletedPart[] = [];
  readonly #sending = new BackgroundRequests();
  readonly #stop = new AbortController();
  #started = 0;
  #held: Buffer[] = [];
  #heldBytes = 0;
  #ended = false;

  /**
   * Starts an upload, with the metadata of `like`. This also shows, before the job runs, whether the object can be
   * written.
   */
  static async begin(store: Store, location: Location, like: HeadObjectOutput = {}): Promise<Upload> {
    if (location.Key === '') {
      const message = `s3://${location.Bucket} is a bucket. Add a key, or a slash to write a folder of parts.`;
      throw new MillraceError('BAD_OPTION', message);
    }
    // The SDK sends a checksum with each part unless it is set not to, and the upload has to declare the same.
    // Parts that the server copies come with none, and MinIO then refuses an upload that declares one.
    const isSent = !like.ContentLength;
    const checksum =
      isSent && (await store.config.requestChecksumCalculation()) === 'WHEN_SUPPORTED' ? 'CRC32' : undefined;
    const { ContentType, ContentEncoding, ContentDisposition, CacheControl, Metadata, StorageClass } = like;
    const metadata = { ContentType, ContentEncoding, ContentDisposition, CacheControl, Metadata, StorageClass };
    const request = store.createMultipartUpload({ ...location, ...metadata, ChecksumAlgorithm: checksum });
    const { UploadId = '' } = await doing('write', location, request);
    return new Upload(store, { ...location, UploadId }, checksum);
  }

  /** Takes over an upload that a task has finished. */
  static resume(store: Store, location: Location, { UploadId, Parts }: Uploaded): Upload {
    const upload = new Upload(store, { ...location, UploadId }, undefined);
    upload.#started = upload.#parts.push(...Parts);
    return upload;
  }

  private constructor(store: Store, target: Location & { UploadId: string }, checksum: 'CRC32' | undefined) {
    this.#store = store;
    this.#target = target;
    this.#checksum = checksum;
    setMaxListeners(0, this.#stop.signal);
  }

  append(block: Block): Promise<void> | undefined {
    if (block.length > 0) this.#held.push(Buffer.from(block));
    this.#heldBytes += block.length;
    return this.#heldBytes < partSize(this.#started) ? undefined : this.#sendFullParts();
  }

  /** Fills it, on the server, with the object that is at its key now. */
  async copy({ ContentLength: size = 0, ETag: CopySourceIfMatch }: HeadObjectOutput): Promise<void> {
    const CopySource = `${this.#target.Bucket}/${this.#target.Key}`.split('/').map(encodeURIComponent).join('/');
    this.#started = Math.ceil(size / COPY_PART_BYTES);
    await forEach(new Array(this.#started).keys(), async (i) => {
      const range = `bytes=${i * COPY_PART_BYTES}-${Math.min(size, (i + 1) * COPY_PART_BYTES) - 1}`;
      // Amazon takes a range only of an object of over 5 MB.
      const source = { CopySource, CopySourceIfMatch, CopySourceRange: this.#started > 1 ? range : undefined };
      const { CopyPartResult: part } = await this.#store.uploadPartCopy({
        ...this.#target,
        ...source,
        PartNumber: i + 1,
      });
      this.#parts[i] = { PartNumber: i + 1, ETag: part?.ETag };
    });
  }

  /** Uploads all that has been appended, without making it show. */
  async flush(): Promise<void> {
    // An upload needs one part, even an empty one.
    if (this.#heldBytes > 0 || this.#started === 0) this.#send(this.#heldBytes);
    await this.#sending.atMost(0);
  }

  async finish(): Promise<Uploaded> {
    await this.flush();
    return { UploadId: this.#target.UploadId, Parts: this.#parts };
  }

  async commit(): Promise<void> {
    await this.flush();
    const request = { ...this.#target, MultipartUpload: { Parts: this.#parts } };
    await doing('write', this.#target, this.#store.completeMultipartUpload(request));
    this.#ended = true;
  }

  async abort(): Promise<void> {
    if (this.#ended) return;
    this.#ended = true;
    this.#held = [];
    this.#stop.abort();
    // A part that arrived after the abort would be kept, and charged for.
    await this.#sending.settle();
    await doing('abort the upload of', this.#target, this.#store.abortMultipartUpload(this.#target));
  }

  async #sendFullParts(): Promise<void> {
    for (let size = partSize(this.#started); this.#heldBytes >= size; size = partSize(this.#started)) {
      await this.#sending.atMost(Math.ceil(BYTES_IN_FLIGHT / size) - 1);
      this.#send(size);
    }
  }

  /** Parts are cut to their exact size, since some stores take only equal ones. */
  #send(size: number): void {
    const file = urlOf(this.#target);
    if (this.#ended) throw new MillraceError('ABORTED', `The upload of ${file} has ended.`, { file });
    if (this.#started === MOST_PARTS) {
      const message = `${file} is too large for one object. End the path with a slash, to write a folder of parts.`;
      throw new MillraceError('LIMIT_EXCEEDED', message, { file });
    }
    const Body = Buffer.concat(this.#held, size);
    // A part is sent as soon as it is full, so what is over lies in the last block.
    this.#heldBytes -= size;
    this.#held = this.#heldBytes > 0 ? [(this.#held.at(-1) as Buffer).subarray(-this.#heldBytes)] : [];
    const PartNumber = ++this.#started;
    const part = { ...this.#target, PartNumber, Body, ChecksumAlgorithm: this.#checksum };
    const request = doing('write', this.#target, this.#store.uploadPart(part, { abortSignal: this.#stop.signal }));
    this.#sending.add(
      request.then(({ ETag, ChecksumCRC32 }) => {
        this.#parts[PartNumber - 1] = { PartNumber, ETag, ChecksumCRC32 };
      }),
    );
  }
}
