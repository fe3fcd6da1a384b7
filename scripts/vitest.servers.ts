import base from '../vitest.config.ts';

/** The tests that `test-servers.mjs` runs, which need more than Node. */
export default {
  ...base,
  test: {
    ...base.test,
    include: ['packages/{s3,kafka}/server-test/*.test.ts'],
    testTimeout: 240_000,
    hookTimeout: 240_000,
  },
};
