import type { Block, FileAssembly, FormatWriter, OutputFile, Sink, SinkOutput, SinkTarget, Soon } from '@millrace/core';
import { spooledBytes } from '../task/spool.ts';
import { Draft, type Drafting } from './draft.ts';

/** What a sink needs to write one file. */
export interface FileWriting extends Drafting {
  readonly format: string;
  readonly writer: Pick<FormatWriter, 'isFinal'>;
  /** `fields` take the place of those that the plan knows. */
  assemble(path: string, fields?: readonly string[]): FileAssembly;
  create(path: string): Soon<OutputFile>;
}

/** Puts what the tasks have encoded end to end in one file. */
export class FileSink implements Sink {
  readonly path: string;
  rows = 0;
  readonly #writing: FileWriting;
  #assembly: FileAssembly;
  #draft: Draft | undefined;
  #finishedBytes = 0;
  /** All the records' fields, once a pass over them has shown that the first ones lack some. */
  #fields: readonly string[] | undefined;

  constructor(path: string, writing: FileWriting) {
    this.path = path;
    this.#writing = writing;
    this.#assembly = writing.assemble(path);
  }

  /** Calling this first finds a path that cannot be written before any work is done. */
  async open(): Promise<Draft> {
    this.#draft ??= new Draft(this.path, await this.#writing.create(this.path), this.#assembly, this.#writing);
    return this.#draft;
  }

  get bytes(): number {
    return this.#draft?.bytes ?? this.#finishedBytes;
  }

  get isDirect(): boolean {
    // A provisional file stays in the temporary folder until it is complete.
    return this.#draft?.file.direct === true && !this.#assembly.isProvisional;
  }

  get mayRedo(): boolean {
    return !this.#writing.writer.isFinal?.(this.#assembly.settings());
  }

  isOutgrown(): boolean {
    return this.#assembly.outgrownBy?.() !== undefined;
  }

  target(): SinkTarget {
    return { kind: 'file', format: this.#writing.format, settings: this.#assembly.settings() };
  }

  async accept(
    _task: number,
    { rows, receipt, spooled }: SinkOutput,
    repeatable: boolean,
  ): Promise<'redo' | undefined> {
    let before: readonly Block[] | 'redo' = [];
    try {
      before = await this.#assembly.accept(receipt);
    } catch (error) {
      if (!this.isOutgrown() || !repeatable || this.#fields || (await this.open()).file.direct) throw error;
    }
    if (this.isOutgrown()) return;
    if (before === 'redo') return before;
    await this.#append(before);
    await this.#append(spooledBytes(this.#writing.storage, spooled));
    this.rows += rows;
  }

  async restart(): Promise<boolean> {
    if (this.bytes > 0) {
      if (this.#draft?.file.direct) return false;
      await this.abort();
    }
    this.#fields ??= this.#assembly.outgrownBy?.();
    this.#assembly = this.#writing.assemble(this.path, this.#fields);
    this.rows = 0;
    return true;
  }

  async finish(): Promise<OutputFile> {
    await this.#append(await this.#assembly.finish());
    // An empty append waits for a named pipe's reader here, where the job can still be stopped.
    if (this.bytes === 0) await this.#append([new Uint8Array(0)]);
    const draft = await this.open();
    await draft.settle(this.#assembly);
    const { file } = draft;
    this.#finishedBytes = draft.bytes;
    this.#draft = undefined;
    return file;
  }

  async abort(): Promise<void> {
    const file = this.#draft?.file;
    this.#draft = undefined;
    await file?.abort();
  }

  async #append(blocks: Iterable<Block>): Promise<void> {
    await (await this.open()).append(blocks);
  }
}
