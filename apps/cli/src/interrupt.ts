import { ExitStatus } from './failure.ts';

/** How long a job has to remove its files. It matters only when a user's function never returns. */
const GRACE_MS = 5000;

const controller = new AbortController();

/** Fires on SIGINT or SIGTERM. Every action is given it, so that the engine stops and leaves nothing behind. */
export const interrupted: AbortSignal = controller.signal;

export function listenForInterrupts(): void {
  const leave = () => process.exit(ExitStatus.interrupted);
  for (const signal of ['SIGINT', 'SIGTERM']) {
    // A repeated signal changes nothing: under npm, one Ctrl-C arrives twice.
    process.on(signal, () => {
      controller.abort();
      setTimeout(leave, GRACE_MS);
    });
  }
}
