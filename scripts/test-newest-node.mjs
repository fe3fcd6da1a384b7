// Runs the tests on the newest Node, from conda-forge. With --short, it runs those that lean most on Node's insides:
// the inspector, the heap's limits, workers and loading modules. Other arguments go to vitest.
import { spawnSync } from 'node:child_process';
import { delimiter, join } from 'node:path';
import { fromCondaForge, NEWEST_NODE } from './programs.mjs';
import { ROOT } from './workspace.mjs';

const SHORT = [
  'packages/compiler/src/shipping.test.ts',
  'packages/engine/test/functions.test.ts',
  'apps/cli/test/run.test.ts',
  'packages/threads/src/heap-trimmer.test.ts',
  'test/api-reference.test.ts',
  'test/memory.test.ts',
];

const bin = join(fromCondaForge(`node-${NEWEST_NODE}`, `nodejs=${NEWEST_NODE}`), 'bin');
const args = process.argv.slice(2).flatMap((arg) => (arg === '--short' ? SHORT : arg));
const { status } = spawnSync(join(bin, 'node'), ['node_modules/vitest/vitest.mjs', 'run', ...args], {
  cwd: ROOT,
  stdio: 'inherit',
  env: { ...process.env, PATH: bin + delimiter + process.env.PATH },
});
process.exitCode = status ?? 1;
