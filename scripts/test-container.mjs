// Builds the Dockerfile with buildah, on a stand-in base, and uses the image. It needs root, on Linux.
// The checkout's own build takes the place of the first stage, unless --from-source is given.
import assert from 'node:assert/strict';
import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { fromApt, isOnPath } from './programs.mjs';
import { makeStandInBase } from './stand-in-base.mjs';
import { ROOT } from './workspace.mjs';

const MiB = 2 ** 20;
/** In both versions of cgroups: half a core, and 512 MiB. */
const LIMITS = {
  'cpu.max': '50000 100000',
  'memory.max': 512 * MiB,
  'memory.high': 'max',
  'cpu/cpu.cfs_quota_us': 50_000,
  'cpu/cpu.cfs_period_us': 100_000,
  'memory/memory.limit_in_bytes': 512 * MiB,
  'memory/memory.soft_limit_in_bytes': 512 * MiB,
};
const JOB = `
import { readText } from 'millrace';
export default (files: string[]) => readText(files).map((word) => ({ word, user: process.getuid() })).sortBy('word');`;

const temp = mkdtempSync(join(tmpdir(), 'millrace-container-'));
process.on('exit', () => rmSync(temp, { recursive: true, force: true }));

const run = (command, ...args) => execFileSync(command, args, { cwd: ROOT, encoding: 'utf8', stdio: 'pipe' }).trim();
const STORAGE = ['--storage-driver', 'vfs', '--root', join(temp, 'storage'), '--runroot', join(temp, 'state')];
const buildah = (...args) => run('buildah', ...STORAGE, ...args);

function buildImage() {
  const base = buildah('from', 'scratch');
  const env = makeStandInBase(buildah('mount', base));
  buildah('config', ...Object.entries(env).map((setting) => `--env=${setting.join('=')}`), base);
  buildah('commit', '--rm', '--quiet', base, 'localhost/base');

  const flags = ['--isolation', 'chroot', '--pull-never', '--build-arg', 'BASE=localhost/base'];
  if (!process.argv.includes('--from-source')) {
    mkdirSync(join(temp, 'pack'));
    run('npm', 'pack', '--ignore-scripts', '--pack-destination', join(temp, 'pack'));
    flags.push('--build-context', `pack=${join(temp, 'pack')}`);
  }
  buildah('build', ...flags, '--tag', 'localhost/millrace', '.');
  return JSON.parse(buildah('inspect', '--type', 'image', 'localhost/millrace')).OCIv1.config;
}

if (!isOnPath('buildah')) fromApt('buildah');
const image = buildImage();
const container = buildah('from', '--pull-never', 'localhost/millrace');
const root = buildah('mount', container);
const namesIn = (folder) => readdirSync(join(root, folder)).sort();

function put(path, contents) {
  mkdirSync(dirname(join(root, path)), { recursive: true });
  writeFileSync(join(root, path), `${contents}\n`);
}

/** buildah's chroot has no process 1 of its own, so this starts the image in new namespaces, as a runtime does. */
function start(...args) {
  const [user, group] = image.User.split(':');
  const namespaces = ['--pid', '--cgroup', '--mount-proc', '--fork', '--kill-child'];
  const place = ['--root', root, '--wd', image.WorkingDir, '--setuid', user, '--setgid', group];
  return spawn('unshare', [...namespaces, ...place, 'env', '-i', ...image.Env, ...image.Entrypoint, ...args], {
    stdio: ['ignore', 'inherit', 'pipe'],
  });
}

async function runsAJobAsAUser() {
  assert.deepEqual(Object.keys(image.Volumes), ['/spill']);
  put('data/job.ts', JOB);
  put('data/words.txt', 'tea\ncake');
  const command = [...image.Entrypoint, 'run', 'job.ts', 'words.txt', '--to', 'csv'];
  assert.equal(buildah('run', '--isolation', 'chroot', container, '--', ...command), 'word,user\ncake,1000\ntea,1000');
}

async function fitsItsCgroup() {
  for (const [name, limit] of Object.entries(LIMITS)) put(`sys/fs/cgroup/${name}`, limit);
  mkdirSync(join(root, 'proc'), { recursive: true });
  const child = start('sort', 'words.txt', '-o', 'sorted.txt', '--report', 'report.json');
  child.stderr.pipe(process.stderr);
  assert.deepEqual(await once(child, 'exit'), [0, null]);
  const { parallelism, memory } = JSON.parse(readFileSync(join(root, 'data/report.json'), 'utf8'));
  assert.deepEqual([parallelism, memory.budget], [1, 128 * MiB]);
}

async function cleansUpAsProcessOne() {
  put('data/lines.txt', 'some line\n'.repeat(20_000));
  put('data/wait.sh', 'echo "parent $PPID" >&2; exec sleep 600');
  const before = namesIn('data');
  const flags = '-input lines.txt -output out -files wait.sh -reducer wait.sh --shuffle sort';
  const child = start('mapreduce', ...flags.split(' '));
  assert.equal(String(await once(child.stderr, 'data')), 'parent 1\n');
  assert(namesIn('spill').some((name) => name.startsWith('millrace-')) && namesIn('data').length > before.length);
  process.kill(Number(readFileSync(`/proc/${child.pid}/task/${child.pid}/children`, 'utf8')), 'SIGTERM');
  assert.deepEqual(await once(child, 'exit'), [130, null]);
  assert.deepEqual([namesIn('spill'), namesIn('data')], [[], before]);
}

for (const check of [runsAJobAsAUser, fitsItsCgroup, cleansUpAsProcessOne]) {
  await check();
  console.log(`ok ${check.name}`);
}
