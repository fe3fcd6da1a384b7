import { project, runner } from '../vitest.config.ts';

/** The tests that `test-servers.mjs` and `test-cluster.mjs` run, which need more than Node. */
export default project({
  ...runner,
  include: ['packages/{s3,kafka,spark}/server-test/*.test.ts'],
  testTimeout: 240_000,
  hookTimeout: 240_000,
});
