// Becomes dist/load.cjs; bundle.mjs says why the engine is loaded this way. It is CommonJS there, so that a worker that
// runs no job module never starts Node's loader of ES modules. The command uses it too, before the engine has loaded.
import { join } from 'node:path';
import { compileCached } from './bytecode-cache.ts';

export { spawnWorker } from './spawn-worker.ts';

/** Few jobs call these, and each takes milliseconds to load. */
const SELDOM_USED = /^node:(child_process|crypto|readline|zlib)$/;

/** Runs what script.mjs has made, and gives its exports. `find` is the `require` that it gets. */
export function runScript<Exports>(file: string, find: (specifier: string) => unknown): Exports {
  const lazily = (specifier: string) => new Proxy({}, { get: (_, name) => require(specifier)[name] });
  const required = (specifier: string) => (SELDOM_USED.test(specifier) ? lazily(specifier) : find(specifier));
  const script = { exports: {} };
  const run = compileCached(file).runInThisContext();
  run(script, script.exports, required, import.meta, (specifier: string) => import(specifier));
  return script.exports as Exports;
}

let engine: object | undefined;

/** Runs the engine's script, once on each thread, and gives its entry points. */
export function load(name: string): object {
  engine ??= runScript<object>(join(__dirname, `${name}.cjs`), require);
  return engine;
}
