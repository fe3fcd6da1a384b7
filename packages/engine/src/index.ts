import { createApi } from '@millrace/api';
import { runner } from './runner.ts';

export * from '@millrace/api';
export type { Arena } from '@millrace/codec';
export type {
  Batch,
  Block,
  BoundSource,
  Driver,
  ErrorCode,
  ErrorPlace,
  ExchangeReport,
  ExplainOptions,
  FileInfo,
  FileSystem,
  Format,
  InputFile,
  Keys,
  MapAttempt,
  MemoryManager,
  OperatorReport,
  OutputFile,
  OutputFolder,
  Partitioner,
  PlanRule,
  Report,
  RunOptions,
  ShuffleContext,
  ShuffleFactory,
  ShuffleManager,
  ShuffleReader,
  ShuffleWriter,
  SkippedRow,
  Sorter,
  SorterFactory,
  Spans,
  StageReport,
  Value,
} from '@millrace/core';
export { formatSize, isMillraceError, MillraceError, parseSize, suggestNames } from '@millrace/core';
export { definePlugin, type Plugin } from './define-plugin.ts';
export { type JobResult, loadJob } from './jobs/load-job.ts';
export { describeSource, type SourceDescription } from './runner.ts';
export { startWorkers } from './threads.ts';

/** The sources, bound to this engine. */
export const { readText, readCsv, readJsonl, readParquet, read, from, range } = createApi(runner);
