import type { Arena, Scratch } from '@millrace/kernels';
import { Unsupported } from '@millrace/tables';
import type { PageBytes } from './page-bytes.ts';
import { ENCODING, type PageHeader } from './page-header.ts';
import { RunDecoder } from './runs.ts';
import type { Leaf } from './schema.ts';
import type { SpilledDictionary } from './spilled-dictionary.ts';
import type { Stored } from './stored.ts';
import { type Dictionary, type ValueDecoder, valueDecoder } from './value-decoders.ts';

/** Neighbouring entries of one page. Levels are the addresses of a byte for each entry. */
export interface Piece {
  readonly entries: number;
  /** 0 if the leaf lies in no list, and every entry has a value. */
  readonly definitions: number;
  /** 0 if the leaf lies in no list. */
  readonly repetitions: number;
  /** How many of the entries have a value. */
  readonly values: number;
  readonly stored: Stored | undefined;
}

/** Levels are unpacked to 32 bits and then narrowed, this many at a time. */
const LEVELS_AT_ONCE = 8192;

/** The deprecated BIT_PACKED encoding fills bytes from their highest bit. This turns it into one run of today's. */
function reverseBits(section: PageBytes, count: number, width: number): void {
  const { bytes } = section.arena.heap;
  const packed = Uint8Array.from(bytes.subarray(section.at, section.end));
  bytes.fill(0, section.at, section.end);
  for (let bit = 0; bit < count * width; bit++) {
    const place = bit - (bit % width) + (width - 1 - (bit % width));
    bytes[section.at + (place >> 3)] |= ((packed[bit >> 3] >> (7 - (bit & 7))) & 1) << (place & 7);
  }
}

/** `detail` is the levels' encoding in a v1 page, and their length in a v2 page. */
async function levelDecoder(
  header: PageHeader,
  bytes: PageBytes,
  detail: number,
  greatest: number,
): Promise<RunDecoder | undefined> {
  const width = 32 - Math.clz32(greatest);
  if (header.kind === 'v2') {
    const section = await bytes.section(detail);
    return greatest === 0 ? undefined : new RunDecoder(section, width, greatest + 1);
  }
  if (greatest === 0) return undefined;
  if (detail === ENCODING.rle) return new RunDecoder(await bytes.countedSection(), width, greatest + 1);
  if (detail !== ENCODING.bitPacked) throw new Unsupported(`the encoding number ${detail} for levels`);
  const section = await bytes.section(Math.ceil((header.entries * width) / 8));
  reverseBits(section, header.entries, width);
  return new RunDecoder(section, width, greatest + 1, true);
}

/** Writes `count` levels as bytes, and returns how many of them are `level`. */
async function readLevels(
  scratch: Scratch,
  runs: RunDecoder,
  count: number,
  level: number,
  out: number,
): Promise<number> {
  const wide = scratch.allocate(Math.min(count, LEVELS_AT_ONCE) * 4);
  let equal = 0;
  for (let done = 0; done < count; done += LEVELS_AT_ONCE) {
    const step = Math.min(LEVELS_AT_ONCE, count - done);
    await runs.read(step, wide);
    equal += scratch.arena.kernels.narrowLevels(wide, step, level, out + done);
  }
  return equal;
}

/** An open data page, which gives its entries in order. */
export class DataPage {
  /** How many entries it has not given yet. */
  left: number;
  readonly bytes: PageBytes;
  readonly #leaf: Leaf;
  readonly #repetitions: RunDecoder | undefined;
  readonly #definitions: RunDecoder | undefined;
  readonly #openValues: () => Promise<ValueDecoder>;
  #values: ValueDecoder | undefined;
  /** Repetition levels that have been decoded ahead, to find where rows end: their buffer, and those not given yet. */
  #buffer: Uint8Array | undefined;
  #ahead: Uint8Array = new Uint8Array(0);

  static async open(
    header: PageHeader,
    { body, levels }: { readonly body: PageBytes; readonly levels: PageBytes },
    leaf: Leaf,
    dictionary: Dictionary | SpilledDictionary | undefined,
  ): Promise<DataPage> {
    const from = header.kind === 'v2' ? levels : body;
    const repetitions = await levelDecoder(header, from, header.levels[0], leaf.depth);
    const definitions = await levelDecoder(header, from, header.levels[1], leaf.defined);
    return new DataPage(header.entries, body, leaf, repetitions, definitions, () =>
      valueDecoder(body, leaf, header, dictionary),
    );
  }

  private constructor(
    entries: number,
    bytes: PageBytes,
    leaf: Leaf,
    repetitions: RunDecoder | undefined,
    definitions: RunDecoder | undefined,
    openValues: () => Promise<ValueDecoder>,
  ) {
    this.left = entries;
    this.bytes = bytes;
    this.#leaf = leaf;
    this.#repetitions = repetitions;
    this.#definitions = definitions;
    this.#openValues = openValues;
  }

  get arena(): Arena {
    return this.bytes.arena;
  }

  /** The repetition levels of the next entries: at least half of `most`, or all that are left. */
  async lookAhead(scratch: Scratch, most: number): Promise<Uint8Array> {
    const held = this.#ahead.length;
    if (held === this.left || held * 2 >= most) return this.#ahead;
    this.#buffer ??= this.arena.u8(Math.min(most, this.left));
    const { byteOffset: at, length: room } = this.#buffer;
    const length = Math.min(room, this.left);
    this.arena.heap.move(at, this.#ahead.byteOffset, held);
    await readLevels(scratch, this.#repetitions as RunDecoder, length - held, 0, at + held);
    this.#ahead = this.#buffer.subarray(0, length);
    return this.#ahead;
  }

  /** How many of the next `count` entries have values of about `bytes` in all, at most. */
  async fitting(scratch: Scratch, count: number, bytes: number): Promise<number> {
    const { width } = this.#leaf.layout;
    if (width > 0) return Math.min(count, Math.floor(bytes / width));
    // A page of nulls may have no bytes for its values, not even a header.
    if (!this.#values && this.bytes.left === 0) return count;
    this.#values ??= await this.#openValues();
    return (await this.#values.fitting?.(scratch, count, bytes)) ?? count;
  }

  /** In a list, only entries that have been looked ahead at can be taken. */
  async take(scratch: Scratch, entries: number): Promise<Piece> {
    const { defined, depth } = this.#leaf;
    let definitions = 0;
    let repetitions = 0;
    let values = entries;
    if (depth > 0) {
      repetitions = scratch.allocate(entries);
      this.arena.heap.move(repetitions, this.#ahead.byteOffset, entries);
      this.#ahead = this.#ahead.subarray(entries);
    }
    if (this.#definitions && (depth > 0 || !this.#definitions.skipRepeats(defined, entries))) {
      definitions = scratch.allocate(entries);
      values = await readLevels(scratch, this.#definitions, entries, defined, definitions);
    }
    this.left -= entries;
    if (values === 0) return { entries, definitions, repetitions, values, stored: undefined };
    this.#values ??= await this.#openValues();
    return { entries, definitions, repetitions, values, stored: await this.#values.take(scratch, values) };
  }
}
