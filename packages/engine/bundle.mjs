// Builds dist/, in the form that starts fastest. Every thread of every job loads the engine, and finding, parsing and
// compiling it as modules took a fifth of a second. So it is one script, whose bytecode src/loader caches:
//
//   index.*, internal.*,    modules of a few lines, which all get one running copy of the script from load.cjs
//   worker.cjs
//   engine-HASH.cjs         all of the engine; a module in it still runs only when it is first imported
//   engine-HASH.lines.json  where each line of the script came from, for stack traces
//   load.cjs                runs scripts from their bytecode, and starts workers
//   task-process.js, .cjs,  what is sent to Spark
//   java/
import { createHash } from 'node:crypto';
import { cpSync, mkdirSync, readdirSync, renameSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { build } from 'esbuild';
import { lineTable } from './line-table.mjs';
import { asScript, SCRIPT_OPTIONS } from './script.mjs';

const STALE_MS = 10 * 60_000;
const dist = join(import.meta.dirname, 'dist');

/** Most jobs need these, and they load sooner as a part of the script. */
const INLINED = /^(@millrace\/|(acorn|fastest-levenshtein|signal-exit)$)/;
const leavePackagesOut = {
  name: 'leave-packages-out',
  setup(bundler) {
    bundler.onResolve({ filter: /^[^./]/ }, ({ path }) => (INLINED.test(path) ? undefined : { path, external: true }));
  },
};

function bundle(options) {
  return build({
    absWorkingDir: import.meta.dirname,
    bundle: true,
    platform: 'node',
    target: 'node20.19',
    conditions: ['millrace-source'],
    plugins: [leavePackagesOut],
    write: false,
    logLevel: 'warning',
    ...options,
  }).catch(() => process.exit(1));
}

const ENTRIES = ['index', 'internal'];

const [script, entries, loader, taskProcess] = await Promise.all([
  bundle({
    stdin: {
      contents: `exports.index = (realm) => require('./realm-exports.ts').exportsFor(realm);
        exports.internal = () => require('./internal.ts');
        exports.worker = () => require('./worker.ts');`,
      resolveDir: join(import.meta.dirname, 'src'),
    },
    ...SCRIPT_OPTIONS,
    outfile: 'engine.cjs',
    sourcemap: 'external',
    sourcesContent: false,
  }),
  bundle({ entryPoints: ENTRIES.map((entry) => `src/${entry}.ts`), outdir: '.', format: 'esm', metafile: true }),
  bundle({
    entryPoints: ['src/loader/load.ts'],
    ...SCRIPT_OPTIONS,
    banner: { js: "'use strict'; const importMeta = { url: require('node:url').pathToFileURL(__filename).href };" },
  }),
  bundle({ entryPoints: ['src/cluster/task-process.ts'], ...SCRIPT_OPTIONS }),
]);

const [map, code] = script.outputFiles.map(({ text }) => text);
const source = asScript(code);
const name = `engine-${createHash('sha256').update(source).digest('hex').slice(0, 12)}`;

const loading = (entry, loader = 'require') => `${loader}('./load.cjs').load('${name}').${entry}(globalThis);\n`;

/** Jest gives a module a `require` and a `process` of its own. The engine needs Node's, and runs outside the sandbox. */
const nodesRequire = (file) => `const nodeProcess = process.getBuiltinModule('node:vm').runInThisContext('process');
const nodeRequire = nodeProcess.getBuiltinModule('node:module').createRequire(${file});`;

/** Importing CommonJS would start a parser to find its exports, which requiring it does not. */
function entryModule(entry) {
  const names = entries.metafile.outputs[`${entry}.js`].exports.join(', ');
  return `${nodesRequire('import.meta.url')}\n\nexport const { ${names} } = ${loading(entry, 'nodeRequire')}`;
}

const files = {
  [`${name}.cjs`]: source,
  [`${name}.lines.json`]: lineTable(JSON.parse(map), 1),
  'task-process.cjs': taskProcess.outputFiles[0].text,
  'task-process.js': `export const { ${entries.metafile.outputs['index.js'].exports.join(', ')} } = require('./task-process.cjs');\n`,
  'load.cjs': loader.outputFiles[0].text,
  'load.d.cts': "export * from './loader/load.js';\n",
  'worker.cjs': loading('worker'),
  'internal.cjs': `module.exports = ${loading('internal')}`,
  'index.cjs': `${nodesRequire('__filename')}\n\nmodule.exports = ${loading('index', 'nodeRequire')}`,
  ...Object.fromEntries(ENTRIES.map((entry) => [`${entry}.d.cts`, `export * from './${entry}.js';\n`])),
  ...Object.fromEntries(ENTRIES.map((entry) => [`${entry}.js`, entryModule(entry)])),
};

// A job may be running from the old bundle. So each file appears whole, the entries last, and old scripts stay a while.
mkdirSync(dist, { recursive: true });
cpSync(join(import.meta.dirname, '../spark/src/java'), join(dist, 'java'), { recursive: true });
for (const [file, contents] of Object.entries(files)) {
  writeFileSync(join(dist, `${file}.${process.pid}`), contents);
  renameSync(join(dist, `${file}.${process.pid}`), join(dist, file));
}
for (const file of readdirSync(dist).filter((file) => file.startsWith('engine-'))) {
  const modified = statSync(join(dist, file), { throwIfNoEntry: false })?.mtimeMs;
  if (Date.now() - modified > STALE_MS) rmSync(join(dist, file), { force: true });
}

// Loading it once caches its bytecode for the Node that built it.
await import('./dist/index.js');
