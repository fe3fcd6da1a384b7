// Packs one tarball, installs it once, and runs jobs from it on each supported Node, from conda-forge. All of them share
// one cache of bytecode, and each runs twice: the first run makes its bytecode, and the second loads it.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { cpSync, mkdirSync, mkdtempSync, readdirSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fromCondaForge, NEWEST_NODE } from './programs.mjs';
import { install, packMillrace } from './tarballs.mjs';
import { ROOT } from './workspace.mjs';

const VERSIONS = ['20.19', '22', '24', NEWEST_NODE];
/** Versions that millrace cannot use, which a project may have for reasons of its own. */
const OTHER_PEERS = { '@aws-sdk/client-s3': '3.100.0', '@platformatic/kafka': '2.0.0' };
/** Enough text for the engine to start its workers. */
const COPIES = 1_000_000;
const COUNTS = { to: 2 * COPIES, be: 2 * COPIES, or: COPIES, not: COPIES };

/** npm judges a peer by its manifest alone. */
function standIn(project, [name, version]) {
  const folder = join(project, 'peers', name);
  mkdirSync(folder, { recursive: true });
  writeFileSync(join(folder, 'package.json'), JSON.stringify({ name, version }));
  return folder;
}

function countWords(project, node) {
  const args = ['node_modules/millrace/dist/cli/bin/millrace.js', 'run', 'wordcount.ts', 'book.txt', '-p', '2'];
  const env = { ...process.env, XDG_CACHE_HOME: join(project, 'cache') };
  const lines = execFileSync(node, args, { cwd: project, env, encoding: 'utf8' }).trim().split('\n');
  return Object.fromEntries(lines.map((line) => JSON.parse(line)).map(({ word, n }) => [word, n]));
}

const project = mkdtempSync(join(tmpdir(), 'nodes-'));
try {
  install(project, packMillrace(project), ...Object.entries(OTHER_PEERS).map((peer) => standIn(project, peer)));
  cpSync(join(ROOT, 'examples/wordcount.ts'), join(project, 'wordcount.ts'));
  writeFileSync(join(project, 'book.txt'), 'to be or not to be\n'.repeat(COPIES));
  const others = VERSIONS.map((version) => join(fromCondaForge(`node-${version}`, `nodejs=${version}`), 'bin/node'));
  for (const [earlier, node] of [...new Set([process.execPath, ...others])].entries()) {
    for (let run = 0; run < 2; run++) assert.deepEqual(countWords(project, node), COUNTS);
    const cached = readdirSync(join(project, 'cache/millrace/bytecode'));
    assert.equal(cached.length, 2 * (earlier + 1), 'Each Node must make its own bytecode of both scripts, once.');
    console.log(`Node ${execFileSync(node, ['--version'], { encoding: 'utf8' }).trim()}: passed`);
  }
} finally {
  rmSync(project, { recursive: true, force: true });
}
