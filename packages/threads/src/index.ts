// For millrace's other packages. Nothing here is promised to users: it may change in any release.
export { callingThread } from './calling-thread.ts';
export { InlineExecutor, interruptible } from './inline-executor.ts';
export { serveTasks } from './serve-tasks.ts';
export { CALLING_THREAD, WorkerPool } from './worker-pool.ts';
