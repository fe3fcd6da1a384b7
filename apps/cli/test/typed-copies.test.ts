import { expect, test } from 'vitest';
import { shellWith } from './shell.fixture.ts';

const ROWS = `n,paid,day,due,at,zip,id
1,true,2024-03-01,2024-03-01,2024-03-01 10:00:00,90210,1034504343000000001
2,False,2023-03-01,2023-04-01,2023-03-01 23:30:00,10001,1034504343000000002
3,,,2023-01-01,,,5
`;
const TYPES = 'paid=boolean?,day=day?,due=day?,at=timestamp?,id=bigint';

/** Each with the rows that it keeps. */
const CONDITIONS = [
  ['paid', '1'],
  ['!paid', '23'],
  ['paid === false', '2'],
  ["paid === 'false'", '2'],
  ["day >= '2024-01-01'", '1'],
  ["'2024-01' > day", '2'],
  ["day !== '2024-03-01'", '23'],
  ["['2023-03-01'].includes(day)", '2'],
  ["new Set(['2023-03-01']).has(day)", '2'],
  ["new Set(['10001']).has(zip)", '2'],
  ["day?.startsWith('2024')", '1'],
  ['day?.getUTCFullYear() === 2023', '2'],
  ["day < new Date('2024-01-01')", '2'],
  ['day < due', '2'],
  ['day === due', '1'],
  ["at > '2024-03-01T09:00'", '1'],
  ["at < '2023-03-02T01:00+01:00'", '2'],
  ["zip === '90210'", '1'],
  ["['10001', '10002'].includes(row['zip'])", '2'],
  ["zip?.startsWith('9')", '1'],
  ['id === 1034504343000000002', '2'],
  ["id === '5'", '3'],
  ['id > 1034504343000000001', '2'],
  ["id > '6'", '12'],
  ['id > n * 3', '12'],
  ['id + 1 === 1034504343000000002', '1'],
  ['(id - n) % 10 === 0', '12'],
  ['(id ?? 0) >> 22 === 246645055532', '12'],
  ['-id < -6 && id / 2 > 2.5', '12'],
  ['Math.max(id, 6) === 1034504343000000002', '2'],
  ['Math.abs(-id) - 1 === 1034504343000000001 || Math.sqrt(id) < 3', '23'],
  ["'#' + id + 1 === '#51'", '3'],
  ["id + String(n) === '53'", '3'],
  ['(paid ?? true) === true', '13'],
  ["(day ?? '2000-01-01') < '2024-01-01'", '23'],
  ["(day || '') >= '2024-01-01'", '1'],
  ["(zip ?? '') === '90210'", '1'],
  ['new Date(at).getUTCHours() === 10', '1'],
  ['Date.parse(at) === Date.UTC(2024, 2, 1, 10)', '1'],
  ['[true].includes(paid)', '1'],
  ["[false, 'true'].includes(paid)", '12'],
];

test('an expression keeps the same rows of a CSV file and of its typed copy', async () => {
  const shell = shellWith({ 'in.csv': ROWS });
  const derived = CONDITIONS.map(([code], i) => `--derive "c${i}=(${code}) ? n : ''"`).join(' ');
  const copied = await shell.run(`millrace convert in.csv --types '${TYPES}' -o in.parquet`);
  expect(copied.stderr).toBe('');
  await shell.run('millrace convert in.parquet -o in.jsonl');
  for (const file of ['in.csv', 'in.parquet', 'in.jsonl']) {
    const { stdout, stderr } = await shell.run(`TZ=America/New_York millrace convert ${file} ${derived} --to jsonl`);
    expect(stderr).toBe('');
    const rows = stdout
      .trimEnd()
      .split('\n')
      .map((line) => JSON.parse(line));
    expect(CONDITIONS.map(([code], i) => [code, rows.map((row) => row[`c${i}`]).join('')])).toEqual(CONDITIONS);
  }
  const joined = await shell.run(
    'millrace join in.csv in.parquet --on n --derive p=paid --where p --where "day_right > \'2024\'" --select n',
  );
  expect(joined.stdout).toBe('n\n1\n');
});

test('where no reading is sure to be meant, the command stops and says why', async () => {
  const shell = shellWith({ 'in.csv': ROWS, 'pop.csv': 'pop\n9\nNA\n' });
  const { status, stderr } = await shell.run("millrace convert pop.csv --derive 'next=pop + 1'");
  expect([status, stderr]).toEqual([1, expect.stringMatching(/'NA'.*--nulls/s)]);
  await shell.run(`millrace convert in.csv --types '${TYPES}' -o in.parquet`);
  expect((await shell.run("millrace convert in.parquet --where 'day > 2023-10-31'")).stderr).toMatch('Quote a date');
  expect((await shell.run("millrace convert in.parquet --derive 'hour=at.slice(0, 13)'")).stderr).toMatch(
    'at.toISOString()',
  );
});

test.each([
  ['csv', 'day,at,note\n2024-03-01,2024-03-01T23:30:00Z,x\n'],
  ['jsonl', '{"day":"2024-03-01","at":"2024-03-01T23:30:00Z","note":"x"}\n'],
])('the flags for writing dates apply to those that %s has as text', async (format, text) => {
  const shell = shellWith({ [`in.${format}`]: text });
  const written = async (flags) => (await shell.run(`millrace convert ${flags} --to csv --no-out-header`)).stdout;
  expect(await written(`in.${format} --out-date-format DD/MM/YYYY`)).toBe('01/03/2024,01/03/2024,x\n');
  expect(await written(`--out-time-zone Asia/Tokyo <in.${format}`)).toBe(
    '2024-03-01,2024-03-02T08:30:00.000+09:00,x\n',
  );
});

test('two aggregators in one --agg are refused, and a parenthesis in quotes is not', async () => {
  const shell = shellWith({ 'in.csv': ROWS });
  const { status, stderr } = await shell.run("millrace group in.csv --agg 'a=count(),b=sum(n)'");
  expect([status, stderr]).toEqual([2, expect.stringContaining('Give an --agg for each')]);
  expect((await shell.run(`millrace group in.csv --agg 'a=max(n + ")")'`)).stdout).toBe('a\n3)\n');
});

test('a column that is empty in the sample is read as its use demands', async () => {
  const filler = `0,,,,7,${'x'.repeat(40)}\n`.repeat(5000);
  const late = '1,true,2024-03-01T00:30+01:00,5,02134,x\n2,False,2024-03-01T00:30Z,6,8,x\n';
  const shell = shellWith({ 'in.csv': `n,paid,at,size,zip,pad\n${filler}${late}${filler.repeat(3)}` });
  const conditions = [
    'paid',
    'paid === false',
    '[true].includes(paid)',
    "at >= '2024-03-01'",
    'size === 6',
    'zip === 8',
  ];
  const derived = conditions.map((code, i) => `--derive "c${i}=(${code}) ? 1 : 0"`).join(' ');
  const { stdout, stderr } = await shell.run(
    `millrace convert --where 'n > 0' ${derived} --select c0,c1,c2,c3,c4,c5 --no-out-header <in.csv`,
  );
  expect([stdout, stderr]).toEqual(['1,0,1,0,0,0\n0,1,0,1,1,1\n', '']);
});

test("JSON's numbers are added, not joined, where some are text", async () => {
  const shell = shellWith({
    'in.jsonl': '{"n":"9.5","m":1,"id":"1034504343000000001"}\n{"n":"100","m":"n/a","id":"7"}\n',
  });
  const derived = (code) => shell.run(`millrace convert in.jsonl ${code} --select x,y --to csv --no-out-header`);
  expect((await derived("--derive 'x=n + 1' --derive 'y=id + 1'")).stdout).toBe('10.5,1034504343000000002\n101,8\n');
  expect((await derived("--derive 'x=id === id.trim()' --derive 'y=n === 100'")).stdout).toBe(
    'true,false\ntrue,true\n',
  );
  expect((await derived("--derive 'x=m + 1' --derive 'y=1'")).stderr).toMatch("'n/a' is added to a number");
});

test('a summary keeps the digits of long decimals, and counts long integers in a mean', async () => {
  const shell = shellWith({
    'in.jsonl': '{"s":"a","d":0.12345678901234567890123,"n":0}\n{"s":"b","d":2.5,"n":20000000000000000000}\n',
  });
  expect((await shell.run('millrace summarize in.jsonl --select column,type,min,max --to csv')).stdout).toBe(
    'column,type,min,max\ns,string,a,b\nd,number,0.12345678901234567890123,2.5\nn,number,0,20000000000000000000\n',
  );
  const { stdout } = await shell.run('millrace summarize in.jsonl --to table');
  expect(stdout).toMatch(/^n .* 10000000000000000000$/m);
});

test('a number as text is added, however late in JSON it comes', async () => {
  const filler = `{"n":1,"pad":"${'x'.repeat(100)}"}\n`.repeat(4000);
  const shell = shellWith({ 'in.jsonl': `${filler}{"n":"7"}\n${filler.repeat(3)}` });
  expect((await shell.run("millrace count in.jsonl --where 'n + 1 === 8'")).stdout).toBe('1\n');
});

test.each([
  ['in.jsonl', '', (n) => `{"n":${n},"pad":"${'x'.repeat(100)}"}\n`],
  ['in.csv', 'n,pad\n', (n) => `${n},${'x'.repeat(100)}\n`],
])('a sum in %s is exact for a late long integer, and stops at a late word', async (name, header, line) => {
  const filler = line(1).repeat(4000);
  const withLate = (cell) => shellWith({ [name]: header + filler + line(cell) + filler.repeat(3) });
  const long = withLate('9007199254740993');
  expect((await long.run(`millrace count ${name} --where 'n + 2 === 9007199254740995'`)).stdout).toBe('1\n');
  const { stdout } = await long.run(`millrace convert ${name} --derive 'm=(n + n) * 2' --select m --to csv`);
  expect(new Set(stdout.trim().split('\n'))).toEqual(new Set(['m', '4', '36028797018963972']));
  expect((await withLate('"2.5"').run(`millrace count ${name} --where 'n + 1 === 3.5'`)).stdout).toBe('1\n');
  const word = await withLate('"none"').run(`millrace count ${name} --where 'n + 1 > 0'`);
  expect(word.stderr).toContain("'none' is added to a number");
});

test('a summary takes text among the numbers of JSON, which a maximum refuses', async () => {
  const shell = shellWith({ 'in.jsonl': '{"k":1,"n":100}\n{"k":1,"n":"7"}\n' });
  expect((await shell.run('millrace summarize in.jsonl --select column,min --to csv')).stdout).toContain('n,100');
  expect((await shell.run('millrace group in.jsonl --by k --agg "m=max(n)"')).stderr).toContain("--types 'n=number?'");
});
