import { createApi } from '@millrace/api';
import { runner } from './runner.ts';

export * from '@millrace/api';
export type { Arena } from '@millrace/codec';
export type {
  Batch,
  Block,
  BlockGrid,
  BoundSource,
  Driver,
  ErrorCode,
  ErrorPlace,
  ExchangeReport,
  ExplainOptions,
  Failure,
  FileInfo,
  FileSystem,
  Format,
  InputFile,
  KafkaMessage,
  KafkaOffsets,
  KafkaRange,
  KafkaReadOptions,
  KafkaRecord,
  KafkaWriteOptions,
  Keys,
  LoopOutline,
  MapAttempt,
  MemoryManager,
  MemorySample,
  OperatorOutline,
  OperatorReport,
  OutputFile,
  OutputFolder,
  Partitioner,
  PipeOptions,
  PlanRule,
  Progress,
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
  StageOutline,
  StageProgress,
  StageReport,
  StepOutline,
  TaskSpan,
  Value,
} from '@millrace/core';
export { formatSize, isMillraceError, MillraceError, matchColumn, parseSize, suggestNames } from '@millrace/core';
export { definePlugin, type Plugin } from './define-plugin.ts';
export { type JobResult, loadJob } from './jobs/load-job.ts';
export { describeSource, listFiles, type SourceDescription } from './runner.ts';
export { startWorkers } from './threads.ts';

/** The sources, bound to this engine. */
export const { readText, readCsv, readJsonl, readParquet, readKafka, read, from, range } = createApi(runner);
