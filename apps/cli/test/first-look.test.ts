import { readFileSync, writeFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { drawHistogram } from '../src/look/histogram.ts';
import { shellWith, sortedLines } from './shell.fixture.ts';

const lines = (records) => records.map((record) => `${JSON.stringify(record)}\n`).join('');
const files = {
  'e.jsonl': lines([
    { id: 1, actor: { login: 'b', 'e.mail': 'x' }, qty: 2, price: 3, tags: [{ t: 'p' }, { t: 'q' }] },
    { id: 2, actor: { login: 'a' }, qty: 1, price: 1, tags: [] },
    { id: 3, actor: { login: 'b' }, qty: 1, price: 5, tags: [{ t: 'p' }] },
    { id: 4, actor: null, qty: 1, price: null, tags: [] },
  ]),
  'marked.jsonl': '{"k":1}\n{"k":"-"}\n',
  'long.jsonl': '{"v":2.000000000000000001}\n',
  'dots.csv': 'a.b,a\n1,2\n',
  'who.csv': 'name,team\na,red\n',
  'n.txt': Array.from({ length: 30 }, (_, i) => `${i}\n`).join(''),
};
const PARQUET = 'millrace convert e.jsonl -o e.parquet &&';

test.each([
  ['millrace head n.txt | wc -l', '10\n'],
  [
    'millrace head e.jsonl --limit 2 --select id,actor.login,actor.e.mail --to csv',
    'id,actor.login,actor.e.mail\n1,b,x\n2,a,\n',
  ],
  ['millrace summarize marked.jsonl --select type,min,max --to csv', 'type,min,max\nmixed,1,-\n'],
  ['millrace schema long.jsonl --select column,type --to csv', 'column,type\nv,number\n'],
  ["millrace head dots.csv --types 'a.b=decimal(4,2),a=int32' --to jsonl", '{"a.b":1.00,"a":2}\n'],
  ['millrace head dots.csv --select a.b', 'a.b\n1\n'],
  ["millrace count e.jsonl --where 'qty < 2'; millrace count who.csv --to jsonl", '3\n{"count":1}\n'],
  ['millrace freq e.jsonl --by actor.login --to csv', 'actor.login,count,percent\nb,2,50\na,1,25\n,1,25\n'],
  ['millrace sort e.jsonl --by actor.login,id:desc --select id --to csv', 'id\n2\n3\n1\n4\n'],
  ['millrace distinct e.jsonl --by actor.login --select id --to csv', 'id\n1\n2\n4\n'],
  ['millrace join e.jsonl who.csv --on actor.login=name --select id,team --to csv', 'id,team\n2,red\n'],
  ["millrace group e.jsonl --agg 't=sum(qty * price)' --agg 'max(actor.login)'", '{"t":12,"max_actor.login":"b"}\n'],
  ['millrace convert e.jsonl --explode tags --flatten --select id,tags.t --to csv', 'id,tags.t\n1,p\n1,q\n3,p\n'],
  [
    `${PARQUET} millrace head e.parquet --explode tags --flatten --limit 1 --to csv`,
    'id,actor.login,actor.e.mail,qty,price,tags.t\n1,b,x,2,3,p\n',
  ],
  ['millrace convert who.csv --to table', 'name  team\n────  ────\na     red\n'],
  [
    'millrace schema e.jsonl --to csv',
    'column,type,nullable\nid,number,false\nactor.login,string,true\nactor.e.mail,string,true\nqty,number,false\n' +
      'price,number,true\ntags,{ t: string }[],false\n',
  ],
  [
    `${PARQUET} millrace schema e.parquet --select column,type --limit 2 --to csv`,
    'column,type\nid,int64\nactor.login,string\n',
  ],
  [
    'millrace schema --ts < e.jsonl',
    `export type Row = {
  id: number;
  actor: {
    login: string;
    "e.mail"?: string;
  } | null;
  qty: number;
  price: number | null;
  tags: {
    t: string;
  }[];
};
`,
  ],
])('%s', async (line, stdout) => {
  expect(await shellWith(files).run(line)).toMatchObject({ status: 0, stdout, stderr: '' });
});

test.each([
  ['head e.jsonl --select actor.logn', /'actor' has no field 'logn'.*login/],
  ["group e.jsonl --agg 'sum(qty * prize)'", /'prize'.*price/],
  ['head e.jsonl --to table -o out.txt', /only prints/],
])('millrace %s is refused', async (line, message) => {
  expect(await shellWith(files).run(`millrace ${line}`)).toMatchObject({
    status: 2,
    stderr: expect.stringMatching(message),
  });
});

test('schema and summarize cover a field that shows late, also from a pipe', async () => {
  const shell = shellWith({ 'late.jsonl': `${'{"a":{"n":1}}\n'.repeat(200_000)}{"a":{"n":3,"z":true},"b":[1]}\n` });
  expect((await shell.run('millrace schema late.jsonl --ts')).stdout).toMatch(/z\?: boolean.*b\?: number\[\]/s);
  const { stdout } = await shell.run('cat late.jsonl | millrace summarize --select column,nulls,distinct --to csv');
  expect(sortedLines(stdout)).toEqual(['a.n,0,2', 'a.z,200000,1', 'b,200000,1', 'column,nulls,distinct']);
});

test('head reads only the start of a file, and count only the footer of a Parquet file', async () => {
  const shell = shellWith({ 'big.csv': `id,text\n${'1,abcdefghijklmnopqrstuvwxyz\n'.repeat(1_000_000)}"broken` });
  expect(await shell.run('millrace head big.csv --limit 1')).toMatchObject({
    status: 0,
    stdout: 'id,text\n1,abcdefghijklmnopqrstuvwxyz\n',
  });

  const { stdout: folder } = await shell.run('seq 50000 | millrace convert --no-header -o n.parquet; pwd');
  const path = `${folder.trim()}/n.parquet`;
  writeFileSync(path, readFileSync(path).fill(0xff, 4, 2000));
  expect(await shell.run('millrace count n.parquet')).toMatchObject({ status: 0, stdout: '50000\n' });
  expect((await shell.run('millrace head n.parquet')).status).toBe(1);
});

test('summarize draws a histogram for each column on a terminal', async () => {
  const shell = shellWith({ 'h.csv': 'n,k\n0,a\n0,a\n9,a\n10,b\n', 'tty.cjs': 'process.stdout.isTTY = true;' });
  const { stdout } = await shell.run('node -r ./tty.cjs $(which millrace) summarize h.csv');
  expect(stdout).toMatch(/histogram.*\nn +number +█ {8}█ .*\nk +string +█▃ /s);
  expect(drawHistogram([new Date(0), new Date(5), new Date(5)], 0, 10)).toBe('▄    █    ');
});
