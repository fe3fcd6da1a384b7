// Checks `millrace mapreduce` against Hadoop's own classes, which come with Spark. It needs a JDK, 17 or later.
import { spawnSync } from 'node:child_process';
import { join } from 'node:path';
import { sparkHome } from './programs.mjs';
import { ROOT } from './workspace.mjs';

const { status } = spawnSync(join(ROOT, 'node_modules/.bin/vitest'), ['run', 'apps/cli/test/hadoop/'], {
  cwd: ROOT,
  stdio: 'inherit',
  env: { ...process.env, HADOOP_JARS: join(sparkHome(), 'jars') },
});
process.exitCode = status ?? 1;
