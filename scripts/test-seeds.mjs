// Runs the seeded tests with four times the cases that `npm test` has, or MILLRACE_SCALE times, and the hazards on
// more numbers of threads. Arguments go to vitest.
import { spawnSync } from 'node:child_process';
import { ROOT } from './workspace.mjs';

const usersOfSeeds = ['related', '--run', '--testTimeout=600000', 'test/seeds.fixture.ts'];
const { status } = spawnSync(
  process.execPath,
  ['node_modules/vitest/vitest.mjs', ...usersOfSeeds, ...process.argv.slice(2)],
  { cwd: ROOT, stdio: 'inherit', env: { MILLRACE_SCALE: '4', ...process.env } },
);
process.exitCode = status ?? 1;
