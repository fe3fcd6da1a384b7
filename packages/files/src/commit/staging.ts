import { existsSync, readdirSync, rmSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { onExit } from '../exit.ts';
import { hasEnded, newOwner } from '../owner.ts';
import { renamePatiently } from '../platform.ts';

// Output is made under a hidden name beside its path, so that renames can put it in place:
//
//   .NAME.millrace-MACHINE-PID-RANDOM.new     and, while a file's replacement can be undone, ….old

const prefixOf = (path: string) => `.${basename(path).slice(0, 40)}.millrace-`;

/** Removes what a killed job left beside `path`, and puts back what it had moved aside. */
function clearOrphans(path: string, areNeeded: () => boolean): void {
  const prefix = prefixOf(path);
  try {
    for (const name of readdirSync(dirname(path))) {
      const [, owner, role] = (name.startsWith(prefix) && /^(.+)\.(new|old)$/.exec(name.slice(prefix.length))) || [];
      if (!owner || !hasEnded(owner, basename(path)) || areNeeded()) continue;
      const orphan = join(dirname(path), name);
      if (role === 'old' && !existsSync(path)) renamePatiently(orphan, path);
      else rmSync(orphan, { recursive: true, force: true });
    }
  } catch {
    // The folder may be one that can be written and not listed. This job does not depend on it.
  }
}

export interface Staging {
  readonly fresh: string;
  readonly aside: string;
  /** Removes whatever is at `fresh`. That also happens if the process ends first. */
  clear(): void;
}

export interface StagingHooks {
  /** Takes back an unfinished commit when the process ends. If it throws, `fresh` stays for the next run to use. */
  beforeExit(): void;
  /** Whether what killed jobs have left may still be needed to take back their commits. */
  orphansAreNeeded?(): boolean;
}

export function stageBeside(path: string, { beforeExit, orphansAreNeeded = () => false }: StagingHooks): Staging {
  clearOrphans(path, orphansAreNeeded);
  const stem = join(dirname(path), prefixOf(path) + newOwner(basename(path)));
  const remove = () => rmSync(`${stem}.new`, { recursive: true, force: true });
  const stopWatching = onExit(() => {
    try {
      beforeExit();
      remove();
    } catch {
      // Other outputs have yet to clean up.
    }
  });
  return {
    fresh: `${stem}.new`,
    aside: `${stem}.old`,
    clear() {
      stopWatching();
      remove();
    },
  };
}
