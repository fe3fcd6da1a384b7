import { execFile } from 'node:child_process';
import { symlinkSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { promisify } from 'node:util';
import { from, loadJob, perThread, range } from 'millrace';
import { describe, expect, it } from 'vitest';
import { failure, numbers, sandbox } from './sandbox.fixture.ts';

/** Runs a set with every function called. `here` says that the calling thread ran a task. */
async function run(set) {
  const reports = [];
  const rows = await set.collect({ parallelism: 2, compile: false, onReport: (given) => reports.push(given) });
  const [report] = reports;
  return { rows, notes: report.notes, here: report.timeline.some(({ thread }) => thread === 0) };
}

const PACKAGES = {
  'node_modules/words/index.js': `const NONE = {}; let uses = 0;
    exports.NONE = NONE;
    exports.find = (list, word) => (uses++, list.includes(word) ? word : NONE);
    exports.tally = (counts, word) => (counts[word] = (counts[word] ?? 0) + 1);
    exports.Tokenizer = class { #cache = new Map(); cut(text) { return this.#cache.set(text, text.split(' ')).get(text); } };`,
};

function write(name, source) {
  const { file } = sandbox();
  for (const [path, text] of Object.entries(PACKAGES)) file(path, text);
  return file(name, `import { from, perThread, range, readJsonl } from 'millrace';\n${source}`);
}

const job = (source) => loadJob(write('job.mjs', source));

async function script(source) {
  const path = write('script.mjs', source);
  symlinkSync(join(import.meta.dirname, '../../..'), join(dirname(path), 'node_modules/millrace'), 'junction');
  return promisify(execFile)(process.execPath, [path], { cwd: dirname(path) });
}

describe('a plain script', () => {
  it('sends constants and helpers to the workers, as they are when each action is asked for', async () => {
    let least = 3;
    const wanted = new Set([0]);
    const keeps = (n) => n >= least || wanted.has(n);
    const set = range(5).filter((n) => keeps(n));
    const first = run(set);
    least = 4;
    wanted.add(1);
    expect(await first).toEqual({ rows: [0, 3, 4], notes: [], here: false });
    expect((await run(set)).rows).toEqual([0, 1, 4]);
  });

  it('does not take a constant that is not yet reached for undefined', async () => {
    const { unassigned } = {};
    const set = range(2).map((n) => n * (RATE ?? 1));
    expect(await failure(run(set))).toMatchObject({ code: 'FUNCTION_FAILED', cause: { name: 'ReferenceError' } });
    const running = run(set);
    const RATE = 3;
    expect((await running).rows).toEqual([0, 3]);
    expect(await run(range(2).map((n) => unassigned ?? n))).toEqual({ rows: [0, 1], notes: [], here: false });
  });

  it('keeps every function that shares changing state on the calling thread', async () => {
    let seen = 0;
    const set = range(6)
      .map(() => seen++)
      .filter(() => seen % 2 === 0);
    expect(await set.collect({ onReport() {} })).toEqual([1, 3, 5]);
  });

  it('loads packages and schemas on each thread, relative to itself', async () => {
    const { stdout, stderr } = await script(`
      import { writeFileSync } from 'node:fs';
      writeFileSync('in.jsonl', '{"text":"a b"}');
      const KEY = 'text';
      const words = perThread(() => import('words'));
      const tokenizer = perThread(() => new (words().Tokenizer)());
      const schema = perThread(async () => ({ '~standard': { validate: (row) => ({ value: row[KEY] }) } }));
      const set = readJsonl('in.jsonl', { schema }).flatMap((text) => tokenizer().cut(text));
      for (const executor of ['threads', 'inline']) console.log(await set.collect({ executor, parallelism: 2 }));`);
    expect([stdout, stderr]).toEqual(["[ 'a', 'b' ]\n[ 'a', 'b' ]\n", '']);
  });

  it('fails with the error of a load that fails, and tries it again in the next action', async () => {
    const marker = sandbox().file('marker', 'no');
    const value = perThread(async () => {
      const text = process.getBuiltinModule('node:fs').readFileSync(marker, 'utf8');
      if (text === 'no') throw new Error('not yet');
      return text;
    });
    const set = from([1]).map(() => value());
    expect(await failure(run(set))).toMatchObject({ code: 'FUNCTION_FAILED', cause: { message: 'not yet' } });
    writeFileSync(marker, 'yes');
    expect(await run(set)).toEqual({ rows: ['yes'], notes: [], here: false });
  });

  it('gives the same results without the inspector', async () => {
    const { stdout, stderr } = await script(`
      const get = process.getBuiltinModule;
      process.getBuiltinModule = (id) => (id === 'node:inspector' ? undefined : get(id));
      const Math = { abs: (n) => n + 1 };
      const ten = perThread(async () => 10);
      console.log(await range(2).map((n) => Math.abs(n) * ten()).collect({ parallelism: 2 }));`);
    expect([stdout, stderr]).toEqual(['[ 10, 20 ]\n', expect.stringContaining('inspector')]);
  });
});

describe('a job module', () => {
  it('has one value of each constant, beside what each thread has of its own', async () => {
    const set = await job(`import { Tokenizer, NONE, find } from 'words';
      const stamp = Math.random(); const stamps = [Math.random()]; const tokenizer = new Tokenizer(); const KNOWN = ['a'];
      const mark = (word) => [find(KNOWN, word) === NONE, stamp, ...stamps];
      export default () => range(8).rebalance(4).flatMap(() => tokenizer.cut('a b').map(mark)).distinct();`);
    const { rows, notes } = await run(set);
    expect(notes).toEqual([]);
    expect(rows.sort()).toEqual((await set.collect({ executor: 'inline' })).sort());
    expect(rows.map(([unknown]) => unknown)).toEqual([false, true]);
  });

  it.each([
    ['next', 'let next = 0; const id = () => next++;'],
    ['seen', 'const seen = new Set(); const id = () => seen.add({}).size - 1;'],
    ['ids', 'class Ids { #n = 0; take() { return this.#n++; } } const ids = new Ids(); const id = () => ids.take();'],
    ['Row', 'class Row { static made = 0; id = Row.made++; } const id = () => new Row().id;'],
    ['ids', 'const ids = (function* () { for (let n = 0; ; ) yield n++; })(); const id = () => ids.next().value;'],
    ['n', 'let n = 0; const clock = { get tick() { return n++; } }; const id = () => clock.tick;'],
    ['id', 'class Ids { n = 0; take() { return this.n++; } } const ids = new Ids(); const id = ids.take.bind(ids);'],
    ['add', 'const seen = []; const add = seen.push.bind(seen); const id = () => add(1) - 1;'],
    ['n', 'let n = 0; const id = ((step) => (n += step) - 1).bind(null, 1);'],
    ['n', 'let n = 0; const ids = new Proxy({}, { get: () => n++ }); const id = () => ids.next;'],
  ])("gives one thread's result if it changes %s: %s", async (name, source) => {
    const { rows, notes } = await run(
      await job(`${source} export default () => range(40).rebalance(4).map(() => id());`),
    );
    expect(rows).toEqual(numbers(40));
    expect(notes).toEqual([expect.stringMatching(`map at job.mjs:2.* (changes|uses) '${name}'.*perThread`)]);
  });

  const onFour = (source) => job(`${source} export default () => range(8).rebalance(4).map(() => get()).distinct();`);

  it.each([
    'class Salt { parts = [Math.random()]; get() { return this.parts[0]; } } const salt = new Salt(); const get = () => salt.get();',
    'const known = new Set([2]); const has = known.has.bind(known); const get = () => has(2);',
    "class Late extends Error {} const late = new Late('late'); const get = () => late.message;",
    'class Salt { static value = Math.random(); } const get = () => Salt.value;',
    "const url = new URL(Math.random(), 'file:///'); const get = () => url.href;",
    'class Rate { #n = [2]; get() { return this.#n[0]; } } const rate = new Rate(); const get = rate.get.bind(rate);',
    "import { find } from 'words'; const has = find.bind(null, ['a']); const ones = new Proxy({}, { get: () => 1 }); const get = () => has('a') + ones.x;",
  ])("gives each thread's own value the members of the coordinator's: %s", async (source) => {
    const set = await onFour(source);
    expect(await run(set)).toMatchObject({ rows: await set.collect({ executor: 'inline' }), notes: [] });
  });

  it.each([
    'class Salt { #n = Math.random(); get() { return this.#n; } } const salt = new Salt(); const get = () => salt.get();',
    'const N = Math.random(); class salt { get() { return N; } } const get = () => new salt().get();',
    'const salt = ((n) => n).bind(null, Math.random()); const get = () => salt();',
  ])('fails where it cannot: %s', async (source) => {
    const message = expect.stringMatching(/'salt' cannot be copied, and came out different/);
    expect(await failure(run(await onFour(source)))).toMatchObject({ code: 'BAD_JOB', message });
  });

  it('lets a value differ that holds what a package has made', async () => {
    const set = await onFour(`import { Tokenizer } from 'words';
      class Words { #since = Math.random(); tokenizer = new Tokenizer(); first() { return this.tokenizer.cut('a b')[0]; } }
      const words = new Words(); const get = () => words.first();`);
    expect((await run(set)).rows).toEqual(['a']);
  });

  it('fails if a package changes what each thread has a copy of', async () => {
    const set = await job(`import { tally } from 'words';
      const counts = {}; export default () => range(4).map(() => tally(counts, 'a'));`);
    expect(await failure(run(set))).toMatchObject({ code: 'BAD_JOB', message: expect.stringContaining("'counts'") });
  });

  it.each(['job.mjs', 'job.ts'])('names the lines of %s in the stack of an error', async (name) => {
    const source = `function check(n) {\n  if (n > 0) throw new Error('no');\n}\nexport default () => range(2).filter((n) => check(n));`;
    const { cause } = await failure(run(await loadJob(write(name, source))));
    expect(cause.stack).toMatch(new RegExp(`at check \\(.*${name}:3:20\\)\\n.*${name}:5:45`));
  });
});
