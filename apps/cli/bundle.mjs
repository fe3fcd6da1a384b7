// Bundles the command as one script, whose bytecode the engine's loader caches, and a module that starts it.
import { mkdirSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { build } from 'esbuild';
import { asScript, SCRIPT_OPTIONS } from '../../packages/engine/script.mjs';

async function bundle(entry, options) {
  const { outputFiles } = await build({
    absWorkingDir: import.meta.dirname,
    entryPoints: [entry],
    bundle: true,
    platform: 'node',
    target: 'node20',
    conditions: ['millrace-source'],
    external: ['@millrace/engine'],
    write: false,
    logLevel: 'warning',
    ...options,
  });
  return outputFiles[0].text;
}

const dist = join(import.meta.dirname, 'dist');
const files = {
  'launch.cjs': await bundle('src/launch.ts', { format: 'cjs' }),
  'main.cjs': asScript(await bundle('src/main.ts', SCRIPT_OPTIONS)),
};
rmSync(dist, { recursive: true, force: true });
mkdirSync(dist);
for (const [name, code] of Object.entries(files)) writeFileSync(join(dist, name), code);
