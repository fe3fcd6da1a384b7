// Copied to dist/ by bundle.mjs, which says why the engine is loaded this way.
import { createRequire } from 'node:module';

const require = createRequire(import.meta.url);
// Importing these would also load all that their lazy properties lead to.
const { readFileSync } = require('node:fs');
const { join } = require('node:path');
const { Script } = require('node:vm');

let engine;

/** Runs the engine's script, once on each thread, and gives its entry points. */
export function load(name) {
  if (engine) return engine;
  const filename = join(import.meta.dirname, `${name}.cjs`);
  const cachedData = readFileSync(join(import.meta.dirname, `${name}.cache`));
  const run = new Script(readFileSync(filename, 'latin1'), { filename, cachedData }).runInThisContext();
  engine = {};
  run(engine, require, import.meta, (specifier) => import(specifier));
  return engine;
}
