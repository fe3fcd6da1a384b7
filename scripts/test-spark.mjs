// Runs the tests that need a real Spark, all on loopback. It takes the Spark in SPARK_HOME, or else installs one with
// micromamba into the user's cache. Either way it needs a JDK, 17 or later. Arguments go to vitest.
import { spawnSync } from 'node:child_process';
import { mkdirSync, mkdtempSync, rmSync, symlinkSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { sparkHome } from './programs.mjs';
import { ROOT } from './workspace.mjs';

const installed = sparkHome();

// A local cluster writes into its home, so the tests get one of their own, with none of the user's settings.
const home = mkdtempSync(join(tmpdir(), 'millrace-spark-home-'));
for (const name of ['bin', 'jars']) symlinkSync(join(installed, name), join(home, name));
mkdirSync(join(home, 'conf'));

const { status } = spawnSync(
  join(ROOT, 'node_modules/.bin/vitest'),
  ['run', '--maxWorkers=1', 'packages/spark/test/real-spark.test.ts', ...process.argv.slice(2)],
  {
    cwd: ROOT,
    stdio: 'inherit',
    env: {
      ...process.env,
      MILLRACE_TEST_SPARK: '1',
      SPARK_HOME: home,
      SPARK_CONF_DIR: join(home, 'conf'),
      SPARK_LOCAL_IP: '127.0.0.1',
      SPARK_SCALA_VERSION: '2.13',
      // Small jobs spend most of their time in the JVM's optimizing compiler.
      JAVA_TOOL_OPTIONS: '-XX:TieredStopAtLevel=1 -XX:+UseSerialGC',
    },
  },
);
rmSync(home, { recursive: true, force: true, maxRetries: 5 });
process.exitCode = status ?? 1;
