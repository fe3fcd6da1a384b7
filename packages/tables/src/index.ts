// For millrace's other packages. Nothing here is promised to users: it may change in any release.
export { asDeclared } from './declared.ts';
export { bigEndianColumn, type FixedLayout, fixedColumn } from './fixed-values.ts';
export { type IntegerRange, markIntegers, rangeOfDates } from './integer-range.ts';
export { everyNth } from './sampling.ts';
export { readMetadata, type TableFacts, type TableMetadata, tableFacts } from './table-facts.ts';
export { RangeReader, type TableFile } from './table-file.ts';
export { checkUtf8, Unsupported, unreadable } from './unreadable.ts';
export type {
  ChunkEncoder,
  Columns,
  Compressor,
  PieceContext,
  PlacedPiece,
  TableEncoding,
} from './writing/encoding.ts';
export { HeapBuffer } from './writing/heap-buffer.ts';
export { storeFixedValues } from './writing/store-values.ts';
export { tableWriter } from './writing/table-writer.ts';
