import { readFileSync, rmSync, statSync, utimesSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { codeOf, hasEnded, newOwner } from '@millrace/files';
import { writing } from '../folder.ts';

const HEARTBEAT_MS = 2000;
/** After this long without a heartbeat, a claim's thread is taken to be gone, though its process may not be. */
const SILENCE_MS = 30_000;
/** A claim is empty only between two system calls, unless its owner was killed there. */
const EMPTY_MS = 1000;

const OWNER = newOwner();

function isAbandoned(path: string): boolean {
  try {
    const owner = readFileSync(path, 'latin1');
    return hasEnded(owner) || Date.now() - statSync(path).mtimeMs > (owner === '' ? EMPTY_MS : SILENCE_MS);
  } catch (error) {
    if (codeOf(error) !== 'ENOENT') throw error;
    return false;
  }
}

/**
 * Locks that keep two threads, or two jobs, from making the same call at once. Each is a file that names its process.
 */
export class Claims {
  readonly #folder: string;
  readonly #held = new Set<string>();
  #heartbeat: NodeJS.Timeout | undefined;

  constructor(folder: string) {
    this.#folder = folder;
  }

  /** Takes a claim and returns the function that releases it, or returns nothing if it is held. */
  take(hash: string): (() => void) | undefined {
    const path = join(this.#folder, `${hash}.claim`);
    if (!writing(path, () => this.#create(path))) return undefined;
    this.#held.add(path);
    this.#heartbeat ??= setInterval(() => this.#beat(), HEARTBEAT_MS).unref();
    return () => {
      if (this.#held.delete(path)) rmSync(path, { force: true });
    };
  }

  #create(path: string): boolean {
    for (;;) {
      try {
        writeFileSync(path, OWNER, { flag: 'wx', mode: 0o600 });
        return true;
      } catch (error) {
        if (codeOf(error) !== 'EEXIST') throw error;
      }
      if (!isAbandoned(path)) return false;
      rmSync(path, { force: true });
    }
  }

  #beat(): void {
    if (this.#held.size === 0) {
      clearInterval(this.#heartbeat);
      this.#heartbeat = undefined;
    }
    const now = new Date();
    for (const path of this.#held) {
      try {
        utimesSync(path, now, now);
      } catch {
        // Another has taken it over, and the call may be made twice. That is no reason to lose this one's result.
      }
    }
  }
}
