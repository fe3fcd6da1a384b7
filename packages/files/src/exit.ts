// Signal listeners run on the main thread. While a user's function runs there and may never return, a listener would
// make Ctrl-C do nothing, so millrace removes its own. The next run cleans up after such an exit.
import { onExit as onAnyExit } from 'signal-exit';

const ownListeners = new WeakSet<NodeJS.SignalsListener>();
let holders = 0;
let withdrawn: NodeJS.SignalsListener[] = [];

/** Calls `listen`, and takes any SIGINT listener that it adds for one of millrace's own. */
export function asOwnListener<T>(listen: () => T): T {
  const before = process.listeners('SIGINT');
  const result = listen();
  for (const listener of process.listeners('SIGINT')) if (!before.includes(listener)) ownListeners.add(listener);
  return result;
}

/** Runs `cleanUp` if the process exits or gets a fatal signal. It returns a function that cancels this. */
export function onExit(cleanUp: () => void): () => void {
  return asOwnListener(() => onAnyExit(cleanUp));
}

/**
 * Lets Ctrl-C end the process at once, and returns a function that undoes this. It does nothing if the program has its
 * own listener.
 */
export function stopListening(): () => void {
  if (holders++ === 0) {
    const listeners = process.listeners('SIGINT');
    withdrawn = listeners.every((listener) => ownListeners.has(listener)) ? listeners : [];
    for (const listener of withdrawn) process.off('SIGINT', listener);
  }
  return () => {
    if (--holders === 0) for (const listener of withdrawn) process.on('SIGINT', listener);
  };
}
