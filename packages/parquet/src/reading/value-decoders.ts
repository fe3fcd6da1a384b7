import type { Soon, Spans } from '@millrace/core';
import type { Scratch } from '@millrace/kernels';
import { Unsupported } from '@millrace/tables';
import { deltaArrays, plainArrays } from './byte-arrays.ts';
import { DeltaDecoder } from './deltas.ts';
import { type PageBytes, pageEndsEarly } from './page-bytes.ts';
import { ENCODING } from './page-header.ts';
import { RunDecoder } from './runs.ts';
import type { Leaf } from './schema.ts';
import { SpilledDictionary } from './spilled-dictionary.ts';
import type { Stored, StoredValues } from './stored.ts';

/** Gives one page's values in order. They stay valid until the page's bytes are released, or `scratch` is reset. */
export interface ValueDecoder {
  take(scratch: Scratch, count: number): Promise<Stored>;
  /** For byte arrays: how many of the next `count` come to about `bytes` at most. There may be fewer than `count` left. */
  fitting?(scratch: Scratch, count: number, bytes: number): Soon<number>;
}

/** A chunk's dictionary page. */
export interface Dictionary {
  readonly stored: StoredValues;
  readonly size: number;
  /** The size of the page, which no entry's length passes. */
  readonly bytes: number;
}

/** A decoder of fixed-width values, which `fill` writes to an address. */
function filling(width: number, fill: (count: number, out: number) => Soon<void>): ValueDecoder {
  return {
    async take(scratch, count) {
      const at = scratch.allocate(count * width);
      await fill(count, at);
      return { kind: 'fixed', at };
    },
  };
}

const booleans = (runs: RunDecoder) => filling(4, (count, out) => runs.read(count, out));

export function plainValues(bytes: PageBytes, { physical, layout: { width } }: Leaf): ValueDecoder {
  if (physical === 'BOOLEAN') return booleans(new RunDecoder(bytes, 1, 2, true));
  if (physical === 'BYTE_ARRAY') return plainArrays(bytes);
  return { take: async (_, count) => ({ kind: 'fixed', at: await bytes.take(count * width) }) };
}

/** Entries up to this long on average are taken to be short enough, whichever of them a batch has. */
const SHORT_ENTRY = 64;

async function dictionaryCodes(bytes: PageBytes, dictionary: Dictionary | SpilledDictionary): Promise<ValueDecoder> {
  const { size } = dictionary;
  const runs = new RunDecoder(bytes, bytes.arena.heap.bytes[await bytes.take(1)], size);
  const isSpilled = dictionary instanceof SpilledDictionary;
  async function take(scratch: Scratch, count: number): Promise<Stored> {
    const codes = scratch.i32(count);
    await runs.read(count, codes.byteOffset);
    return isSpilled ? dictionary.valuesOf(scratch, codes) : { kind: 'codes', codes };
  }
  // Codes are small, but count the values that they stand for, which are expanded when rows are stored or written.
  const fittingBy = (lengthOf: (code: number) => number) => async (scratch: Scratch, count: number, budget: number) => {
    const codes = scratch.i32(count);
    const seen = await runs.peek(count, codes.byteOffset);
    for (let i = 0, sum = 0; i < seen; i++) {
      sum += lengthOf(codes[i]);
      if (sum > budget) return i;
    }
    // The padding after a page's last code may be out of range.
    return seen > 0 ? count : Math.floor((budget * size) / dictionary.bytes);
  };
  if (isSpilled) return { take, fitting: fittingBy((code) => dictionary.lengthOf(code)) };
  if (dictionary.stored.kind !== 'spans' || dictionary.bytes <= size * SHORT_ENTRY) return { take };
  const { start, end }: Spans = dictionary.stored.spans;
  return { take, fitting: fittingBy((code) => end[code] - start[code]) };
}

async function byteStreams(bytes: PageBytes, width: number): Promise<ValueDecoder> {
  const stride = bytes.left / width;
  if (!Number.isInteger(stride)) throw pageEndsEarly();
  const start = await bytes.take(bytes.left);
  let next = 0;
  return filling(width, (count, out) => {
    if (next + count > stride) throw pageEndsEarly();
    bytes.arena.kernels.joinByteStreams(start + next, stride, width, count, out);
    next += count;
  });
}

/** `entries` is the most values that the page can have. */
export async function valueDecoder(
  bytes: PageBytes,
  leaf: Leaf,
  { encoding, entries }: { readonly encoding: number; readonly entries: number },
  dictionary: Dictionary | SpilledDictionary | undefined,
): Promise<ValueDecoder> {
  const { physical } = leaf;
  const { width } = leaf.layout;
  if (encoding === ENCODING.plain) return plainValues(bytes, leaf);
  if (encoding === ENCODING.plainDictionary || encoding === ENCODING.rleDictionary) {
    if (!dictionary) throw new Error('a page refers to a dictionary that is not there');
    return dictionaryCodes(bytes, dictionary);
  }
  if (encoding === ENCODING.rle && physical === 'BOOLEAN')
    return booleans(new RunDecoder(await bytes.countedSection(), 1, 2));
  if (encoding === ENCODING.deltaBinaryPacked && (physical === 'INT32' || physical === 'INT64')) {
    const deltas = await DeltaDecoder.open(bytes);
    return filling(width, (count, out) => deltas.read(count, width, out));
  }
  const hasPrefixes = encoding === ENCODING.deltaByteArray;
  if ((hasPrefixes || encoding === ENCODING.deltaLengthByteArray) && physical.endsWith('BYTE_ARRAY'))
    return deltaArrays(bytes, entries, width, hasPrefixes);
  if (encoding === ENCODING.byteStreamSplit && width > 0 && physical !== 'BOOLEAN') return byteStreams(bytes, width);
  throw new Unsupported(`the encoding number ${encoding} for the type ${physical}`);
}
