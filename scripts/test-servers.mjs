// Runs the tests of S3 against MinIO, or those of Kafka against librdkafka's mock cluster and kcat. What is missing is
// installed first, from conda-forge into a cache, or tools from apt. The tests start and stop the servers, on loopback.
// Usage: node scripts/test-servers.mjs s3|kafka [VITEST OPTION…]
import { execFileSync, spawnSync } from 'node:child_process';
import { join } from 'node:path';
import { fromApt, fromCondaForge, isOnPath } from './programs.mjs';
import { ROOT } from './workspace.mjs';

const KAFKA_TOOLS = { kcat: ['kcat'], cc: ['gcc', 'libc6-dev'], openssl: ['openssl'] };

/** Each installs what its tests need, and gives their environment. */
const SUITES = {
  s3: () => ({ MINIO: process.env.MINIO ?? join(fromCondaForge('minio', 'minio-server'), 'bin/minio') }),
  kafka() {
    const missing = Object.entries(KAFKA_TOOLS).flatMap(([program, packages]) => (isOnPath(program) ? [] : packages));
    if (missing.length > 0) fromApt(...missing);
    const prefix = fromCondaForge('librdkafka', 'librdkafka=2.14.1');
    const [mock, lib] = [join(prefix, 'mock-cluster'), join(prefix, 'lib')];
    const source = join(ROOT, 'packages/kafka/server-test/mock-cluster.c');
    const linking = [`-L${lib}`, `-Wl,-rpath,${lib}`, '-lrdkafka'];
    execFileSync('cc', [source, '-o', mock, `-I${join(prefix, 'include')}`, ...linking], { stdio: 'inherit' });
    return { MOCK_KAFKA: mock };
  },
};

const [suite, ...options] = process.argv.slice(2);
if (!Object.hasOwn(SUITES, suite)) throw new Error('Name the suite to run: s3 or kafka.');
const config = ['--config', 'scripts/vitest.servers.ts', `packages/${suite}/`];
const { status } = spawnSync(join(ROOT, 'node_modules/.bin/vitest'), ['run', ...config, ...options], {
  cwd: ROOT,
  stdio: 'inherit',
  env: { ...process.env, ...SUITES[suite](), AWS_EC2_METADATA_DISABLED: 'true' },
});
process.exitCode = status ?? 1;
