import { execFileSync } from 'node:child_process';
import { existsSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { keyBytes } from '@millrace/codec';
import { describe, expect, it } from 'vitest';
import { scratchFolder } from './files.fixture.ts';

const ROOT = join(import.meta.dirname, '..');
const read = (page) => readFileSync(join(ROOT, page), 'utf8');
const blocksOf = (page, language) =>
  Array.from(read(page).matchAll(new RegExp(`\`\`\`${language}\\n(.*?)\`\`\``, 'gs')), ([, body]) => body);
const millrace = (cwd, args) =>
  execFileSync(process.execPath, [join(ROOT, 'apps/cli/bin/millrace.js'), ...args], { cwd, encoding: 'utf8' });

it('links only to files and headings that exist', () => {
  const pages = [
    'README.md',
    'CONTRIBUTING.md',
    'test/README.md',
    'apps/bench/README.md',
    ...readdirSync(join(ROOT, 'docs')).map((name) => `docs/${name}`),
    ...readdirSync(join(ROOT, 'packages')).map((name) => `packages/${name}/README.md`),
  ].filter((page) => page.endsWith('.md') && existsSync(join(ROOT, page)));
  const prose = (page) => read(page).replace(/```.*?```/gs, '');
  const anchorsOf = (page) =>
    Array.from(prose(page).matchAll(/^#+ (.*)/gm), ([, heading]) =>
      heading
        .toLowerCase()
        .replace(/[^\w -]/g, '')
        .replaceAll(' ', '-'),
    );
  const leadsSomewhere = (page, link) => {
    const [file, anchor] = link.split('#');
    const target = file ? join(dirname(page), file) : page;
    return existsSync(join(ROOT, target)) && (!anchor || anchorsOf(target).includes(anchor));
  };
  const broken = pages.flatMap((page) =>
    Array.from(prose(page).matchAll(/(?:\]\(|src="|^\[[\w-]+\]: )(?!https?:)([^)"\s]+)/gm), ([, link]) => link)
      .filter((link) => !leadsSomewhere(page, link))
      .map((link) => `${page}: ${link}`),
  );
  expect(broken).toEqual([]);
});

it('opens the README with an example as it is, and a command that runs it', () => {
  expect(read('examples/revenue.ts')).toContain(blocksOf('README.md', 'ts')[0]);
  const [, command] = /^npm start -- (.*?) +#/.exec(blocksOf('README.md', 'sh')[0]);
  expect(
    millrace(ROOT, [...command.split(' '), '--to', 'csv'])
      .trimEnd()
      .split('\n'),
  ).toEqual([
    'month,country,cents',
    '2024-01-01T00:00:00.000Z,DE,3213',
    '2024-01-01T00:00:00.000Z,NO,6250',
    '2024-02-01T00:00:00.000Z,DE,5712',
  ]);
});

describe('the life of a job', () => {
  const page = 'docs/life-of-a-job.md';
  const shown = blocksOf(page, 'plan').map((plan) => plan.trim());
  const plansIn = (printed) =>
    printed
      .split(/^== .* ==\n/m)
      .slice(1)
      .map((plan) => plan.trim());
  const reportOf = (cwd, args) => {
    millrace(cwd, [...args, '--quiet', '--report', 'report.json']);
    return JSON.parse(readFileSync(join(cwd, 'report.json'), 'utf8'));
  };

  it('shows the real plans, key bytes and output of the word count', () => {
    const cwd = scratchFolder();
    writeFileSync(join(cwd, 'hamlet.txt'), blocksOf(page, 'text')[0]);
    const job = [join(ROOT, 'examples/wordcount.ts'), 'hamlet.txt', '-p', '2', '--memory', '1GiB'];
    expect(shown.slice(0, 3)).toEqual(plansIn(millrace(cwd, ['explain', ...job])));
    expect(read(page)).toContain(
      Array.from(keyBytes(['there?']), (byte) => byte.toString(16).padStart(2, '0')).join(' '),
    );

    const { stages, timeline } = reportOf(cwd, ['run', ...job, '-o', 'counts.csv']);
    expect([stages[1].tasks, timeline.every(({ thread }) => thread === 0)]).toEqual([1, true]);
    expect(readFileSync(join(cwd, 'counts.csv'), 'utf8').split('\n')).toContain('there?,2');
  });

  it('shows the real stages of a join that does spill', () => {
    const cwd = scratchFolder();
    const save = (name, header, length, line) =>
      writeFileSync(join(cwd, name), `${[header, ...Array.from({ length }, (_, i) => line(i))].join('\n')}\n`);
    save('orders.csv', 'id,customer,cents', 200_000, (i) => `${i},${i % 100_000},${i % 1000}`);
    save('customers.csv', 'customer,name', 100_000, (i) => `${i},c${i}`);
    const command = blocksOf(page, 'sh')[0].trim().split(' ').slice(1);
    expect(shown[3]).toBe(plansIn(millrace(cwd, [...command, '--explain'])).at(-1));

    const { stages, outputs } = reportOf(cwd, command);
    expect(outputs[0].rows).toBe(200_000);
    expect(stages[2].spilledBytes).toBeGreaterThan(stages[2].bytesOut);
  });
});
