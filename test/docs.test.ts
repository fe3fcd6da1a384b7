import { execFileSync } from 'node:child_process';
import { existsSync, mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { keyBytes } from '@millrace/codec';
import { expect, it, onTestFinished } from 'vitest';

const ROOT = join(import.meta.dirname, '..');
const read = (page) => readFileSync(join(ROOT, page), 'utf8');
const blocksOf = (page, language) =>
  Array.from(read(page).matchAll(new RegExp(`\`\`\`${language}\\n(.*?)\`\`\``, 'gs')), ([, body]) => body);

it('links only to files that exist', () => {
  const pages = [
    'README.md',
    'CONTRIBUTING.md',
    ...readdirSync(join(ROOT, 'docs'))
      .filter((name) => name.endsWith('.md'))
      .map((name) => `docs/${name}`),
  ];
  const broken = pages.flatMap((page) =>
    Array.from(
      read(page)
        .replace(/```.*?```/gs, '')
        .matchAll(/(?:\]\(|src=")(?!https?:)([^#)"]+)/g),
      ([, target]) => target,
    )
      .filter((target) => !existsSync(join(ROOT, dirname(page), target)))
      .map((target) => `${page}: ${target}`),
  );
  expect(broken).toEqual([]);
});

it('opens the README with the word count example as it is', () => {
  expect(read('examples/wordcount.ts')).toContain(blocksOf('README.md', 'ts')[0]);
});

it('shows real plans and key bytes in the life of a job', () => {
  const page = 'docs/life-of-a-job.md';
  const cwd = mkdtempSync(join(tmpdir(), 'docs-'));
  onTestFinished(() => rmSync(cwd, { recursive: true }));
  writeFileSync(join(cwd, 'hamlet.txt'), blocksOf(page, 'text')[0]);
  const command = [
    join(ROOT, 'apps/cli/bin/millrace.js'),
    'explain',
    join(ROOT, 'examples/wordcount.ts'),
    'hamlet.txt',
  ];
  const printed = execFileSync(process.execPath, [...command, '-p', '2', '--memory', '1GiB'], {
    cwd,
    encoding: 'utf8',
  });
  const plans = printed.split(/^== .* ==\n/m).slice(1);
  expect(blocksOf(page, 'plan').map((plan) => plan.trim())).toEqual(plans.map((plan) => plan.trim()));
  expect(read(page)).toContain(
    Array.from(keyBytes(['there?']), (byte) => byte.toString(16).padStart(2, '0')).join(' '),
  );
});
