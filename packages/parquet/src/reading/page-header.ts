import { type Statistics, statisticsOf } from './statistics.ts';
import { members, natural, type Struct } from './thrift-reader.ts';

// The ids that `parquet.thrift` gives to page types, encodings and the fields of these structs.
const [DATA, DICTIONARY, DATA_V2] = [0, 2, 3];
const PAGE = { type: 1, size: 2, length: 3, checksum: 4, data: 5, dictionary: 7, dataV2: 8 };
const V1 = { entries: 1, encoding: 2, definitions: 3, repetitions: 4, statistics: 5 };
const V2 = { entries: 1, rows: 3, encoding: 4, definitions: 5, repetitions: 6, isCompressed: 7, statistics: 8 };
export const ENCODING = {
  plain: 0,
  plainDictionary: 2,
  rle: 3,
  bitPacked: 4,
  deltaBinaryPacked: 5,
  deltaLengthByteArray: 6,
  deltaByteArray: 7,
  rleDictionary: 8,
  byteStreamSplit: 9,
};

export interface PageHeader {
  readonly kind: 'dictionary' | 'v1' | 'v2' | 'other';
  /** Where its body begins in the file, its length there, and its size when it is decompressed. */
  readonly start: number;
  readonly length: number;
  readonly size: number;
  readonly checksum: unknown;
  /** How many values it stands for, nulls included. */
  readonly entries: number;
  /** Only a v2 page says. */
  readonly rows?: number;
  readonly encoding: number;
  /** Of the repetition levels and then the definition levels: in a v1 page their encodings, in a v2 page their lengths. */
  readonly levels: readonly [number, number];
  readonly isCompressed: boolean;
  /** Views on the bytes that the header was read from. */
  readonly statistics?: Statistics | undefined;
}

const KINDS = { [DATA]: 'v1', [DICTIONARY]: 'dictionary', [DATA_V2]: 'v2' } as const;

export function pageHeaderOf(struct: Struct, start: number): PageHeader {
  const type = natural(struct[PAGE.type]);
  const kind = type in KINDS ? KINDS[type as keyof typeof KINDS] : 'other';
  const isData = kind === 'v1' || kind === 'v2';
  const ids = kind === 'v2' ? V2 : V1;
  const own =
    kind === 'other' ? [] : members(struct[kind === 'v1' ? PAGE.data : kind === 'v2' ? PAGE.dataV2 : PAGE.dictionary]);
  const entries = kind === 'other' ? 0 : natural(own[ids.entries]);
  return {
    kind,
    start,
    length: natural(struct[PAGE.length]),
    size: natural(struct[PAGE.size]),
    checksum: struct[PAGE.checksum],
    entries,
    rows: kind === 'v2' ? natural(own[V2.rows]) : undefined,
    encoding: kind === 'other' ? 0 : natural(own[ids.encoding]),
    levels: isData ? [natural(own[ids.repetitions]), natural(own[ids.definitions])] : [0, 0],
    isCompressed: kind !== 'v2' || own[V2.isCompressed] !== false,
    statistics: isData ? statisticsOf(own[ids.statistics], entries) : undefined,
  };
}
