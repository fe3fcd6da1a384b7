// Copied to dist/ by bundle.mjs, which says why the engine is loaded this way. It is CommonJS so that a worker that
// runs no job module never starts Node's loader of ES modules.
const { readFileSync } = require('node:fs');
const { join } = require('node:path');
const { pathToFileURL } = require('node:url');
const { Script } = require('node:vm');

/** The most that 32-bit addresses reach. A page costs nothing until it is touched. */
const HEAP_PAGES = 2 ** 15 - 1;

let engine;

/** Runs the engine's script, once on each thread, and gives its entry points. */
exports.load = (name) => {
  if (engine) return engine;
  // V8 answers a memory of this size with a full collection, which takes a third of the time before the script is there.
  const memory = new WebAssembly.Memory({ initial: HEAP_PAGES, maximum: HEAP_PAGES });
  const filename = join(__dirname, `${name}.cjs`);
  const cachedData = readFileSync(join(__dirname, `${name}.cache`));
  const run = new Script(readFileSync(filename, 'latin1'), { filename, cachedData }).runInThisContext();
  engine = {};
  run(engine, require, { url: pathToFileURL(__filename).href, memory }, (specifier) => import(specifier));
  return engine;
};
