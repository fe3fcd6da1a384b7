import { MessageChannel } from 'node:worker_threads';
import { pace } from '@millrace/core';
import { type StartThread, serveTasks } from './serve-tasks.ts';
import type { Thread } from './worker-thread.ts';

/**
 * The calling thread in a worker's role. It hears the pool through a channel as a worker does, and lets the event loop
 * turn every few milliseconds. Nothing can stop it between two batches, so it must be given no call of a user's code.
 */
export function callingThread<Shared, Setup>(start: StartThread<Shared, Setup>): Thread {
  const { port1: pools, port2: own } = new MessageChannel();
  serveTasks(own, start, { pause: pace, flush: () => undefined, exit: () => own.close() });
  own.unref();
  pools.once('close', () => pools.emit('exit', 0));
  return Object.assign(pools, { terminate: () => pools.close() });
}
