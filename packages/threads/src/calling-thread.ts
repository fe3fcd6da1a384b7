import { MessageChannel } from 'node:worker_threads';
import { pace } from '@millrace/core';
import { type StartThread, serveTasks } from './serve-tasks.ts';
import type { Thread } from './worker-thread.ts';

/**
 * The calling thread in a worker's role. It gets the pool's messages through a channel, and yields to the event loop
 * every few milliseconds. It cannot be terminated in the middle of a batch, so it must run no user code.
 */
export function callingThread<Shared, Setup>(start: StartThread<Shared, Setup>): Thread {
  const { port1: pools, port2: own } = new MessageChannel();
  serveTasks(own, start, { pause: pace, flush: () => undefined, exit: () => own.close() });
  own.unref();
  pools.once('close', () => pools.emit('exit', 0));
  return Object.assign(pools, { terminate: () => pools.close() });
}
