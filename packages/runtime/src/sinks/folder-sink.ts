import {
  type Block,
  type FileAssembly,
  type FolderRequest,
  type FormatWriter,
  type Manifest,
  type OutputFolder,
  type Part,
  type PartsTarget,
  pace,
  type Sink,
  type SinkOutput,
  type SinkTarget,
} from '@millrace/core';
import { newRunName, SUCCESS } from '@millrace/files';
import { spooledBytes } from '../task/spool.ts';
import { commitPart, Draft, type Drafting } from './draft.ts';

/** Types only ever widen, so one more pass settles them unless the rows change from pass to pass. */
const MOST_PASSES = 3;

/** What a sink needs to write a folder of parts. */
export interface FolderWriting
  extends Drafting,
    Pick<PartsTarget, 'format' | 'options' | 'fields' | 'types' | 'partitioning' | 'rowsPerFile'> {
  readonly writer: Pick<FormatWriter, 'assemble' | 'isFinal'>;
  readonly request: FolderRequest;
  createFolder(request: FolderRequest): Promise<OutputFolder>;
  note(text: string): void;
}

/** Returns a function that takes the next `bytes` bytes from `pieces`. */
function cutter(pieces: Iterator<Block>): (bytes: number) => Generator<Block> {
  let piece: Block = new Uint8Array(0);
  return function* (bytes) {
    for (let left = bytes; left > 0; ) {
      if (piece.length === 0) piece = pieces.next().value;
      const taken = piece.subarray(0, left);
      piece = piece.subarray(taken.length);
      left -= taken.length;
      yield taken;
    }
  };
}

/**
 * The coordinator's half of the commit protocol. It adopts the parts in each committed task's manifest, and adds
 * `_SUCCESS`. Bytes pass through it only where a task could not stage them.
 */
export class FolderSink implements Sink {
  readonly path: string;
  rows = 0;
  bytes = 0;
  readonly #writing: FolderWriting;
  readonly #run: string;
  /** For the next task to commit: each part's receipts that the format has rejected with `redo`. */
  #redone = { task: -1, receipts: new Map<string, unknown[]>() };
  /** The part that is being placed, and those that later ones may yet outdate. */
  readonly #drafts = new Map<Draft, FileAssembly>();
  #folder: OutputFolder | undefined;
  #passes = 1;

  constructor(path: string, writing: FolderWriting) {
    this.path = path;
    this.#writing = writing;
    this.#run = newRunName(writing.request.marks?.[0]);
  }

  /** This comes before any task. */
  async open(): Promise<OutputFolder> {
    this.#folder ??= await this.#writing.createFolder({ ...this.#writing.request, run: this.#run });
    return this.#folder;
  }

  get wantsLargeParts(): boolean {
    return this.#writing.partitioning !== undefined;
  }

  get mayRedo(): boolean {
    return !this.#writing.writer.isFinal?.(this.#assemble().settings());
  }

  target(task: number, repeatable: boolean): SinkTarget {
    const { format, options, fields, types, partitioning, rowsPerFile, request } = this.#writing;
    const { staging, needsRunNames } = this.#folder as OutputFolder;
    const assembly = this.#assemble();
    // A part whose types may change must be read back or made again. If neither is possible, the coordinator has to
    // write it.
    const mayStage = !assembly.isProvisional || staging?.isReadable || repeatable;
    return {
      kind: 'parts',
      path: this.path,
      format,
      options,
      fields,
      types,
      partitioning,
      rowsPerFile,
      extension: request.extension,
      run: partitioning || request.mode === 'append' || needsRunNames ? this.#run : undefined,
      staging: mayStage ? staging : undefined,
      snapshot: assembly.snapshot?.(),
      redone: this.#redone.task === task ? this.#redone.receipts : new Map(),
    };
  }

  async accept(task: number, { rows, receipt, spooled }: SinkOutput): Promise<'redo' | undefined> {
    const manifest = receipt as Manifest;
    if ('redo' in manifest) {
      if (this.#redone.task !== task) this.#redone = { task, receipts: new Map() };
      const { receipts } = this.#redone;
      for (const [name, last] of manifest.redo) receipts.set(name, [...(receipts.get(name) ?? []), last]);
      return 'redo';
    }
    const pieces = spooledBytes(this.#writing.storage, spooled);
    const next = cutter(pieces);
    try {
      for (const part of manifest.parts) await this.#add(part, next);
    } finally {
      pieces.return(undefined);
    }
    this.rows += rows;
  }

  async discard({ receipt }: SinkOutput): Promise<void> {
    const manifest = receipt as Manifest;
    for (const { name, handle } of 'parts' in manifest ? manifest.parts : []) {
      if (handle !== undefined) await this.#folder?.adopt?.(name, handle).abort();
    }
  }

  /** Later rows have changed the types of a part that cannot be revised. The next pass begins with those types. */
  isOutgrown(repeatable: boolean): boolean {
    const stale = [...this.#drafts].some(([draft, assembly]) => !draft.isRevisable && assembly.isOutdated?.());
    return stale && repeatable && this.#passes++ < MOST_PASSES;
  }

  async restart(): Promise<boolean> {
    await this.abort();
    await this.open();
    this.#redone.task = -1;
    this.rows = this.bytes = 0;
    return true;
  }

  async finish(): Promise<OutputFolder> {
    const folder = await this.open();
    for (const [draft, assembly] of this.#drafts) {
      const before = draft.bytes;
      if (await draft.settle(assembly)) await commitPart(draft.file);
      this.bytes += draft.bytes - before;
      this.#drafts.delete(draft);
      await pace();
    }
    await commitPart(await folder.create(SUCCESS));
    this.#folder = undefined;
    return folder;
  }

  async abort(): Promise<void> {
    const folder = this.#folder;
    this.#folder = undefined;
    const drafts = [...this.#drafts.keys()];
    this.#drafts.clear();
    await Promise.allSettled(drafts.map(async ({ file }) => file.abort()));
    await folder?.abort();
  }

  #assemble(name = `part${this.#writing.request.extension}`): FileAssembly {
    const { writer, options, fields, types } = this.#writing;
    return writer.assemble(this.path + name, options, fields, types);
  }

  async #add({ name, bytes, snapshot, handle }: Part, spooled: (bytes: number) => Iterable<Block>): Promise<void> {
    if (name.includes('=/')) {
      this.#writing.note(`${this.path} has a partition for the empty text. Spark refuses a folder that has one.`);
    }
    const folder = await this.open();
    const assembly = this.#assemble(name);
    assembly.restore?.(snapshot);
    const staged = handle === undefined ? undefined : folder.adopt?.(name, handle);
    const draft = staged
      ? Draft.written(this.path + name, staged, bytes, this.#writing)
      : new Draft(this.path + name, await folder.create(name), assembly, this.#writing);
    this.#drafts.set(draft, assembly);
    if (!staged) await draft.append(spooled(bytes));
    await draft.endPart();
    if (!assembly.revise) this.#drafts.delete(draft);
    this.bytes += bytes;
    await pace();
  }
}
