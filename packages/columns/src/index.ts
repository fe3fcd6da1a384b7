// For millrace's other packages. Nothing here is promised to users: it may change in any release.
export { Arena, compileKernels, Heap, HeapFullError, Scratch, withScratch } from '@millrace/kernels';
export { BatchBuilder } from './batch-builder.ts';
export { ByteWriter } from './byte-writer.ts';
export {
  castColumn,
  entriesType,
  hasSafeIntegers,
  isAllNull,
  isNumberColumn,
  isWithin,
  type NumberColumn,
  nullsOfType,
} from './cast.ts';
export { ColumnBuilder, columnOf } from './column-builder.ts';
export { type ColumnRecord, KERNEL_KIND, layOutColumns, type ScalarColumn } from './column-records.ts';
export { decodeColumn, decodeValues } from './decode.ts';
export { encodeColumn, recordColumn, scalarColumn } from './encode.ts';
export { frameOf, type IntegerType } from './frames.ts';
export {
  constantColumn,
  flatten,
  gatherBatch,
  gatherColumn,
  gatherSpans,
  selectBatch,
  selectColumn,
} from './gather.ts';
export { type Fidelity, LostDigits, valueOfInteger } from './integer-values.ts';
export { kindsIn } from './kinds.ts';
export { type ListItems, listItems } from './lists.ts';
export { Misfit } from './misfit.ts';
export { listColumn, memberColumn, nullColumn } from './nested.ts';
export { openLists, openObjects, type PackedLists, structColumn } from './open-nested.ts';
export { parseText } from './parse-text.ts';
export { newRecordMaker, type RecordMaker, recordMaker } from './record-maker.ts';
export { columnValues, numbersOf, recordsOf, valueAt } from './records.ts';
export { columnAt, columnsAt, ownColumn, placeOfField } from './refs.ts';
export { firstUnlike, unlike } from './respell.ts';
export { variableBytes } from './size.ts';
export { sliceBatch, sliceColumn } from './slice.ts';
export { copyBytes, onHeap, sliceSpans, spansOf, totalLength } from './spans.ts';
export { decodeStrings, encodeStrings } from './strings.ts';
export { TAG } from './tags.ts';
export { MOST_NESTING, Unstorable } from './unstorable.ts';
export { writeWtf8 } from './wtf8.ts';
