// For the command line. Nothing here is promised to users: it may change in any release.
// The `millrace` package has no entry for it.
export { planOf } from '@millrace/api';
export { explainAll, formatTable, isDataSet } from '@millrace/api/internal';
export type { BlockGrid, LoopOutline, OperatorOutline, StageOutline, StepOutline, TaskSpan } from '@millrace/core';
export { describeType, formatSize, isMillraceError, isPlainObject, matchColumn, suggestNames } from '@millrace/core';
export { asOwnListener } from '@millrace/files/exit';
export { normalPath, programAt, schemeOf } from '@millrace/files/platform';
export { defaultThreads } from '@millrace/runtime-memory/internal';
export { checkReportPlace, describeSource, listFiles, type SourceDescription } from './runner.ts';
export { lendThreads, startWorkers } from './threads.ts';
