import { MillraceError } from './errors.ts';

/** What the engine knows of a function that `perThread` has made. */
export interface Loader {
  /** The same on every thread that it is sent to. */
  readonly id: string;
  readonly load: () => unknown;
  /** Loads this thread's value unless it has one. A failure is kept for whoever asks for the value. */
  ready(): Promise<void> | undefined;
}

// A job may import another copy of this package than the engine's, so the thread holds the list, not the module.
const LOADER = Symbol.for('millrace.loader');
const thread = globalThis as { [LOADER]?: Set<WeakRef<Loader>> };
thread[LOADER] ??= new Set();
const loaders = thread[LOADER];
const collected = new FinalizationRegistry<WeakRef<Loader>>((ref) => loaders.delete(ref));

/** A function that gives the result of `load`, which is called once. */
export function makePerThread<T>(load: () => T | PromiseLike<T>): () => T {
  let outcome: { value: T } | { error: unknown } | undefined;
  let pending: Promise<void> | undefined;
  const settle = (result: typeof outcome) => {
    [outcome, pending] = [result, undefined];
  };
  const ready = () => {
    if (pending || (outcome && 'value' in outcome)) return pending;
    outcome = undefined;
    try {
      const value = load();
      if (typeof (value as PromiseLike<T> | null)?.then !== 'function') settle({ value: value as T });
      else {
        pending = Promise.resolve(value).then(
          (loaded) => settle({ value: loaded }),
          (error) => settle({ error }),
        );
      }
    } catch (error) {
      settle({ error });
    }
    return pending;
  };
  const get = () => {
    if (!outcome) ready();
    if (outcome && 'value' in outcome) return outcome.value;
    if (outcome) throw outcome.error;
    const message =
      'The value of a perThread() is still loading. Ask for it inside a function of a job, which waits until it is there.';
    throw new MillraceError('BAD_PLAN', message);
  };
  const loader: Loader = { id: `${Math.random()}${Math.random()}`, load, ready };
  const ref = new WeakRef(loader);
  loaders.add(ref);
  collected.register(loader, ref);
  return Object.defineProperty(get, LOADER, { value: loader });
}

export function perThreadOf(value: unknown): Loader | undefined {
  return typeof value === 'function' ? Object.getOwnPropertyDescriptor(value, LOADER)?.value : undefined;
}

/** Every loader of this thread, oldest first. It is for functions whose text does not show which loaders they use. */
export function allPerThread(): Loader[] {
  return [...loaders].flatMap((ref) => ref.deref() ?? []);
}
