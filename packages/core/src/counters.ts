import { AsyncLocalStorage } from 'node:async_hooks';

type Counts = Map<string, number>;

// A job may import another copy of this package than the engine's, so the thread holds the storage, not the module.
const STORAGE = Symbol.for('millrace.counters');
const thread = globalThis as { [STORAGE]?: AsyncLocalStorage<Counts> };
thread[STORAGE] ??= new AsyncLocalStorage();
const storage = thread[STORAGE];

/** Runs `work` so that whatever its functions count goes to `counts`. */
export function countingInto<T>(counts: Counts, work: () => T): T {
  return storage.run(counts, work);
}

/** Counts for the task that is running. Outside a task it does nothing. */
export function addToCounter(name: string, amount: number): void {
  const counts = storage.getStore();
  counts?.set(name, (counts.get(name) ?? 0) + amount);
}
