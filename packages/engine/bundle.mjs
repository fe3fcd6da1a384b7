// Bundles the engine's sources into dist/, so that a job's start loads a few files and not a few hundred.
import { mkdirSync, readdirSync, renameSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import { build } from 'esbuild';

const STALE_MS = 10 * 60_000;
const dist = join(import.meta.dirname, 'dist');

/** Small enough that finding and loading them would cost more than their code does. */
const INLINED = /^(@millrace\/|(fastest-levenshtein|signal-exit)$)/;
const leavePackagesOut = {
  name: 'leave-packages-out',
  setup(bundler) {
    bundler.onResolve({ filter: /^[^./]/ }, ({ path }) => (INLINED.test(path) ? undefined : { path, external: true }));
  },
};

const { outputFiles } = await build({
  absWorkingDir: import.meta.dirname,
  entryPoints: ['src/index.ts', 'src/worker.ts'],
  outdir: dist,
  bundle: true,
  splitting: true,
  chunkNames: 'chunk-[hash]',
  format: 'esm',
  platform: 'node',
  target: 'node20.19',
  conditions: ['millrace-source'],
  plugins: [leavePackagesOut],
  write: false,
  logLevel: 'warning',
}).catch(() => process.exit(1));

// A job may be running from the old bundle. So each file appears whole, chunks before the entries that import them,
// and old chunks stay for a while.
const isChunk = (path) => basename(path).startsWith('chunk-');
mkdirSync(dist, { recursive: true });
for (const { path, contents } of outputFiles.toSorted((a, b) => isChunk(b.path) - isChunk(a.path))) {
  writeFileSync(`${path}.${process.pid}`, contents);
  renameSync(`${path}.${process.pid}`, path);
}
for (const name of readdirSync(dist).filter(isChunk)) {
  const modified = statSync(join(dist, name), { throwIfNoEntry: false })?.mtimeMs;
  if (Date.now() - modified > STALE_MS) rmSync(join(dist, name), { force: true });
}
