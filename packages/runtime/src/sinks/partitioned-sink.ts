import { type Block, type FileAssembly, MillraceError, type Value } from '@millrace/core';
import { pace } from '../task/pacer.ts';
import { spooledBytes } from '../task/spool.ts';
import type { Section, SinkOutput, SinkTarget } from '../task/task.ts';
import { FolderSink } from './folder-sink.ts';

/** What Hive, Spark and DuckDB call the folder of the rows that have no value. */
const NULL_FOLDER = '__HIVE_DEFAULT_PARTITION__';

function escaped(text: string): string {
  // Going through UTF-8 replaces the lone surrogates, which have no escape.
  return encodeURIComponent(Buffer.from(text).toString()).replace(
    /[!'()*]/g,
    (mark) => `%${mark.charCodeAt(0).toString(16).toUpperCase()}`,
  );
}

function folderOf(field: string, value: Value): string {
  if (typeof value === 'object' && value !== null && !(value instanceof Date)) {
    const message = `\`partitionBy\` names '${field}', which holds a nested value. Derive a text, number or date from it.`;
    throw new MillraceError('BAD_VALUE', message, { column: field });
  }
  const text = value instanceof Date ? value.toJSON() : value;
  return `${escaped(field).replace(/^\./, '%2E')}=${text === null ? NULL_FOLDER : escaped(String(text))}`;
}

/** Writes `field=value/part-N` for each value that each task has. The files keep the field, so they read back whole. */
export class PartitionedSink extends FolderSink {
  readonly #field: string;
  /** The files of the task at the head that have asked for it to run again, by their place among its files. */
  #redoing: { task: number; assemblies: Map<number, FileAssembly> } | undefined;

  constructor(field: string, ...folder: ConstructorParameters<typeof FolderSink>) {
    super(...folder);
    this.#field = field;
  }

  override target(task: number): SinkTarget {
    const { format, assemble } = this.writing;
    const own = this.#redoing?.task === task ? [...this.#redoing.assemblies] : [];
    const ownSettings = new Map(own.map(([place, assembly]) => [place, assembly.settings()]));
    return {
      kind: 'files',
      format,
      field: this.#field,
      settings: assemble(this.partName(task)).settings(),
      ownSettings,
    };
  }

  /** Only the receipt says which file each byte belongs in. */
  override early(): undefined {}

  override async accept(task: number, { receipt, spooled }: SinkOutput): Promise<'redo' | undefined> {
    const earlier = this.#redoing?.task === task ? this.#redoing.assemblies : undefined;
    const redoing = new Map<number, FileAssembly>();
    const files: { section: Section; head: readonly Block[]; assembly: FileAssembly }[] = [];
    for (const [place, section] of (receipt as Section[]).entries()) {
      const assembly = earlier?.get(place) ?? this.writing.assemble(this.partName(task));
      const head = await assembly.accept(section.receipt);
      if (head === 'redo') redoing.set(place, assembly);
      else files.push({ section, head, assembly });
    }
    this.#redoing = redoing.size > 0 ? { task, assemblies: redoing } : undefined;
    if (this.#redoing) return 'redo';

    const pieces = spooledBytes(this.writing.storage, spooled);
    let piece: Block = new Uint8Array(0);
    function* body(bytes: number): Generator<Block> {
      for (let left = bytes; left > 0; ) {
        if (piece.length === 0) piece = pieces.next().value;
        const taken = piece.subarray(0, left);
        piece = piece.subarray(taken.length);
        left -= taken.length;
        yield taken;
      }
    }
    // Different values, such as 5 and '5', may have one folder; and some file systems do not tell 'a' from 'A'.
    const uses = new Map<string, number>();
    try {
      for (const { section, head, assembly } of files) {
        const folder = folderOf(this.#field, section.value);
        const used = uses.get(folder.toLowerCase()) ?? 0;
        uses.set(folder.toLowerCase(), used + 1);
        const name = `${folder}/${this.partName(task, used === 0 ? '' : `-${used}`)}`;
        await this.#write(name, [head, body(section.bytes), await assembly.finish()]);
        this.rows += section.rows;
      }
    } finally {
      pieces.return(undefined);
    }
  }

  async #write(name: string, contents: readonly Iterable<Block>[]): Promise<void> {
    const file = await (await this.open()).create(name);
    try {
      for (const blocks of contents) {
        for (const block of blocks) {
          this.writing.signal.throwIfAborted();
          this.bytes += block.length;
          await (file.append(block) ?? pace());
        }
      }
      await file.commit();
    } catch (error) {
      await file.abort();
      throw error;
    }
  }
}
