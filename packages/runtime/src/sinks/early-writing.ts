import type { MemoryManager } from '@millrace/core';
import { discard, type HandOver } from '../task/spool.ts';
import type { TaskOutcome } from '../task/task.ts';
import type { Attempt } from '../threads/executor.ts';
import type { EarlyFile } from './sink.ts';

/**
 * Starts an attempt whose output is written while it runs, from the time that its turn comes. So a long task neither
 * holds all of its output, nor leaves the writing until it has ended. The outcome has only the rest, and settles when
 * every page that was handed over is free again.
 */
export function writingEarly(start: (handOver: HandOver) => Attempt, file: EarlyFile, memory: MemoryManager): Attempt {
  let takeTurn = () => {};
  let wanted = true;
  let failure: { error: unknown } | undefined;
  let steps = new Promise<void>((resolve) => (takeTurn = resolve));
  const inOrder = (step: () => Promise<void>) => {
    steps = steps.then(async () => {
      try {
        if (wanted) await step();
      } catch (error) {
        failure = { error };
        cancel();
      }
    });
  };
  inOrder(() => file.rewind());

  const attempt = start((pages) => {
    for (const page of pages) {
      inOrder(() => file.append(memory.view(page)));
      steps = steps.then(() => memory.free(page));
    }
  });
  function dropPages(): void {
    wanted = false;
    takeTurn();
  }
  function cancel(): void {
    dropPages();
    attempt.cancel();
  }

  const outcome = attempt.outcome.then(async (outcome): Promise<TaskOutcome> => {
    if ('error' in outcome) dropPages();
    await steps;
    if (!failure) return outcome;
    if ('output' in outcome && outcome.output.kind === 'sink') discard(memory, outcome.output.spooled);
    return { error: failure.error, final: true };
  });
  return { outcome, cancel, takeTurn, distrust: () => attempt.distrust() };
}
