import { Worker } from 'node:worker_threads';

/** V8 grows the nursery to its limit over a long job, outside the budget. Larger ones measured no faster. */
const YOUNG_GENERATION_MB = 24;

/** Starts a thread that loads the engine and waits for a pool to give it work. It keeps no process alive. */
export function spawnWorker(): Worker {
  const worker = new Worker(new URL('./worker.cjs', import.meta.url), {
    resourceLimits: { maxYoungGenerationSizeMb: YOUNG_GENERATION_MB },
    // A worker that inherits `--input-type` from `node -e` refuses to load a file.
    execArgv: inheritedFlags(),
  });
  worker.unref();
  return worker;
}

/** Undefined inherits all of them, which is the only way to pass on V8's own flags without an error. */
function inheritedFlags(): string[] | undefined {
  const flags = process.execArgv;
  if (!flags.some((flag) => flag.startsWith('--input-type'))) return undefined;
  const wanted = /^(--(import|require|conditions|enable-source-maps|no-warnings)|-r|-C)(=|$)/;
  const takesValue = /^(--(import|require|conditions)|-r|-C)$/;
  return flags.filter((flag, i) => wanted.test(flag) || takesValue.test(flags[i - 1] ?? ''));
}
