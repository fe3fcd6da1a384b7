import { type MessagePort, parentPort } from 'node:worker_threads';
import { serveTasks } from '@millrace/threads';
import { environmentFor } from './assembly/job-setup.ts';
import { becomeWorker, threadHeap } from './this-thread.ts';
import { LOADED } from './tuned-pool.ts';

parentPort?.postMessage(LOADED);
serveTasks(parentPort as MessagePort, (kernels: object) => {
  becomeWorker(kernels);
  threadHeap();
  return environmentFor;
});
