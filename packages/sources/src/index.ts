// For millrace's other packages. Nothing here is promised to users: it may change in any release.
export { CachedSet, portableScan } from './cached-set.ts';
export { fileColumnReader, WITH_FILE, withFileColumn } from './file-column.ts';
export { bindPartitioned, type PartitionedTable } from './partitioned/bind.ts';
export { type Listing, partitionFieldsOf } from './partitioned/fields.ts';
export { PARTITIONED, partitionedReader } from './partitioned/reader.ts';
export { bindRange } from './range-source.ts';
export { OWN_READERS } from './readers.ts';
export { claimPipes, isReadOnce } from './streams.ts';
export { bindValues } from './values-source.ts';
