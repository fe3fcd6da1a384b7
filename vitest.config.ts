import { availableParallelism } from 'node:os';
import { fileURLToPath } from 'node:url';
import { defineConfig, type TestUserConfig } from 'vitest/config';

const path = (relative: string) => fileURLToPath(new URL(relative, import.meta.url));

const resolve = {
  alias: [
    // The engine starts workers from its built files, so tests use those; every other package is tested as source.
    { find: /^(millrace|@millrace\/engine)$/, replacement: path('packages/engine/dist/index.js') },
    { find: 'millrace/testkit', replacement: path('packages/testkit/src/index.ts') },
    { find: '@millrace/engine/internal', replacement: path('packages/engine/dist/internal.js') },
    { find: /^@millrace\/([a-z-]+)$/, replacement: path('packages/$1/src/index.ts') },
    {
      find: /^@millrace\/([a-z-]+)\/(errors|exit|internal|measuring|platform)$/,
      replacement: path('packages/$1/src/$2.ts'),
    },
  ],
};

export const project = (test: TestUserConfig) => ({
  resolve,
  test: { server: { deps: { external: [/\/dist\//] } }, testTimeout: 60_000, hookTimeout: 60_000, ...test },
});

export const runner = {
  reporters: ['default', './scripts/tally-reporter.mjs'],
  // vitest would leave one of two cores idle, and many tests wait for a process or a timer.
  maxWorkers: Math.max(2, availableParallelism() - 1),
};

/** These measure their process's heap or listeners. */
const NEED_OWN_PROCESS = ['packages/*/src/**/{heap-trimmer,budget}.test.ts'];

export default defineConfig({
  test: {
    ...runner,
    globalSetup: 'scripts/test-surroundings.mjs',
    projects: [
      project({
        name: 'jobs',
        include: ['{packages,apps}/*/test/**/*.test.ts', '{test,scripts}/**/*.test.ts', ...NEED_OWN_PROCESS],
      }),
      // Tests of single modules share a process, which loads each package once. They must undo what they change in it.
      project({
        name: 'modules',
        include: ['{packages,apps}/*/src/**/*.test.ts'],
        exclude: NEED_OWN_PROCESS,
        isolate: false,
        restoreMocks: true,
      }),
    ],
  },
});
