import { closeSync, openSync, promises } from 'node:fs';
import { type Block, MillraceError, messageOf, type ShuffleContext } from '@millrace/core';
import { Appender } from './appender.ts';
import { Buffers } from './buffers.ts';
import { Damaged, readExactly } from './disk.ts';
import { FrameCursor, type FrameSink } from './frames.ts';

/**
 * One map task's blocks in one file. The index stays on disk, so this is as small for 10,000 partitions as for 2.
 *
 *   [ frames of partition 0 ][ frames of partition 1 ] … [ index: where each partition starts, and the last ends ]
 *
 * An entry of the index is [ position, f64 ][ partition, i32 ][ checksum, i32 ]. A task that wrote nothing has no file.
 */
export type MapFile = { readonly path: string; readonly indexAt: number } | null;

const ENTRY = 16;

/** Writes a map file from frames that come by ascending partition. */
export class MapFileWriter implements FrameSink {
  /** Where each partition so far starts. */
  readonly starts: number[] = [];
  readonly #buffers: Buffers;
  readonly #path: string;
  readonly #out: Appender;

  constructor(buffers: Buffers, path: string) {
    this.#buffers = buffers;
    this.#path = path;
    this.#out = new Appender(buffers, path);
  }

  add(partition: number, address: number, length: number): void {
    while (this.starts.length <= partition) this.starts.push(this.#out.size);
    this.#out.append(address, length);
  }

  /** Ends the file with its index. */
  finish(partitions: number): MapFile {
    const { arena, words } = this.#buffers;
    const indexAt = this.#out.size;
    while (this.starts.length <= partitions) this.starts.push(indexAt);
    const index = this.#buffers.take(this.starts.length * ENTRY);
    for (let partition = 0, at = index; partition <= partitions; partition++, at += ENTRY) {
      words.setFloat64(at, this.starts[partition], true);
      words.setInt32(at + 8, partition, true);
      words.setInt32(at + 12, arena.kernels.checksumBytes(at, 12), true);
    }
    this.#out.append(index, this.starts.length * ENTRY);
    this.#out.flush();
    return { path: this.#path, indexAt };
  }
}

/** Reads map files, one open at a time and through one window, which bounds the bytes in flight. */
export class MapFileReader {
  /** A reader that works beside this one may share them. */
  readonly buffers: Buffers;
  readonly #cursor: FrameCursor;
  readonly #entries: number;
  #open: { fd: number; path: string; map: number; from: number; to: number } | undefined;

  constructor(context: ShuffleContext) {
    this.buffers = new Buffers(context, 'shuffle reader');
    this.#cursor = new FrameCursor(this.buffers);
    this.#entries = this.buffers.take(2 * ENTRY);
  }

  /** Turns to a range of partitions in a file. `map` is the file's place in the reader's list, for the error. */
  seek(file: MapFile, map: number, from: number, to: number): void {
    this.#closeFile();
    if (file === null || from >= to) return;
    try {
      this.#open = { fd: openSync(file.path, 'r'), path: file.path, map, from, to };
      this.#lookUp(this.#open.fd, file.indexAt, from, to);
    } catch (error) {
      throw readFailure(error, file.path, map);
    }
  }

  /** The next block, which is lent until the one after is asked for. */
  next(): Block | undefined {
    if (!this.#open) return undefined;
    const { path, map, from, to } = this.#open;
    const cursor = this.#cursor;
    try {
      if (!cursor.next()) return this.#closeFile();
      if (cursor.partition < from || cursor.partition >= to) throw new Damaged('a block is out of its place');
      return cursor.block();
    } catch (error) {
      throw readFailure(error, path, map);
    }
  }

  close(): void {
    this.#closeFile();
    this.buffers.close();
  }

  #closeFile(): undefined {
    if (this.#open) closeSync(this.#open.fd);
    this.#open = undefined;
  }

  #lookUp(fd: number, indexAt: number, from: number, to: number): void {
    const { bytes } = this.buffers;
    const [first, last] = [this.#entries, this.#entries + ENTRY];
    const adjacent = to === from + 1;
    readExactly(fd, bytes, first, adjacent ? 2 * ENTRY : ENTRY, indexAt + from * ENTRY);
    if (!adjacent) readExactly(fd, bytes, last, ENTRY, indexAt + to * ENTRY);
    this.#cursor.seek(fd, this.#startOf(from, first), this.#startOf(to, last));
  }

  #startOf(partition: number, entry: number): number {
    const { arena, words } = this.buffers;
    const intact = words.getInt32(entry + 12, true) === arena.kernels.checksumBytes(entry, 12);
    if (!intact || words.getInt32(entry + 8, true) !== partition) throw new Damaged('its index is damaged');
    return words.getFloat64(entry, true);
  }
}

/**
 * A missing or damaged file is `BLOCK_LOST`, which a rerun of the map task cures. Other errors, such as too many open
 * files, are not.
 */
function readFailure(cause: unknown, file: string, map: number): unknown {
  const { code } = cause as NodeJS.ErrnoException;
  const message = `Could not read the shuffle file ${file}: ${messageOf(cause)}.`;
  if (cause instanceof Damaged || code === 'ENOENT' || code === 'EIO') {
    return new MillraceError('BLOCK_LOST', `${message} Its map task has to run again.`, { file, map, cause });
  }
  return code === undefined ? cause : new MillraceError('IO_FAILED', message, { file, cause });
}

/** The blocks of partitions `from` to `to - 1`, map by map. */
export function* readMapFiles(context: ShuffleContext, files: MapFile[], from: number, to: number): Generator<Block> {
  const reader = new MapFileReader(context);
  try {
    for (let map = 0; map < files.length; map++) {
      reader.seek(files[map], map, from, to);
      for (let block = reader.next(); block; block = reader.next()) yield block;
    }
  } finally {
    reader.close();
  }
}

/** Removes committed outputs asynchronously, since unlinking a large file would block the calling thread. */
export async function removeMapFiles(files: MapFile[]): Promise<void> {
  for (const file of files) if (file) await promises.rm(file.path, { force: true });
}
