import { isMainThread, parentPort } from 'node:worker_threads';
import { strikes } from './fault.ts';

/** A place at which a worker may end at once, with no `finally` run. */
export function mayDie(): void {
  if (!isMainThread && strikes('worker-death')) process.exit(9);
}

/** Adds a fault at the worst moment: the task is done and its output is written, but not yet reported. */
export function makeWorkerFaulty(): void {
  const port = parentPort;
  if (!port) return;
  const post = port.postMessage.bind(port);
  port.postMessage = (message: unknown) => {
    mayDie();
    post(message);
  };
}
