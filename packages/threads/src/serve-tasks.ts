import type { MessagePort } from 'node:worker_threads';
import { aborted, pacer, type TaskOutcome } from '@millrace/core';
import { threadCpuMs } from '@millrace/files/platform';
import type { Environment } from '@millrace/runtime';
import { clockMs, packError, runTask, TaskHost } from '@millrace/runtime';
import { HeapTrimmer } from './heap-trimmer.ts';
import { type FromWorker, QUEUED, RUNNING, type TaskMessage, type ToWorker, WITHDRAWN } from './messages.ts';

/** A worker's event loop serves only the timers and `console.log` calls of user functions, so it may wait this long. */
const WORKER_TURN_MS = 100;

/** Gets what all jobs share, and returns what assembles each job's environment from its setup. */
export type StartThread<Shared, Setup> = (shared: Shared) => (setup: Setup) => Promise<Environment>;

/** What differs between a worker and the calling thread. */
interface ThreadControl {
  /** Called between batches, with the thread's share of the budget. A promise is awaited. */
  pause(share: number): Promise<void> | undefined;
  /** Resolves once what functions have printed is safe from the process's exit. */
  flush(): Promise<void> | undefined;
  exit(): void;
}

function workerControl(): ThreadControl {
  const pace = pacer(WORKER_TURN_MS);
  const trimmer = new HeapTrimmer();
  return {
    pause: (share) => trimmer.trim(share) ?? pace(),
    async flush() {
      for (const stream of [process.stdout, process.stderr]) {
        if (stream.writableLength > 0) await new Promise((flushed) => stream.write('', flushed));
      }
    },
    exit: () => process.exit(),
  };
}

/** A thread's life in a pool: it handles the pool's messages one at a time. */
export function serveTasks<Shared, Setup>(
  port: MessagePort,
  start: StartThread<Shared, Setup>,
  own: ThreadControl = workerControl(),
): void {
  const hosts = new Map<number, TaskHost | { readonly error: unknown }>();
  const noteChild = (pid: number, running: boolean) => port.postMessage({ pid, running } satisfies FromWorker);
  let assemble: ReturnType<typeof start>;
  let running: { id: number; controller: AbortController } | undefined;
  let queue = Promise.resolve();

  async function run({ id, job, task, lane, thread, state, broadcasts, meter }: TaskMessage): Promise<void> {
    const host = hosts.get(job) ?? { error: aborted() };
    if (host instanceof TaskHost) for (const broadcast of broadcasts) host.receive(broadcast.id, broadcast.value);
    if (Atomics.compareExchange(state, 0, QUEUED, RUNNING) !== QUEUED) return;
    const controller = new AbortController();
    const share = host instanceof TaskHost ? host.environment.memory.share : Infinity;
    const pause = () => {
      if (Atomics.load(state, 0) !== WITHDRAWN) return own.pause(share);
      controller.abort(aborted());
      throw controller.signal.reason;
    };
    running = { id, controller };
    const began = clockMs();
    const cpuBefore = task.index === 0 ? threadCpuMs() : undefined;
    const control = { lane, signal: controller.signal, pause, meter, noteChild };
    const outcome: TaskOutcome = host instanceof TaskHost ? await runTask(task, host, control) : host;
    running = undefined;
    const span = { thread, began, ended: clockMs(), cpuMs: cpuBefore && threadCpuMs() - cpuBefore };
    await own.flush();
    const reply = (outcome: TaskOutcome) =>
      port.postMessage({ id, outcome: { span, ...outcome } } satisfies FromWorker);
    try {
      reply('error' in outcome ? { ...outcome, error: packError(outcome.error) } : outcome);
    } catch (error) {
      // A plug-in's output or receipt was not cloneable.
      reply({ error: packError(error) });
    }
  }

  async function handle(message: ToWorker): Promise<void> {
    const host = 'job' in message ? hosts.get(message.job) : undefined;
    switch (message.kind) {
      case 'start':
        assemble = start(message.shared as Shared);
        break;
      case 'open': {
        const opened = assemble(message.setup as Setup).then((environment) => new TaskHost(environment));
        hosts.set(message.job, await opened.catch((error) => ({ error })));
        break;
      }
      case 'task':
        return run(message);
      case 'drop':
        if (host instanceof TaskHost) host.drop(message.broadcast);
        break;
      case 'close':
        hosts.delete(message.job);
        if (!(host instanceof TaskHost)) break;
        host.close();
        host.environment.close?.();
        break;
      case 'exit':
        own.exit();
    }
  }

  port.on('message', (message: ToWorker) => {
    if (message.kind !== 'cancel') queue = queue.then(() => handle(message));
    else if (running?.id === message.id) running.controller.abort(aborted());
  });
}
