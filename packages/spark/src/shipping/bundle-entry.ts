import { isBuiltin } from 'node:module';
import { build, type Plugin } from 'esbuild';

const RESOLVING = Symbol('resolving');

/** The Kafka client's checksums read a file beside their code, unless they are imported in this form. */
const SELF_CONTAINED = new Map([['@platformatic/wasm-utils', '@platformatic/wasm-utils/bundled']]);

/** Leaves out what executors never need: the bundler, and optional libraries that are not installed here. */
const choosePackages: Plugin = {
  name: 'choose-packages',
  setup(bundler) {
    bundler.onResolve({ filter: /^[^./]/ }, async ({ path, kind, resolveDir, pluginData }) => {
      if (pluginData === RESOLVING || isBuiltin(path)) return undefined;
      const name = SELF_CONTAINED.get(path) ?? path;
      const found = await bundler.resolve(name, { kind, resolveDir, pluginData: RESOLVING });
      return path === 'esbuild' || found.errors.length > 0 ? { path, external: true } : found;
    });
  },
};

/** The module that an executor's Node runs, and the libraries that it uses, as one text. */
export async function bundleEntry(path: string): Promise<string> {
  const { outputFiles } = await build({
    entryPoints: [path],
    bundle: true,
    write: false,
    format: 'esm',
    platform: 'node',
    define: { importMeta: 'import.meta' },
    banner: { js: "const require = process.getBuiltinModule('node:module').createRequire(import.meta.url);" },
    plugins: [choosePackages],
    logLevel: 'silent',
  });
  return outputFiles[0].text;
}
