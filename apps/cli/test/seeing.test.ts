import { expect, test } from 'vitest';
import { shellWith } from './shell.fixture.ts';

const FILES = {
  'rows.csv': 'key,n\na,1\nb,2\n',
  'bad.csv': 'key,n\na,1\nb,2,3\n',
  'join.mjs': `
    import { readCsv } from 'millrace';
    export default ([file]) => {
      let rows = readCsv(file).name('<a & b>');
      for (let i = 0; i < 40; i++) rows = rows.map((r) => ({ key: r.key, n: r.n + 1 }));
      return rows.join(readCsv(file), { on: 'key' }).groupBy('key').count();
    };`,
};

test('explain draws exchanges and chains, and shortens a long one', async () => {
  const { stdout } = await shellWith(FILES).run('millrace explain join.mjs rows.csv --format svg --shuffle sort');
  expect(stdout).toMatch(/^<svg xmlns=.*<\/svg>\n$/s);
  for (const text of ['hash exchange', 'sort shuffle', 'fused chain', '&lt;a &amp; b&gt;']) {
    expect(stdout).toContain(text);
  }
  const drawn = stdout.match(/>map<\/text>/g).length;
  expect(drawn).toBeLessThan(12);
  expect(stdout).toContain(`… ${40 - drawn} more`);
});

test('a job that fails leaves its report and no output', async () => {
  const shell = shellWith(FILES);
  expect((await shell.run('millrace run join.mjs bad.csv -o out.csv --report report.json')).status).toBe(1);
  expect(JSON.parse(shell.read('report.json')).failure).toMatchObject({ code: 'BAD_ROW' });
  expect(shell.made()).toEqual(['report.json']);
});

test("a file command's page names no place inside the program", async () => {
  const shell = shellWith(FILES);
  await shell.run("millrace sort rows.csv --by n --where 'n > 0' -o out.csv --report report.html");
  expect(shell.read('report.html')).toContain('2 rows to out.csv');
  expect(shell.read('report.html')).not.toMatch(/\.c?js:\d/);
});
