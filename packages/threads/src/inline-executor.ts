import {
  type Attempt,
  aborted,
  type Broadcast,
  type Executor,
  inTurn,
  pace,
  type Submission,
  type TaskOutcome,
} from '@millrace/core';
import { stopListening } from '@millrace/files/exit';
import type { TaskHost } from '@millrace/runtime';
import { clockMs, runTask } from '@millrace/runtime';
import { GRACE_MS } from './messages.ts';

/** Runs tasks on the calling thread, one after another, and lets its event loop turn every few milliseconds. */
export class InlineExecutor implements Executor {
  readonly lanes = 1;
  readonly #host: TaskHost;
  #last: Promise<unknown> = Promise.resolve();

  constructor(host: TaskHost) {
    this.#host = host;
  }

  submit({ task, broadcasts, meter }: Submission): Attempt {
    const controller = new AbortController();
    const { signal } = controller;
    const pause = () => {
      signal.throwIfAborted();
      return pace();
    };
    const run = (settle: (outcome: TaskOutcome) => void) => {
      if (signal.aborted) return settle({ error: signal.reason });
      for (const { id, value } of broadcasts) this.#host.receive(id, value);
      let timer: NodeJS.Timeout | undefined;
      const giveUp = () => {
        timer = setTimeout(settle, GRACE_MS, { error: signal.reason });
      };
      signal.addEventListener('abort', giveUp);
      const began = clockMs();
      runTask(task, this.#host, { lane: 0, signal, pause, meter }).then((outcome) => {
        signal.removeEventListener('abort', giveUp);
        clearTimeout(timer);
        settle({ span: { thread: 0, began, ended: clockMs() }, ...outcome });
      });
    };
    const outcome = this.#last.then(() => inTurn(() => new Promise<TaskOutcome>(run)));
    // A promise that held the outcome would keep it alive until the next task.
    this.#last = outcome.then(() => {});
    return { outcome, cancel: () => controller.abort(aborted()), distrust() {} };
  }

  drop({ id }: Broadcast): void {
    this.#host.drop(id);
  }

  close(): void {
    this.#host.close();
  }
}

/** Wraps the executor for tasks that call user functions, so that Ctrl-C ends the process at once while they run. */
export function interruptible(executor: InlineExecutor): Executor {
  return {
    lanes: executor.lanes,
    submit(submission) {
      const listenAgain = stopListening();
      const attempt = executor.submit(submission);
      void attempt.outcome.then(listenAgain);
      return attempt;
    },
    drop: (broadcast) => executor.drop(broadcast),
    close: () => executor.close(),
  };
}
