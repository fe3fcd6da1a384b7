import { readFile } from 'node:fs/promises';
import { isBuiltin } from 'node:module';
import { dirname, extname, resolve } from 'node:path';
import { fileURLToPath, pathToFileURL } from 'node:url';
import { MillraceError } from '@millrace/core';
import { type BuildFailure, build, type Plugin, transform } from 'esbuild';
import { ENGINE_URL } from '../this-thread.ts';
import { ENGINE_NAMES, REMOVE_OWN_FILE } from './compiled-module.ts';

const INSTALLED = /[\\/]node_modules[\\/].*\.[cm]?js$/;
const RESOLVING = Symbol('resolving');

/** The bundle has no place on disk, so whatever stays outside it is named by its absolute path. */
const linkPackages = (packages: 'inside' | 'outside'): Plugin => ({
  name: 'link-packages',
  setup(bundler) {
    bundler.onResolve({ filter: /^[^./]/ }, async ({ path, kind, importer, resolveDir, pluginData }) => {
      if (pluginData === RESOLVING || kind === 'entry-point' || isBuiltin(path)) return undefined;
      const outside = (url: URL | string) => ({
        path: kind === 'require-call' ? fileURLToPath(url) : String(url),
        external: true,
      });
      if (ENGINE_NAMES.test(path)) return outside(ENGINE_URL);
      if (packages === 'inside') return path.startsWith('file:') ? { path: fileURLToPath(path) } : undefined;
      if (path.startsWith('file:')) return /\.[cm]?js$/.test(path) ? outside(path) : { path: fileURLToPath(path) };
      const found = await bundler.resolve(path, { kind, importer, resolveDir, pluginData: RESOLVING });
      return INSTALLED.test(found.path) ? outside(pathToFileURL(found.path)) : undefined;
    });
  },
});

/** Keeps each file's own `import.meta.url` and the like within the bundle. */
const keepLocations: Plugin = {
  name: 'keep-locations',
  setup(bundler) {
    bundler.onLoad({ filter: /\.[cm]?[jt]s$/ }, async ({ path }) => {
      const text = await readFile(path, 'utf8');
      if (!/import\.meta|__dirname|__filename/.test(text)) return undefined;
      const places = {
        'import.meta.url': pathToFileURL(path).href,
        'import.meta.dirname': dirname(path),
        'import.meta.filename': path,
        __dirname: dirname(path),
        __filename: path,
      };
      const { code } = await transform(text, {
        loader: extname(path).endsWith('ts') ? 'ts' : 'js',
        define: Object.fromEntries(Object.entries(places).map(([name, value]) => [name, JSON.stringify(value)])),
        sourcefile: path,
        sourcemap: 'inline',
      });
      return { contents: code, loader: 'js' };
    });
  },
};

/** A module and the local files that it imports as one piece of JavaScript, whose stack frames name the sources. */
export async function bundleModule(
  file: string,
  name: string,
  { packages }: { packages: 'inside' | 'outside' } = { packages: 'outside' },
): Promise<string> {
  const folder = dirname(file);
  const { outputFiles } = await build({
    entryPoints: [file],
    absWorkingDir: folder,
    outfile: resolve(folder, 'bundle.mjs'),
    write: false,
    bundle: true,
    format: 'esm',
    platform: 'node',
    target: `node${process.versions.node}`,
    // Packages resolve as Node would resolve them.
    mainFields: ['main'],
    conditions: [],
    sourcemap: 'external',
    sourcesContent: false,
    banner: {
      js: `${REMOVE_OWN_FILE} import { createRequire as __createRequire } from 'node:module'; const require = __createRequire(${JSON.stringify(file)});`,
    },
    plugins: [linkPackages(packages), keepLocations],
    logLevel: 'silent',
  }).catch((cause: BuildFailure) => {
    const [first] = cause.errors ?? [];
    if (!first) throw cause;
    const { location, text } = first;
    const place = location && { file: resolve(folder, location.file), line: location.line };
    const where = place ? `${place.file}:${place.line}:${location.column + 1}: ` : '';
    throw new MillraceError('BAD_JOB', `The ${name} does not compile. ${where}${text}`, { ...place });
  });
  const [mapText, code] = ['.map', '.mjs'].map((end) => outputFiles.find(({ path }) => path.endsWith(end))?.text ?? '');
  const map = JSON.parse(mapText) as { sources: string[] };
  map.sources = map.sources.map((source) => new URL(source, pathToFileURL(file)).href);
  const mapUrl = `data:application/json;base64,${Buffer.from(JSON.stringify(map)).toString('base64')}`;
  return `${code}\n//# sourceMappingURL=${mapUrl}`;
}
