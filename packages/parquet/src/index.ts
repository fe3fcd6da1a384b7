// For millrace's other packages. Nothing here is promised to users: it may change in any release.
import type { Arena } from '@millrace/codec';
import type { Format } from '@millrace/core';
import { bindParquet, type ParquetSplit } from './bind.ts';
import { readParquet } from './read.ts';
import { parquetWriter } from './write.ts';

/** Parquet: read by row group, only the columns that are needed, and written a row group at a time on all cores. */
export const parquet: Format<ParquetSplit, never, Arena> = {
  bind: bindParquet,
  read: readParquet,
  writer: parquetWriter,
};
