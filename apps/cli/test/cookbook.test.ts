import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { shellWith } from './shell.fixture.ts';

const page = (name) => readFileSync(new URL(`../../../docs/${name}`, import.meta.url), 'utf8');
const cookbook = page('cookbook.md');
const files = Object.fromEntries(
  [...cookbook.matchAll(/^`(\S+)`\n```\w+\n(.*?)```/gms)].map(([, name, text]) => [name, text]),
);
const tasks = [...cookbook.matchAll(/^## (.*?)\n.*?```console\n\$ (.*?[^\\])\n(.*?)```/gms)].map((match) =>
  match.slice(1),
);

const built = (name) => `export * from '${new URL(`../../../packages/${name}/dist/index.js`, import.meta.url)}';`;
/** The package, as a program in the folder would find it. */
const INSTALLED = {
  'node_modules/millrace/package.json': JSON.stringify({
    exports: { '.': './index.mjs', './testkit': './testkit.mjs' },
  }),
  'node_modules/millrace/index.mjs': built('engine'),
  'node_modules/millrace/testkit.mjs': built('testkit'),
};

test('each section of the cookbook has an example that is run', () => {
  expect(tasks.map(([title]) => title)).toEqual(cookbook.match(/(?<=^## ).*/gm));
});

test.each(tasks)('%s', async (_title, line, stdout) => {
  expect(await shellWith({ ...files, ...INSTALLED }).run(line)).toMatchObject({ status: 0, stdout });
});

test("each command's help has an example, and the reference has each of its flags", async () => {
  const shell = shellWith();
  const commands = [...(await shell.run('millrace --help')).stdout.matchAll(/^ {2}(\w+) \[options\]/gm)];
  expect(commands).toHaveLength(15);
  const documented = [...page('cli.md').match(/--[a-z-]+/g), '--help'];
  for (const [, name] of commands) {
    const { stdout } = await shell.run(`millrace ${name} --help`);
    expect(stdout).toMatch(new RegExp(`Examples?:\n  millrace ${name} `));
    expect(documented).toEqual(expect.arrayContaining(stdout.match(/(?<=^ {2}(-\w, )?)--[a-z-]+/gm)));
  }
});
