/** By then the workers have loaded. V8 ignores cached bytecode under other flags than it was saved with. */
const AFTER_START_MS = 350;

/**
 * The engine's loops are kernels; its JavaScript runs once a batch, often enough for Node 20 to optimize it and not
 * often enough to repay that, which cost up to a fifth of a job's CPU. This makes V8 wait twenty times as long, which a
 * function that runs once a record hardly notices. Later versions of V8 have a cheaper tier, and no such flag.
 */
export function optimizeOnlyHotCode(): void {
  if (!process.versions.node.startsWith('20.')) return;
  const set = async () => (await import('node:v8')).setFlagsFromString('--interrupt-budget=1500000');
  setTimeout(set, AFTER_START_MS).unref();
}
