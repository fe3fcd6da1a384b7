// Makes dist/, which is the whole of the `millrace` package, from the built workspace:
//   dist/engine   the engine's bundle
//   dist/cli      the command, laid out as in apps/cli
//   dist/testkit  `millrace/testkit`, apart from the engine so that no job loads it
//   dist/NOTICES  the licences of the libraries that are bundled in those
//   dist/types    the declarations that their exports reach, a folder for each package
// Nothing there may name a `@millrace/` package, since none is installed beside it.
import { cpSync, mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { basename, dirname, join, relative, sep } from 'node:path';
import { IMPORT, ROOT } from './workspace.mjs';

const DIST = join(ROOT, 'dist');
const ENGINE_FROM_CLI = new Map([
  ['@millrace/engine', '../../engine/index.cjs'],
  ['@millrace/engine/internal', '../../engine/internal.cjs'],
  ['@millrace/engine/loader', '../../engine/load.cjs'],
]);

export function assemble() {
  rmSync(DIST, { recursive: true, force: true });
  // The engine's build keeps its earlier scripts for a while, for jobs that are still running.
  const [current] = /engine-\w+/.exec(readFileSync(join(ROOT, 'packages/engine/dist/index.js'), 'utf8'));
  const isEarlier = (name) => name.startsWith('engine-') && !name.startsWith(current);
  cpSync(join(ROOT, 'packages/engine/dist'), join(DIST, 'engine'), {
    recursive: true,
    filter: (path) => !/\.d\.c?ts$/.test(path) && !isEarlier(basename(path)),
  });
  cpSync(join(ROOT, 'apps/cli/bin'), join(DIST, 'cli/bin'), { recursive: true });
  for (const name of readdirSync(join(ROOT, 'apps/cli/dist'))) {
    const rewrite = (specifier) => ENGINE_FROM_CLI.get(specifier) ?? specifier;
    copyRewritten(join(ROOT, 'apps/cli/dist', name), join(DIST, 'cli/dist', name), rewrite);
  }
  bundleTestkit();
  writeNotices([`engine/${current}.cjs`, 'cli/dist/main.cjs', 'testkit/index.js']);
  const copied = new Set();
  for (const name of ['engine', 'testkit']) {
    copyDeclarations(name, 'index', copied);
    writeFileSync(join(DIST, 'types', name, 'index.d.cts'), "export * from './index.js';\n");
  }
}

/** esbuild heads each module of a bundle with its path. */
const BUNDLED_LIBRARY = /^\/\/ (?:\.\.\/)*(node_modules\/\.pnpm\/[^/]+\/node_modules\/((?:@[^/]+\/)?[^/]+))\//gm;

function writeNotices(bundles) {
  const code = bundles.map((bundle) => readFileSync(join(DIST, bundle), 'utf8')).join('\n');
  const folders = new Map(Array.from(code.matchAll(BUNDLED_LIBRARY), ([, folder, name]) => [name, join(ROOT, folder)]));
  const notices = Array.from(folders, ([name, folder]) => {
    const licence = readdirSync(folder).find((file) => /^licen[cs]e/i.test(file));
    return `${name}\n\n${readFileSync(join(folder, licence), 'utf8').trim()}\n`;
  });
  writeFileSync(join(DIST, 'NOTICES'), notices.join('\n---\n\n'));
}

/** Jest loads only CommonJS, unless it is set up for more. */
function bundleTestkit() {
  const { buildSync } = createRequire(join(ROOT, 'packages/engine/package.json'))('esbuild');
  for (const [format, file] of Object.entries({ esm: 'index.js', cjs: 'index.cjs' })) {
    buildSync({
      absWorkingDir: ROOT,
      entryPoints: ['packages/testkit/src/index.ts'],
      outfile: join(DIST, 'testkit', file),
      bundle: true,
      format,
      platform: 'node',
      target: 'node20.19',
      supported: { 'dynamic-import': format === 'esm' },
      conditions: ['millrace-source'],
      logLevel: 'warning',
    });
  }
}

/** Copies one module's declarations, and those of every module that they import. */
function copyDeclarations(name, module, copied) {
  const target = join(DIST, 'types', name, module);
  if (copied.has(target)) return;
  copied.add(target);
  copyRewritten(join(ROOT, 'packages', name, 'dist', `${module}.d.ts`), `${target}.d.ts`, (specifier) => {
    const [, other, entry = 'index'] = /^@millrace\/([^/]+)(?:\/(.+))?/.exec(specifier) ?? [];
    if (other === undefined && !specifier.startsWith('.')) return specifier;
    const imported = other ? [other, entry] : [name, join(dirname(module), specifier.replace(/\.[jt]s$/, ''))];
    copyDeclarations(...imported, copied);
    const path = relative(dirname(target), join(DIST, 'types', ...imported)).replaceAll(sep, '/');
    return `${path.startsWith('.') ? '' : './'}${path}.js`;
  });
}

function copyRewritten(from, to, rewrite) {
  const text = readFileSync(from, 'utf8').replace(IMPORT, (_, start, specifier) => start + rewrite(specifier));
  mkdirSync(dirname(to), { recursive: true });
  writeFileSync(to, text);
}
