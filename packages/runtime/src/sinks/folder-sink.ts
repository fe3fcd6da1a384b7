import type { OutputFolder } from '@millrace/core';
import type { SinkOutput, SinkTarget } from '../task/task.ts';
import { FileSink, type FileWriting } from './file-sink.ts';
import type { EarlyFile, Sink } from './sink.ts';

/** Writes a file for each task, each complete in itself, and `_SUCCESS` last. */
export class FolderSink implements Sink {
  readonly path: string;
  rows = 0;
  bytes = 0;
  protected readonly writing: Omit<FileWriting, 'create'>;
  readonly #extension: string;
  readonly #createFolder: () => Promise<OutputFolder>;
  /** By task, the parts that have started and are not yet written. */
  readonly #parts = new Map<number, FileSink>();
  #folder: OutputFolder | undefined;

  constructor(
    path: string,
    extension: string,
    writing: Omit<FileWriting, 'create'>,
    createFolder: () => Promise<OutputFolder>,
  ) {
    this.path = path;
    this.#extension = extension;
    this.writing = writing;
    this.#createFolder = createFolder;
  }

  async open(): Promise<OutputFolder> {
    this.#folder ??= await this.#createFolder();
    return this.#folder;
  }

  target(task: number): SinkTarget {
    return this.#part(task).target();
  }

  early(task: number): EarlyFile | undefined {
    return this.#part(task).early(0);
  }

  async accept(task: number, output: SinkOutput): Promise<'redo' | undefined> {
    const part = this.#part(task);
    if ((await part.accept(task, output)) === 'redo') return 'redo';
    await part.finish();
    await part.commit();
    this.#parts.delete(task);
    this.rows += part.rows;
    this.bytes += part.bytes;
  }

  async restart(): Promise<boolean> {
    await this.abort();
    this.rows = this.bytes = 0;
    return true;
  }

  async finish(): Promise<void> {
    await (await (await this.open()).create('_SUCCESS')).commit();
  }

  async commit(): Promise<void> {
    await (await this.open()).commit();
    this.#folder = undefined;
  }

  async abort(): Promise<void> {
    const folder = this.#folder;
    this.#folder = undefined;
    await Promise.allSettled([...this.#parts.values()].map((part) => part.abort()));
    this.#parts.clear();
    await folder?.abort();
  }

  protected partName(task: number, suffix = ''): string {
    return `part-${String(task).padStart(5, '0')}${suffix}${this.#extension}`;
  }

  #part(task: number): FileSink {
    const create = async (name: string) => (await this.open()).create(name);
    const part = this.#parts.get(task) ?? new FileSink(this.partName(task), { ...this.writing, create });
    this.#parts.set(task, part);
    return part;
  }
}
