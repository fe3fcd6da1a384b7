import { spawnSync } from 'node:child_process';
import { existsSync, readdirSync, rmSync, writeFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { join, resolve } from 'node:path';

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

/** The Spark in SPARK_HOME, or else one that micromamba installs into the user's cache. Its jars include Hadoop's. */
export function sparkHome() {
  return process.env.SPARK_HOME ? resolve(process.env.SPARK_HOME) : installSpark();
}
