import { spawnSync } from 'node:child_process';
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';

function check(name, source, dependencies = ['@millrace/core']) {
  const root = mkdtempSync(join(tmpdir(), 'imports-'));
  onTestFinished(() => rmSync(root, { recursive: true }));
  const folder = join(root, 'packages', name);
  mkdirSync(join(root, 'apps'));
  mkdirSync(join(folder, 'src'), { recursive: true });
  const manifest = { dependencies: Object.fromEntries(dependencies.map((each) => [each, '*'])) };
  writeFileSync(join(folder, 'package.json'), JSON.stringify(manifest));
  writeFileSync(join(folder, 'src/index.ts'), source);
  return spawnSync(process.execPath, [join(import.meta.dirname, 'check-imports.mjs'), root], { encoding: 'utf8' });
}

test('passes imports that point the right way', () => {
  const { status, stdout } = check(
    'api',
    "import { a } from '@millrace/core';\nimport 'node:fs';\nexport * from './b.ts';",
  );
  expect([status, stdout]).toEqual([0, '3 imports checked, 0 wrong\n']);
});

test.each([
  ['api', "import { a } from '@millrace/runtime';", 'api may not import @millrace/runtime'],
  ['api', "import type {\n  A,\n} from '@millrace/optimizer';", 'api may not import @millrace/optimizer'],
  ['api', "export * from 'millrace';", 'api may not import millrace'],
  ['runtime', "const { shuffles } = await import('@millrace/shuffle');", 'runtime may not import @millrace/shuffle'],
  ['drivers', "import { a } from '../../sorter/src/index.ts';", 'is outside the package'],
  ['api', "import { parse } from 'acorn';", 'acorn is not in package.json'],
  ['novel', "import 'node:fs';", 'has no layer'],
  ['api', '', 'nothing was checked'],
])('fails in %s on %j', (name, source, message) => {
  const { status, stderr } = check(name, source);
  expect(stderr).toContain(message);
  expect(status).toBe(1);
});

test('fails on a dependency that points the wrong way, even if nothing imports it yet', () => {
  const { status, stderr } = check('jobgraph', "import 'node:fs';", ['@millrace/drivers']);
  expect(stderr).toContain('jobgraph may not depend on @millrace/drivers');
  expect(status).toBe(1);
});
