import { readdirSync, readFileSync } from 'node:fs';
import { onExit } from 'signal-exit';

/** Only Linux says. Elsewhere, and for a process that has just ended, there are none. */
function childrenOf(pid: number): number[] {
  try {
    const lists = readdirSync(`/proc/${pid}/task`).map((id) =>
      readFileSync(`/proc/${pid}/task/${id}/children`, 'latin1'),
    );
    return lists.flatMap((list) => list.match(/\d+/g) ?? []).map(Number);
  } catch {
    return [];
  }
}

/**
 * Kills a process and all that it has started. A process group of their own would do that too, but it would take them
 * from the terminal, with its prompts and its Ctrl-C.
 */
export function killTree(pid: number): void {
  const children = childrenOf(pid);
  try {
    process.kill(pid, 'SIGKILL');
  } catch {
    // It has ended, or belongs to another user.
  }
  children.forEach(killTree);
}

/** The commands that one thread's tasks are running. They are killed if the process ends first. */
export class ChildProcesses {
  readonly #watches = new Map<number, () => void>();

  readonly note = (pid: number, running: boolean): void => {
    this.#watches.get(pid)?.();
    this.#watches.delete(pid);
    if (!running) return;
    const stopWatching = onExit(() => killTree(pid));
    this.#watches.set(pid, stopWatching);
  };

  /** For a thread that has died, and so cannot end them itself. */
  killAll(): void {
    for (const pid of this.#watches.keys()) {
      killTree(pid);
      this.note(pid, false);
    }
  }
}
