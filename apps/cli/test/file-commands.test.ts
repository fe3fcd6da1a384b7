import { gzipSync } from 'node:zlib';
import { expect, test } from 'vitest';
import { shellWith, sortedLines } from './shell.fixture.ts';

const files = {
  'a.csv': 'id,Unit Price,city\n2,1.50,Oslo\n10,,Bergen\n7,3.00,Oslo\n',
  'b.csv': 'id,Unit Price,city\n2,1.5,Oslo\n7,3.10,Oslo\n007,4,Bodø\n',
  'semi.csv': 'n;price\n2;1,50\n1;19,99\n',
  'bare.csv': 'b,10\na,9\n',
  'lines.txt': 'pear\nfig\npear\n',
  'a.jsonl': '{"id":1,"tags":["x"]}\n{"id":3,"tags":[],"late":true}\n',
  'parts/1.csv.gz': gzipSync('n\n2\n'),
  'parts/2.csv': 'n\n1\n',
  'latin.csv': Buffer.from('city\nBodø\n', 'latin1'),
  'quotes.csv': 'size,part\n"5 inch,nail\n',
  'sheet.csv': 'PK\x03\x04rest',
  'ids.jsonl': '{"id":"7","ok":true}\n',
  'padded.csv': 'k,n,s\n b ,1.50,""\na,2.0,\nc,3.10,NA\n',
  'upper.csv': 'N;PRICE\n2;1,50\n1;20,00\n',
  'was.csv': 'id,price,qty\n1,1.50,2\n',
  'now.csv': 'id,price,qty\n1,2.50,10\n',
  'gaps.csv': 'k,n\na,1\na,n/a\na,20\n',
  'code.csv': '"""]);process.exit(9);//",__proto__,row\n1,2,3\n',
};

test.each([
  ['sort a.csv', 'id,Unit Price,city\n2,1.50,Oslo\n7,3.00,Oslo\n10,,Bergen\n'],
  ['sort a.csv --by city:desc,unit_price:desc --select id', 'id\n7\n2\n10\n'],
  ['sort semi.csv --by n', 'n;price\n1;19,99\n2;1,50\n'],
  ['sort bare.csv --no-header --by c2', 'a,9\nb,10\n'],
  ['sort bare.csv --header k,n --by n --to tsv', 'k\tn\na\t9\nb\t10\n'],
  ['convert bare.csv --no-header --columns c2=number', '10\n9\n'],
  ["group semi.csv --agg 'most=max(price)' --agg 'count()'", 'most;count\n19,99;2\n'],
  ["group semi.csv --agg 'most=max(price)' --agg 'count()' --to csv", 'most,count\n19.99,2\n'],
  ["convert a.csv --derive 'twice=unit_price * 2' --limit 1", 'id,Unit Price,city,twice\n2,1.50,Oslo,3\n'],
  ['distinct a.csv', files['a.csv']],
  ['convert a.jsonl --to csv', 'id,tags,late\n1,"[""x""]",\n3,[],true\n'],
  [
    'convert a.csv -o a.parquet && millrace sort a.parquet --by id:desc --where "id > 2" --to csv',
    'id,Unit Price,city\n10,,Bergen\n7,3,Oslo\n',
  ],
  ['convert a.csv --to parquet | millrace convert --to arrow | millrace sort --select id --to csv', 'id\n2\n7\n10\n'],
  ['sort <(cat a.csv) --select id', 'id\n2\n7\n10\n'],
  ['summarize a.csv --to parquet --select max | millrace convert --to csv', 'max\n10\n3\nOslo\n'],
  ['convert quotes.csv --no-quote --to jsonl', '{"size":"\\"5 inch","part":"nail"}\n'],
  ['convert a.csv --decimals unit_price=1 --limit 1', 'id,Unit Price,city\n2,1.5,Oslo\n'],
  ['distinct a.csv --select city', 'city\nOslo\nBergen\n'],
  ['diff semi.csv semi.csv --on n', 'change;n;before.price;after.price\n'],
  ['join ids.jsonl a.csv --on id --select id,city', '{"id":"7","city":"Oslo"}\n'],
  ['sort padded.csv --by k --nulls NA -p 3', 'k,n,s\na,2.0,\n b ,1.50,""\nc,3.10,NA\n'],
  ['diff semi.csv upper.csv --on n', 'change;n;before.price;after.price\nchanged;1;19,99;20\n'],
  [
    `diff was.csv now.csv --on id --where "row['after.qty'] > row['before.qty']"`,
    'change,id,before.price,after.price,before.qty,after.qty\nchanged,1,1.50,2.50,2,10\n',
  ],
  ['sort lines.txt', 'fig\npear\npear\n'],
  ['sort parts', 'n\n1\n2\n'],
  ['sort --by id:desc --select id < a.jsonl', '{"id":3}\n{"id":1}\n'],
  ["distinct lines.txt --where 'line.length > 3'", 'pear\n'],
  ['distinct a.csv --by city --select id', 'id\n2\n10\n'],
  ["convert lines.txt --derive 'n=line.length' --limit 1", 'line\tn\npear\t4\n'],
  ['convert a.csv --limit 1 --no-keep-text --no-out-header', '2,1.5,Oslo\n'],
  ['convert a.csv --limit 1 --types string --to jsonl', '{"id":"2","Unit Price":"1.50","city":"Oslo"}\n'],
  ['convert latin.csv --encoding windows-1252', 'city\nBodø\n'],
  ["convert a.jsonl --derive 'tag=tags[0].toUpperCase()' --where 'tags.length' --select tag", '{"tag":"X"}\n'],
  [`convert code.csv --derive 'n=row["\\"]);process.exit(9);//"] + __proto__ + row' --select n`, 'n\n6\n'],
  [
    "group a.csv --agg 'count()' --agg 'p=quantile(id, 0.5)' --agg 'sum(Unit Price)'",
    'count,p,sum_Unit Price\n3,7,4.5\n',
  ],
  ["group gaps.csv --by k --agg 'n=sum(n)' --nulls n/a", 'k,n\na,21\n'],
  [
    'summarize a.jsonl --select column,type,nulls,mean --to csv',
    'column,type,nulls,mean\nid,number,0,2\ntags,array,0,\nlate,boolean,1,\n',
  ],
])('millrace %s', async (line, stdout) => {
  expect(await shellWith(files).run(`millrace ${line}`)).toMatchObject({ status: 0, stdout });
});

test.each([
  [
    'join a.csv b.csv --on id --select id,unit_price,unit_price_right',
    ['2,1.50,1.5', '7,3.00,3.10', 'id,Unit Price,Unit Price_right'],
  ],
  [
    "join a.csv - --on id=n --where 'price > 1' --select city,price --to jsonl < semi.csv",
    ['{"city":"Oslo","price":1.5}'],
  ],
  [
    'diff a.csv b.csv --on id',
    [
      'added,007,,4,,Bodø',
      'change,id,before.Unit Price,after.Unit Price,before.city,after.city',
      'changed,7,3.00,3.10,Oslo,Oslo',
      'removed,10,,,Bergen,',
    ],
  ],
  [
    `diff a.csv b.csv --on id --to jsonl --where "change == 'removed'"`,
    ['{"change":"removed","before":{"id":"10","Unit Price":null,"city":"Bergen"},"after":null}'],
  ],
])('millrace %s, in any order', async (line, rows) => {
  const { stdout, stderr } = await shellWith(files).run(`millrace ${line}`);
  expect(sortedLines(stdout), stderr).toEqual(rows);
});

test.each([
  ['sort a.csv --by ctiy', 2, /--by names the column 'ctiy'.*Did you mean 'city'/],
  [`convert --where "ctiy == 'Oslo'" < a.csv`, 2, /--where names the column 'ctiy'.*Did you mean 'city'/],
  [`convert a.csv --where "city = 'Oslo'"`, 2, /write ==/],
  ["group a.csv --agg 'n=summ(id)'", 2, /Did you mean 'sum'/],
  ['join a.csv semi.csv --on id', 2, /--on, in semi\.csv, names the column 'id'/],
  ['convert a.csv --delimeter ,', 2, /Did you mean --delimiter/],
  ["group gaps.csv --agg 'sum(n)'", 1, /gaps\.csv, line 3, column 'n': 'n\/a'.*--nulls n\/a/],
  ['convert quotes.csv', 1, /--no-quote/],
  ['convert a.csv --max-columns 2', 1, /Raise --max-columns/],
  ['convert sheet.csv', 1, /a spreadsheet.*save it as CSV/],
  ['sort lines.txt --by city', 2, /--from csv/],
  ['convert latin.csv', 1, /--encoding/],
  ["convert a.csv --derive 'x=city.a.b'", 1, /'--derive x' threw TypeError/],
])('millrace %s is refused with status %i', async (line, expected, message) => {
  const shell = shellWith(files);
  const { status, stderr } = await shell.run(`millrace ${line} -o out.csv`);
  expect(stderr).toMatch(message);
  expect([status, shell.made()]).toEqual([expected, []]);
});

test('convert says how to write a second file that does not exist', async () => {
  const { status, stderr } = await shellWith(files).run('millrace convert a.csv a.parquet');
  expect([status, stderr]).toEqual([1, 'millrace: There is no file a.parquet. To write it, put -o before its name.\n']);
});

test.each(['sort big.csv --by id', 'distinct big.csv', 'join big.csv big.csv --on id --type semi --strategy hash'])(
  'millrace %s keeps the text of every row where only a few are padded',
  async (line) => {
    const rows = Array.from({ length: 20_000 }, (_, i) => `${(i * 7919) % 20_000},${i % 5000 ? 'x' : ' x '},1.50,y`);
    const shell = shellWith({ 'big.csv': `id,name,price,last\n${rows.join('\n')}\n` });
    const { stdout } = await shell.run(`millrace ${line} --no-out-header`);
    expect(sortedLines(stdout)).toEqual(rows.sort());
  },
);

test('the output may replace the input', async () => {
  const shell = shellWith(files);
  await shell.run('millrace sort lines.txt -o lines.txt');
  expect(shell.read('lines.txt')).toBe('fig\npear\npear\n');
});

test('looking at standard input loses none of it', async () => {
  const { stdout } = await shellWith().run("(echo n; seq 500000) | millrace group --where 'n > 0' --agg 'n=sum(n)'");
  expect(stdout).toBe(`n\n${(500_000 * 500_001) / 2}\n`);
});

test('notes go to standard error, unless it is told to be quiet', async () => {
  const shell = shellWith({ 'short.csv': 'a,b\n1,2\n3\n4,5\n' });
  const { stdout, stderr } = await shell.run('millrace convert short.csv --on-bad-row skip');
  expect([stdout, stderr]).toEqual([
    'a,b\n1,2\n4,5\n',
    expect.stringMatching(/^note: Skipped 1 bad row at short\.csv:3/),
  ]);
  expect((await shell.run('millrace convert short.csv --on-bad-row skip --quiet')).stderr).toBe('');
});
