// Copied to dist/ by bundle.mjs, which says why the engine is loaded this way. It is CommonJS so that a worker that
// runs no job module never starts Node's loader of ES modules.
const { readFileSync } = require('node:fs');
const { join } = require('node:path');
const { pathToFileURL } = require('node:url');
const { Script } = require('node:vm');

let engine;

/** Runs the engine's script, once on each thread, and gives its entry points. */
exports.load = (name) => {
  if (engine) return engine;
  const filename = join(__dirname, `${name}.cjs`);
  const cachedData = readFileSync(join(__dirname, `${name}.cache`));
  const run = new Script(readFileSync(filename, 'latin1'), { filename, cachedData }).runInThisContext();
  engine = {};
  run(engine, require, { url: pathToFileURL(__filename).href }, (specifier) => import(specifier));
  return engine;
};
