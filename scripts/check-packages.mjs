// Installs millrace outside the checkout, in each way that a user can, and uses what was installed.
// Usage: node scripts/check-packages.mjs [tarball] [git] [PACKAGE…]      With no names, all of them.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import './setup.mjs';
import { importsOf, manifestOf, packageOf, ROOT } from './workspace.mjs';

const ALONE = ['api', 'optimizer', 'jobgraph', 'runtime-memory', 'sorter', 'shuffle', 'drivers'];

const LINES = 'Who‘s there?\nI think I hear them. Stand, ho! Who‘s there?\n';
const COUNTS = { I: 2, 'Who‘s': 2, 'there?': 2, hear: 1, 'ho!': 1, 'Stand,': 1, 'them.': 1, think: 1 };
/** Enough text for the engine to start its workers. */
const COPIES = 400_000;

const WORD_COUNT = `
import { readText } from 'millrace';
export default (files: string[]) =>
  readText(files)
    .flatMap((line) => line.split(' '))
    .map((word) => ({ word, n: 1 }))
    .groupBy('word')
    .reduce((a, b) => ({ word: a.word, n: a.n + b.n }));
`;
const ON_WORKERS = `
import { isMainThread } from 'node:worker_threads';
import { readText } from 'millrace';
export default (files) => readText(files).map(() => ({ isMainThread })).distinct();
`;
const TYPED = `
import { readCsv, sum } from 'millrace';
const orders = readCsv('orders.csv', { columns: { city: 'string', price: 'number' } });
export const rows: { city: string; total: number | null }[] = await orders.groupBy('city').aggregate({ total: sum('price') }).collect();
// @ts-expect-error: a misspelt field
orders.groupBy('ctiy');
`;

// `npm run` leaves settings in the environment that would tie a nested npm to this checkout.
const env = Object.fromEntries(
  Object.entries(process.env).filter(([name]) => !/^npm_(config_(local_prefix|loglevel)|package_)/.test(name)),
);
const run = (cwd, command, ...args) => execFileSync(command, args, { cwd, env, encoding: 'utf8', stdio: 'pipe' });
const tool = (name) => join(ROOT, 'node_modules/.bin', name);

function install(project, ...specifiers) {
  writeFileSync(join(project, 'package.json'), '{ "private": true, "type": "module" }');
  run(project, 'npm', 'install', '--no-audit', '--no-fund', '--prefer-offline', ...specifiers);
}

function tarballsIn(folder) {
  return readdirSync(folder).flatMap((name) => (name.endsWith('.tgz') ? [join(folder, name)] : []));
}

function useMillrace(project) {
  const files = {
    'book.txt': LINES.repeat(COPIES),
    'wordcount.ts': WORD_COUNT,
    'where.mjs': ON_WORKERS,
    'typed.ts': TYPED,
  };
  for (const [name, text] of Object.entries(files)) writeFileSync(join(project, name), text);
  const millrace = (...args) => run(project, join(project, 'node_modules/.bin/millrace'), ...args);
  const rowsOf = (job) =>
    millrace('run', job, 'book.txt', '-p', '2')
      .trim()
      .split('\n')
      .map((line) => JSON.parse(line));

  assert.deepEqual(Object.fromEntries(rowsOf('wordcount.ts').map(({ word, n }) => [word, n / COPIES])), COUNTS);
  assert(
    rowsOf('where.mjs').some((row) => !row.isMainThread),
    'No function ran on a worker.',
  );
  assert.equal(millrace('distinct', 'book.txt', '--where', 'line.length > 0'), LINES);
  assert.equal(
    run(
      project,
      'node',
      '--input-type=commonjs',
      '-e',
      "require('millrace').range(3).count().then((n) => console.log(String(n)))",
    ),
    '3\n',
  );

  const types = ['--typeRoots', join(ROOT, 'node_modules/@types'), '--types', 'node'];
  run(
    project,
    tool('tsc'),
    '--noEmit',
    '--strict',
    '--module',
    'nodenext',
    '--lib',
    'es2023',
    ...types,
    'typed.ts',
    'wordcount.ts',
  );
}

/** Libraries are loaded only when needed, so running a job does not show that all of them are there. */
function checkDeclared(folder) {
  const manifest = manifestOf(folder);
  const dependencies = { ...manifest.dependencies, ...manifest.peerDependencies };
  const files = readdirSync(join(folder, 'dist'), { recursive: true }).filter((file) => /\.c?[jt]s$/.test(file));
  for (const file of files) {
    for (const name of importsOf(join(folder, 'dist', file)).map(packageOf)) {
      assert(name === undefined || name in dependencies, `dist/${file} imports ${name}, which is not a dependency.`);
    }
  }
}

function checkTarball(project) {
  run(ROOT, 'npm', 'pack', '--pack-destination', project);
  const [tarball] = tarballsIn(project);
  run(project, tool('publint'), 'run', tarball, '--strict');
  install(project, tarball);
  checkDeclared(join(project, 'node_modules/millrace'));
  useMillrace(project);
}

/** What is installed is the last commit, without any change that is not in it. */
function checkGit(project) {
  install(project, `git+${pathToFileURL(ROOT)}#${run(ROOT, 'git', 'rev-parse', 'HEAD').trim()}`);
  useMillrace(project);
}

function checkAlone(project, name) {
  const pnpm = ['--yes', manifestOf(ROOT).packageManager];
  run(ROOT, 'npx', ...pnpm, '--filter-prod', `@millrace/${name}...`, 'pack', '--pack-destination', project);
  install(project, ...tarballsIn(project));
  const readme = readFileSync(join(project, 'node_modules/@millrace', name, 'README.md'), 'utf8');
  const [, example] = /^```js\n(.*?)^```/ms.exec(readme) ?? assert.fail('Its README has no js code block.');
  writeFileSync(join(project, 'example.mjs'), example);
  assert.notEqual(run(project, 'node', 'example.mjs').trim(), '', "Its README's example printed nothing.");
}

for (const name of process.argv.length > 2 ? process.argv.slice(2) : ['tarball', 'git', ...ALONE]) {
  const project = mkdtempSync(join(tmpdir(), `install-${name}-`));
  try {
    (({ tarball: checkTarball, git: checkGit })[name] ?? checkAlone)(project, name);
    console.log(`${name}: installs and runs`);
  } catch (error) {
    console.error(`${name}: ${error.message}\n${error.stdout ?? ''}`);
    process.exitCode = 1;
  } finally {
    rmSync(project, { recursive: true, force: true });
  }
}
