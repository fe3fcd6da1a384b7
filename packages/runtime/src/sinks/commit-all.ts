import { MillraceError, messageOf, type Output } from '@millrace/core';

/** What a job has yet to commit, and where it goes. */
export interface Pending {
  /** A canonical path, the same in every job that writes there. */
  readonly place: string;
  readonly output: Output;
}

/**
 * Commits all outputs or none. Those that cannot be undone go last. The others go in order of path, so that two jobs
 * cannot deadlock on each other's folders. Nothing is left for the caller to abort.
 */
export async function commitAll(pending: readonly Pending[]): Promise<void> {
  const ordered = pending.toSorted(
    (a, b) => Number(!a.output.undo) - Number(!b.output.undo) || (a.place < b.place ? -1 : 1),
  );
  let committed = 0;
  try {
    for (const [i, { output }] of ordered.entries()) await output.prepare?.(i < ordered.length - 1);
    for (; committed < ordered.length; committed++) await ordered[committed].output.commit();
  } catch (cause) {
    await Promise.allSettled(ordered.slice(committed).map(async ({ output }) => output.abort()));
    const problems: string[] = [];
    for (const { output } of ordered.slice(0, committed).reverse()) {
      await (async () => output.undo?.())().catch((error) => problems.push(messageOf(error)));
    }
    if (problems.length === 0) throw cause;
    const message = `${messageOf(cause)} Other outputs may have their new contents. ${problems.join(' ')}`;
    throw new MillraceError('IO_FAILED', message, { cause });
  }
  const releases = await Promise.allSettled(ordered.map(async ({ output }) => output.release?.()));
  for (const release of releases) if (release.status === 'rejected') throw release.reason;
}
