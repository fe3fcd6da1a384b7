// Installs and builds the workspace, unless no file that goes into the build has changed since it last did.
// It needs only Node and npm, and says what it has to say on standard error.
import { spawnSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import { existsSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { assemble } from './assemble.mjs';
import { manifestOf, ROOT, workspaceFolders } from './workspace.mjs';

const STAMP = join(ROOT, 'node_modules/.millrace-built');
const NOT_AN_INPUT = /^(node_modules|dist|\.turbo)$|\.(generated|test|test-d|fixture)\.ts$|\.(md|tgz)$/;

function inputsIn(folder) {
  return readdirSync(folder, { withFileTypes: true })
    .filter((entry) => !NOT_AN_INPUT.test(entry.name))
    .flatMap((entry) => (entry.isDirectory() ? inputsIn(join(folder, entry.name)) : [join(folder, entry.name)]));
}

function fingerprint() {
  const settings = ['package.json', 'pnpm-lock.yaml', 'tsconfig.base.json', 'turbo.json'].map((name) =>
    join(ROOT, name),
  );
  const hash = createHash('sha1');
  for (const path of [...settings, ...[import.meta.dirname, ...workspaceFolders()].flatMap(inputsIn)]) {
    hash.update(path).update(readFileSync(path));
  }
  return hash.digest('hex');
}

const inputs = fingerprint();
const outputs = [STAMP, ...[ROOT, ...workspaceFolders()].map((folder) => join(folder, 'dist'))];
if (!outputs.every(existsSync) || readFileSync(STAMP, 'utf8') !== inputs) {
  const steps = 'pnpm install --frozen-lockfile --ignore-scripts && turbo run build --output-logs=errors-only';
  const { status } = spawnSync(`npx --yes --package=${manifestOf(ROOT).packageManager} -c "${steps}"`, {
    cwd: ROOT,
    shell: true,
    // Standard input and output belong to the command that comes after.
    stdio: ['ignore', 2, 2],
    env: { ...process.env, TURBO_TELEMETRY_DISABLED: '1', npm_config_loglevel: 'warn', npm_config_dry_run: 'false' },
  });
  if (status !== 0) process.exit(status ?? 1);
  assemble();
  writeFileSync(STAMP, inputs);
}
