import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import type { Plugin } from '@millrace/core';
import type { Plugin as BuildPlugin } from 'esbuild';

/** A plug-in may be anywhere on disk, with or without millrace installed beside it. */
const runningCopy: BuildPlugin = {
  name: 'running-copy',
  setup(build) {
    build.onResolve({ filter: /^millrace$/ }, () => ({
      path: import.meta.resolve('@millrace/engine'),
      external: true,
    }));
  },
};

/** The shuffles, partitioners and sorters of some plug-in modules, which may be TypeScript. */
export async function loadPlugins(paths: readonly string[], folder: string): Promise<Plugin> {
  const all = { shuffles: {}, partitioners: {}, sorters: {} };
  for (const [i, path] of paths.entries()) {
    const outfile = join(folder, `plugin-${i}.mjs`);
    if (!existsSync(outfile)) {
      const { build } = await import('esbuild');
      const js = `const require = process.getBuiltinModule('module').createRequire(${JSON.stringify(path)});`;
      const target = { platform: 'node', format: 'esm', banner: { js }, logLevel: 'silent' } as const;
      await build({ entryPoints: [path], outfile, bundle: true, plugins: [runningCopy], ...target });
    }
    const plugin: Plugin | undefined = (await import(pathToFileURL(outfile).href)).default;
    if (!plugin) throw new Error(`${path} must default-export definePlugin({ … }).`);
    for (const kind of ['shuffles', 'partitioners', 'sorters'] as const) Object.assign(all[kind], plugin[kind]);
  }
  return all;
}
