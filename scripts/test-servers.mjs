// Runs the tests of S3 against MinIO, or those of Kafka against librdkafka's mock cluster and kcat. What is missing is
// installed first, from conda-forge into a cache, or kcat from apt. The tests start and stop the servers, on loopback.
// Usage: node scripts/test-servers.mjs s3|kafka [VITEST OPTION…]
import { execFileSync, spawnSync } from 'node:child_process';
import { existsSync } from 'node:fs';
import { homedir } from 'node:os';
import { join } from 'node:path';
import { ROOT } from './workspace.mjs';

const CACHE = join(process.env.XDG_CACHE_HOME ?? join(homedir(), '.cache'), 'millrace');
const run = (command, ...args) => execFileSync(command, args, { stdio: 'inherit' });

function fromCondaForge(name, spec, proof) {
  const prefix = join(CACHE, name);
  if (!existsSync(join(prefix, proof)))
    run('micromamba', 'create', '-y', '-q', '-p', prefix, '-c', 'conda-forge', spec);
  return prefix;
}

/** Each installs what its tests need, and gives their environment. */
const SUITES = {
  s3: () => ({ MINIO: process.env.MINIO ?? join(fromCondaForge('minio', 'minio-server', 'bin/minio'), 'bin/minio') }),
  kafka() {
    if (spawnSync('kcat', ['-V']).error) {
      run('apt-get', 'update', '-q');
      run('apt-get', 'install', '-y', '-q', 'kcat');
    }
    const prefix = fromCondaForge('librdkafka', 'librdkafka=2.14.1', 'include/librdkafka/rdkafka_mock.h');
    const [mock, lib] = [join(prefix, 'mock-cluster'), join(prefix, 'lib')];
    const source = join(ROOT, 'packages/kafka/server-test/mock-cluster.c');
    run('cc', source, '-o', mock, `-I${join(prefix, 'include')}`, `-L${lib}`, `-Wl,-rpath,${lib}`, '-lrdkafka');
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
