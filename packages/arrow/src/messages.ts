import { type RangeReader, Unsupported } from '@millrace/codec';
import { Message, type Schema } from 'apache-arrow';
import { Footer } from 'apache-arrow/ipc/metadata/file';

// A stream is messages end to end: a schema, then dictionaries and record batches, then a length of 0.
//
//   [ -1 i32 ][ length i32 ][ metadata, padded to 8 bytes ][ body ]      (before Arrow 0.15, without the -1)
//
// A file is the magic, a stream, a footer that lists the messages, the footer's length, and the magic again.

export const MAGIC = Buffer.from('ARROW1');
export const PREFIX_BYTES = 8;
const CONTINUATION = -1;
const TAIL_BYTES = 4 + MAGIC.length;

/** Where a message lies, with its body. */
export interface Range {
  readonly start: number;
  readonly length: number;
}

export type Entry = Range & ({ readonly rows: number } | { readonly dictionary: number; readonly isDelta: boolean });

/** Puts a prefix before metadata. Without any, it is the end of a stream. */
export function framed(metadata: Uint8Array = new Uint8Array(0)): Uint8Array {
  const bytes = Buffer.alloc(PREFIX_BYTES + Math.ceil(metadata.length / 8) * 8);
  bytes.writeInt32LE(CONTINUATION);
  bytes.writeInt32LE(bytes.length - PREFIX_BYTES, 4);
  bytes.set(metadata, PREFIX_BYTES);
  return bytes;
}

export const schemaMessage = (schema: Schema) => framed(Message.encode(Message.from(schema) as Message));

async function messageAt(
  reader: RangeReader,
  start: number,
): Promise<{ message: Message; length: number } | undefined> {
  const intAt = async (position: number) => Buffer.from(await reader.read(position, 4)).readInt32LE();
  const first = await intAt(start);
  const [prefix, size] = first === CONTINUATION ? [PREFIX_BYTES, await intAt(start + 4)] : [4, first];
  if (size === 0) return undefined;
  const message = Message.decode(await reader.read(start + prefix, size));
  if (!(message.bodyLength >= 0)) throw new Error('a message has no size');
  return { message, length: prefix + size + message.bodyLength };
}

function entryOf(message: Message, range: Range): Entry {
  if (message.isRecordBatch()) return { ...range, rows: message.header().length };
  const other: Message = message;
  if (!other.isDictionaryBatch()) throw new Unsupported('a message that is neither a record batch nor a dictionary');
  return { ...range, dictionary: other.header().id, isDelta: other.header().isDelta };
}

async function listFile(reader: RangeReader, size: number): Promise<{ schema: Schema; entries: Entry[] }> {
  const tail = Buffer.from(await reader.read(size - TAIL_BYTES, TAIL_BYTES));
  if (!tail.subarray(4).equals(MAGIC)) throw new Error(`it does not end in ${MAGIC}`);
  const footer = Footer.decode(await reader.read(size - TAIL_BYTES - tail.readInt32LE(), tail.readInt32LE()));
  const entries: Entry[] = [];
  for (const { offset: start } of [...footer.dictionaryBatches(), ...footer.recordBatches()]) {
    const found = await messageAt(reader, start);
    if (!found) throw new Error('its footer lists a message that is not there');
    entries.push(entryOf(found.message, { start, length: found.length }));
  }
  return { schema: footer.schema, entries };
}

async function listStream(reader: RangeReader, size: number): Promise<{ schema: Schema; entries: Entry[] }> {
  const first = await messageAt(reader, 0);
  if (!first?.message.isSchema()) throw new Error('it does not begin with a schema');
  const entries: Entry[] = [];
  for (let start = first.length; start !== size; ) {
    const found = await messageAt(reader, start);
    if (!found && size - start > PREFIX_BYTES) throw new Unsupported('more after the end of its stream');
    if (!found) break;
    entries.push(entryOf(found.message, { start, length: found.length }));
    start += found.length;
  }
  return { schema: first.message.header(), entries };
}

/** The schema and the other messages of a file or a stream, in the order in which they apply. No body is read. */
export async function listMessages(reader: RangeReader, size: number): Promise<{ schema: Schema; entries: Entry[] }> {
  if (size < PREFIX_BYTES) throw new Error(size === 0 ? 'it is empty' : 'it is too short');
  const head = Buffer.from(await reader.read(0, MAGIC.length));
  if (head.toString('latin1', 0, 4) === 'FEA1') throw new Unsupported('the Feather 1 format');
  return head.equals(MAGIC) ? listFile(reader, size) : listStream(reader, size);
}
