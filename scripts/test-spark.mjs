// Runs the tests that need a real Spark, all on loopback. It takes the Spark in SPARK_HOME, or else installs one with
// micromamba into the user's cache. Either way it needs a JDK, 17 or later. Arguments go to vitest.
import { spawnSync } from 'node:child_process';
import { existsSync, mkdirSync, mkdtempSync, readdirSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { homedir, tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { ROOT } from './workspace.mjs';

const VERSION = '4.1.2';

function installSpark() {
  const prefix = join(process.env.XDG_CACHE_HOME || join(homedir(), '.cache'), 'millrace', `spark-${VERSION}`);
  const whole = join(prefix, 'installed');
  if (!existsSync(whole)) {
    rmSync(prefix, { recursive: true, force: true });
    const args = ['create', '-y', '-q', '-p', prefix, '-c', 'conda-forge', '--no-deps', `pyspark=${VERSION}`];
    const { status, error } = spawnSync('micromamba', args, { stdio: 'inherit' });
    if (status !== 0)
      throw new Error('Could not install Spark. Install micromamba, or set SPARK_HOME.', { cause: error });
    writeFileSync(whole, '');
  }
  const jars = readdirSync(prefix, { recursive: true }).find((path) => path.endsWith('pyspark/jars'));
  return join(prefix, jars, '..');
}

const installed = process.env.SPARK_HOME ? resolve(process.env.SPARK_HOME) : installSpark();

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
