import { setImmediate } from 'node:timers/promises';
import {
  type Arena,
  type CellType,
  firstTableSettings,
  TableBuffer,
  type TableSettings,
  withColumns,
} from '@millrace/codec';
import type { Block, FileAssembly, FormatWriter } from '@millrace/core';
import { movedBy } from './chunk-offsets.ts';
import type { FooterWriter } from './footer-writer.ts';
import type { GroupMetadata } from './group-metadata.ts';
import type { ColumnChunk } from './row-group.ts';

let library: Promise<unknown> | undefined;

/**
 * A job that only reads Parquet should not wait for the writing library to load. It is imported by itself first, which
 * takes many short turns of the event loop; in a bundle, the encoders would require it in one long one.
 */
async function loadEncoders() {
  library ??= import('hyparquet-writer');
  await library;
  return {
    ...(await import('./row-group.ts')),
    ...(await import('./group-metadata.ts')),
    ...(await import('./footer-writer.ts')),
  };
}

/** What a task has written. Its offsets count from the task's first byte. */
interface Receipt {
  readonly columns: TableSettings['columns'];
  /** A column that had no type yet, because it had not shown or was all null, is not in a group. */
  readonly groups: readonly GroupMetadata[];
  readonly bytes: number;
}

const MAGIC = Buffer.from('PAR1');
const NO_COLUMNS = new Map<string, CellType>([['value', { kind: 'null' }]]);

/**
 * Pages do not know where they lie, so tasks' bytes go end to end as they are, and only the footer is made here. It is
 * also the only place that names the columns, so one that shows late is kept: earlier groups get chunks of nulls at the end.
 */
class Assembly implements FileAssembly<TableSettings, Receipt> {
  #settings: TableSettings;
  #footer: FooterWriter | undefined;
  #size = 0;

  constructor(settings: TableSettings) {
    this.#settings = settings;
  }

  settings(): TableSettings {
    return this.#settings;
  }

  async accept({ columns, groups, bytes }: Receipt): Promise<Block[] | 'redo'> {
    const settings = withColumns(this.#settings, columns);
    if (!settings) return 'redo';
    this.#settings = settings;
    const head = this.#head();
    const footer = await this.#openFooter();
    for (const group of groups) footer.addGroup(group, this.#size);
    this.#size += bytes;
    return head;
  }

  async finish(): Promise<Block[]> {
    const { encodeColumn } = await loadEncoders();
    const footer = await this.#openFooter();
    const blocks = this.#head();
    // Readers refuse a file without columns.
    const columns = this.#settings.columns.size > 0 ? this.#settings.columns : NO_COLUMNS;
    const pieces = await footer.finish(columns, async (name, type, rows) => {
      // This runs on the caller's thread, which has other work to do.
      await setImmediate();
      const { bytes, chunks } = encodeColumn({ name, type, values: new Array(rows).fill(null) });
      const placed = chunks.map((chunk) => movedBy(this.#size, chunk));
      blocks.push(bytes);
      this.#size += bytes.length;
      return placed;
    });
    return [...blocks, ...pieces, MAGIC];
  }

  async #openFooter(): Promise<FooterWriter> {
    this.#footer ??= new (await loadEncoders()).FooterWriter();
    return this.#footer;
  }

  #head(): Block[] {
    if (this.#size > 0) return [];
    this.#size = MAGIC.length;
    return [MAGIC];
  }
}

export const parquetWriter: FormatWriter<TableSettings, Receipt, Arena> = {
  assemble: (path, options, fields) => new Assembly(firstTableSettings(path, options, fields)),

  async *encode(input, settings, workspace) {
    const { encodeColumn, describeGroup } = await loadEncoders();
    const buffer = new TableBuffer(settings, workspace);
    const groups: GroupMetadata[] = [];
    let size = 0;
    for await (const piece of buffer.pieces(input)) {
      const written = new Map<string, readonly ColumnChunk[]>();
      for (const column of piece.columns) {
        if (column.type.kind === 'null') continue;
        const { bytes, chunks } = encodeColumn(column);
        const placed = chunks.map((chunk) => movedBy(size, chunk));
        written.set(column.name, placed);
        size += bytes.length;
        yield bytes;
      }
      groups.push(describeGroup(piece.length, written, buffer.columns));
    }
    return { columns: buffer.columns, groups, bytes: size };
  },
};
