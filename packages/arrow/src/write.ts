import { type Arena, type CellType, firstTableSettings, TableBuffer, type TableSettings } from '@millrace/codec';
import { type Block, type FileAssembly, type FormatWriter, jsonText, MillraceError } from '@millrace/core';
import { MetadataVersion, makeData, RecordBatch, RecordBatchStreamWriter, Schema, Struct } from 'apache-arrow';
import { FileBlock, Footer } from 'apache-arrow/ipc/metadata/file';
import { arrayOf, fieldOf } from './arrays.ts';
import { framed, MAGIC, PREFIX_BYTES, schemaMessage } from './messages.ts';

type Columns = TableSettings['columns'];

interface Settings extends TableSettings {
  /** The schema has been written, so the columns are final. */
  readonly fixed: boolean;
}

interface Receipt {
  readonly columns: Columns;
  readonly batches: readonly { readonly metadata: number; readonly body: number }[];
}

const TEXT: CellType = { kind: 'string' };

const schemaOf = (columns: Columns) => new Schema([...columns].map((column) => fieldOf(...column)));

/** The schema comes first in the file, so the first task that has rows settles it. One that guessed otherwise runs again. */
class Assembly implements FileAssembly<Settings, Receipt> {
  #settings: Settings;
  readonly #blocks: FileBlock[] = [];
  #size = 0;

  constructor(settings: TableSettings) {
    this.#settings = { ...settings, fixed: false };
  }

  settings(): Settings {
    return this.#settings;
  }

  accept({ columns, batches }: Receipt): Block[] | 'redo' {
    if (batches.length === 0) return [];
    if (this.#settings.fixed && jsonText(columns) !== jsonText(this.#settings.columns)) return 'redo';
    const head = this.#head(columns);
    for (const { metadata, body } of batches) {
      this.#blocks.push(new FileBlock(metadata, body, this.#size));
      this.#size += metadata + body;
    }
    return head;
  }

  finish(): Block[] {
    const { columns } = this.#settings;
    const footer = Footer.encode(new Footer(schemaOf(columns), MetadataVersion.V5, this.#blocks, []));
    const length = Buffer.alloc(4);
    length.writeInt32LE(footer.length);
    return [...this.#head(columns), framed(), footer, length, MAGIC];
  }

  #head(columns: Columns): Block[] {
    if (this.#settings.fixed) return [];
    this.#settings = { ...this.#settings, columns, fixed: true };
    const head = Buffer.concat([MAGIC, Buffer.alloc(2), schemaMessage(schemaOf(columns))]);
    this.#size = head.length;
    return [head];
  }
}

function lateField(name: string, path: string): MillraceError {
  const problem = `The field '${name}' first shows after the schema of ${path} was written.`;
  const cure =
    'Name all the fields in columns, and their types in types; or write Parquet, which can add a column late.';
  return new MillraceError('BAD_VALUE', `${problem} ${cure}`, { file: path, column: name });
}

/** The library writes only whole streams, so this cuts the schema and the end mark off one. */
function messageOf(batch: RecordBatch): { message: Uint8Array; metadata: number } {
  const stream = RecordBatchStreamWriter.writeAll([batch]).toUint8Array(true);
  const view = new DataView(stream.buffer, stream.byteOffset);
  const start = PREFIX_BYTES + view.getInt32(4, true);
  return { message: stream.subarray(start, -PREFIX_BYTES), metadata: PREFIX_BYTES + view.getInt32(start + 4, true) };
}

/** Writes Arrow's file format, with record batches that tasks encode side by side. */
export const arrowWriter: FormatWriter<Settings, Receipt, Arena> = {
  assemble: (path, options, fields) => new Assembly(firstTableSettings(path, options, fields)),

  async *encode(input, settings, workspace) {
    const buffer = new TableBuffer(settings, workspace);
    const batches: { metadata: number; body: number }[] = [];
    let width = settings.fixed ? settings.columns.size : undefined;
    for await (const { length, columns } of buffer.pieces(input)) {
      width ??= columns.length;
      if (columns.length > width) throw lateField(columns[width].name, settings.path);
      // A column cannot stay open, so one that has had only nulls becomes text.
      for (const { name, type } of columns) if (type.kind === 'null') buffer.columns.set(name, TEXT);
      const schema = schemaOf(buffer.columns);
      const children = columns.map(({ values }, i) => arrayOf(schema.fields[i].type, values));
      const { message, metadata } = messageOf(
        new RecordBatch(schema, makeData({ type: new Struct(schema.fields), length, children })),
      );
      batches.push({ metadata, body: message.length - metadata });
      yield message;
    }
    return { columns: buffer.columns, batches };
  },
};
