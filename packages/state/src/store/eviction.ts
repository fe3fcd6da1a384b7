// Everything that is deleted from a state folder is deleted here, and only if it has a name that millrace gives.
import { lstatSync, readdirSync, rmdirSync, unlinkSync } from 'node:fs';
import { join } from 'node:path';
import { hasEnded } from '@millrace/files';

const ENTRY = /^[\da-f]{32}\.(task|meta)$/;
const RUN = /^run-([a-z\d]+-\d+-[a-z\d]+)$/;
const RUN_FILE = /^[\da-f]{32}\.tmp$/;
/** The run of a process elsewhere, as in a container that is gone, is abandoned once it has been idle this long. */
const ABANDONED_MS = 7 * 24 * 3600_000;

/** Metadata is read before its tasks, which are useless without it. So for eviction it counts as this much newer. */
const METADATA_BONUS_MS = 24 * 3600_000;

/** Another job may be deleting the same files. */
function quietly<T>(step: () => T): T | undefined {
  try {
    return step();
  } catch {
    return undefined;
  }
}

const namesIn = (folder: string) => quietly(() => readdirSync(folder)) ?? [];

export function removeRun(run: string): void {
  for (const name of namesIn(run)) if (RUN_FILE.test(name)) quietly(() => unlinkSync(join(run, name)));
  quietly(() => rmdirSync(run));
}

/** Removes what killed jobs were writing. */
export function removeAbandonedRuns(work: string): void {
  for (const name of namesIn(work)) {
    const owner = RUN.exec(name)?.[1];
    const stats = owner === undefined ? undefined : quietly(() => lstatSync(join(work, name)));
    if (!stats?.isDirectory()) continue;
    if (hasEnded(owner as string) || Date.now() - stats.mtimeMs > ABANDONED_MS) removeRun(join(work, name));
  }
}

/** Removes the entries that were used longest ago, until the rest fit. A job that is reading one has a link of its own. */
export function evict(work: string, limit: number): void {
  const entries = namesIn(work).flatMap((name) => {
    const stats = ENTRY.test(name) ? quietly(() => lstatSync(join(work, name))) : undefined;
    const bonus = name.endsWith('.meta') ? METADATA_BONUS_MS : 0;
    return stats?.isFile() ? [{ name, size: stats.size, usedMs: stats.mtimeMs + bonus }] : [];
  });
  let bytes = entries.reduce((sum, { size }) => sum + size, 0);
  for (const { name, size } of entries.sort((a, b) => a.usedMs - b.usedMs)) {
    if (bytes <= limit) return;
    quietly(() => unlinkSync(join(work, name)));
    bytes -= size;
  }
}
