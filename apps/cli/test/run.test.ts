import { once } from 'node:events';
import { expect, onTestFinished, test } from 'vitest';
import { shellWith, sortedLines } from './shell.fixture.ts';

const job = (body) => `import { range, readCsv, readText } from 'millrace';\nexport default ${body};\n`;
const files = {
  'book.txt': 'to be or\nnot to be\n',
  'bad.csv': 'a,b\n1,2\n3\n',
  'words.ts': job(
    `(files: string[]) => readText(files).flatMap((line) => line.split(' ')).groupBy({ word: (word) => word }).count()`,
  ),
  'halves.mjs': job('() => ({ low: range(4).filter((n) => n < 2), high: range(4).filter((n) => n >= 2) })'),
  'args.mjs': job('(args) => range(1).map(() => args)'),
  'rows.mjs': job('(files) => readCsv(files)'),
  'throws.mjs': job("() => range(9).map((n) => { if (n === 7) throw new Error('unlucky'); return n; })"),
  'stuck.mjs': job("() => range(9).map(() => { console.error('busy'); for (;;); })"),
  'unbuilt.mjs': job("() => { console.error('busy'); for (;;); }"),
  'endless.mjs': job("() => range(1e11).map((n) => { if (n === 1e5) console.error('busy'); return { n }; })"),
};

test('a pipe gets JSON Lines, and nothing else is said', async () => {
  const { status, stdout, stderr } = await shellWith(files).run('millrace run words.ts book.txt');
  expect(sortedLines(stdout)).toEqual([
    '{"word":"be","count":2}',
    '{"word":"not","count":1}',
    '{"word":"or","count":1}',
    '{"word":"to","count":2}',
  ]);
  expect([status, stderr]).toEqual([0, '']);
});

test('writes the output and the report, with the flags passed to the engine', async () => {
  const shell = shellWith(files);
  const flags = '-p 3 --memory 64MiB --shuffle sort --sorter merge --compress --no-compile --no-optimize --retries 0';
  await shell.run(`millrace run words.ts book.txt -o n=1.csv --report report.json ${flags}`);
  expect(sortedLines(shell.read('n=1.csv'))).toEqual(['be,2', 'not,1', 'or,1', 'to,2', 'word,count']);
  expect(JSON.parse(shell.read('report.json'))).toMatchObject({
    parallelism: 3,
    memory: { budget: 2 ** 26 },
    outputs: [{ rows: 4 }],
  });
  expect(shell.made()).toEqual(['n=1.csv', 'report.json']);
});

test.each([
  ['runs tasks where no function is called', '', [0, 1]],
  ['leaves calls to workers', '--no-compile', [1, 2]],
])("the command's own thread %s", async (_, flag, threads) => {
  const shell = shellWith({ 'thirds.mjs': job('() => range(9e6).groupBy({ rest: (n) => n % 3 }).count()') });
  const { stdout } = await shell.run(`millrace run thirds.mjs -p 2 --report report.json ${flag}`);
  expect(sortedLines(stdout)).toEqual([0, 1, 2].map((rest) => `{"rest":${rest},"count":3000000}`));
  const used = shell.read('report.json').matchAll(/"thread": ?(\d+)/g);
  expect([...new Set(Array.from(used, ([, thread]) => Number(thread)))].sort()).toEqual(threads);
});

test('-o NAME=PATH writes each result', async () => {
  const shell = shellWith(files);
  await shell.run('millrace run halves.mjs -o low=low.jsonl -o high=high.jsonl');
  expect([shell.read('low.jsonl'), shell.read('high.jsonl')]).toEqual(['0\n1\n', '2\n3\n']);
});

test('what follows -- belongs to the job', async () => {
  expect((await shellWith(files).run('millrace run args.mjs a -- --memory -o')).stdout).toBe('["a","--memory","-o"]\n');
});

test('explain prints text or JSON, and runs nothing', async () => {
  const shell = shellWith(files);
  expect(await shell.run('millrace explain throws.mjs')).toMatchObject({
    status: 0,
    stdout: expect.stringContaining('throws.mjs:2'),
  });
  expect(JSON.parse((await shell.run('millrace explain halves.mjs --format json')).stdout)).toBeTypeOf('object');
});

test.each([
  ['run words.ts missing.txt -o out.csv', 1, /missing\.txt/],
  ['run nowhere.ts -o out.csv', 1, /nowhere\.ts/],
  ['run rows.mjs bad.csv -o out.csv', 1, /bad\.csv.*3/],
  ['run throws.mjs -o out.jsonl', 1, /map at throws\.mjs:2.*unlucky/],
  ['run halves.mjs', 2, /-o low=low\.csv -o high=high\.csv/],
  ['run halves.mjs -o hihg=out.csv', 2, /Did you mean 'high'/],
  ['run words.ts book.txt --shuffle psuh', 2, /bypass/],
  ['run words.ts book.txt --memory lots', 2, /'lots'/],
  ['run words.ts book.txt --memroy 1G', 2, /Did you mean --memory/],
  ['run words.ts book.txt -p 0', 2, /1 or more/],
  ['run words.ts book.txt -o out.csv --report no/report.json', 2, /--report/],
  ['rnu words.ts', 2, /Did you mean run/],
])('millrace %s gives one message and status %i, and leaves nothing', async (line, expected, message) => {
  const shell = shellWith(files);
  const { status, stdout, stderr } = await shell.run(`millrace ${line}`);
  expect(stderr).toMatch(message);
  expect(stderr).toMatch(/^millrace: .*\n(.*\n)?$/);
  expect([status, stdout, shell.made()]).toEqual([expected, '', []]);
});

test.each(['SIGINT', 'SIGTERM'])('%s ends a running job with status 130, and leaves nothing', async (signal) => {
  const shell = shellWith(files);
  const child = shell.start('exec millrace run endless.mjs -o out.csv');
  await once(child.stderr, 'data');
  child.kill(signal);
  const [status] = await once(child, 'exit');
  expect([status, shell.made()]).toEqual([130, []]);
});

test.each(['stuck.mjs', 'stuck.mjs --executor inline', 'unbuilt.mjs'])(
  'Ctrl-C ends run %s, whose code never returns, and nothing outlasts the next run',
  async (words) => {
    const shell = shellWith(files);
    const child = shell.start(`exec millrace run ${words} -o out.csv`);
    onTestFinished(() => void child.kill('SIGKILL'));
    await once(child.stderr, 'data');
    const pressing = setInterval(() => child.kill('SIGINT'), 100);
    const [status, signal] = await once(child, 'exit');
    clearInterval(pressing);
    expect([130, 'SIGINT']).toContain(status ?? signal);
    await shell.run('millrace run args.mjs x -o out.csv');
    expect(shell.made()).toEqual(['out.csv']);
  },
);

test('a closed pipe ends the job quietly', async () => {
  const shell = shellWith({ 'count.mjs': job('() => range(1e11)') });
  expect(await shell.run('millrace run count.mjs | head -1')).toEqual({ status: 0, stdout: '0\n', stderr: '' });
  expect(shell.made()).toEqual([]);
});
