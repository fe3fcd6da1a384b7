import { readFileSync } from 'node:fs';
import { aggregator, dateTrunc, from, range, readJsonl, stddev } from 'millrace';
import { describe, expect, it } from 'vitest';
import { failure, numbers, sandbox } from './sandbox.fixture.ts';

// What one task sees of the data must not decide what a job gives.

const ROWS = 60_000;
const lines = (recordAt) => numbers(ROWS).map((i) => `${JSON.stringify({ pad: '.'.repeat(60), ...recordAt(i) })}\n`);

describe.each(['auto', 'hash', 'sort-merge', 'broadcast-left', 'broadcast-right'])('the %s join', (strategy) => {
  const mixed = () => readJsonl(sandbox().file('in.jsonl', lines((i) => ({ k: i < ROWS - 9 ? `x${i}` : i })).join('')));
  const options = { parallelism: 4 };

  it('takes a key that is text in some splits and numbers in others', async () => {
    const joined = mixed().join(from([{ k: ROWS - 2 }, { k: ROWS - 1 }]), { on: 'k', strategy });
    expect(await joined.count(options)).toBe(2);
    expect(await joined.limit(1).count(options)).toBe(1);
  });

  it.each([
    ['numbers', 1],
    ['dates', new Date(0)],
    ['booleans', true],
  ])('refuses text against %s', async (kind, pad) => {
    const error = await failure(
      mixed()
        .join(from([{ pad }]), { on: 'pad', strategy })
        .count(options),
    );
    expect([error.code, error.message]).toEqual(['KEY_TYPE_MISMATCH', expect.stringContaining(`'pad' is ${kind}`)]);
  });
});

describe('a field that shows after the CSV header is written', () => {
  const input = lines((i) => ({ ...(i === ROWS / 2 && { middle: 1 }), ...(i === ROWS - 1 && { last: 2 }) }));

  it.each([1, 3])('gets a column, on %i threads, and bad rows count once', async (parallelism) => {
    const { file, path } = sandbox();
    const source = readJsonl(file('in.jsonl', `${input.join('')}{oops\n`), { onBadRow: { writeTo: path('bad.txt') } });
    const report = await source.write(path('out.csv'), { parallelism, memory: '4MiB' });
    const rows = numbers(ROWS).map((i) => `${'.'.repeat(60)},${i === ROWS / 2 ? 1 : ''},${i === ROWS - 1 ? 2 : ''}\n`);
    expect(readFileSync(path('out.csv'), 'utf8') === `pad,middle,last\n${rows.join('')}`).toBe(true);
    expect(readFileSync(path('bad.txt'), 'utf8').match(/oops/g)).toHaveLength(1);
    expect(report.skipped.count).toBe(1);
  });

  it('is an error where a second pass would repeat effects', async () => {
    const { file, path, names } = sandbox();
    const called = readJsonl(file('in.jsonl', input.join(''))).mapAsync(async (record) => record);
    expect((await failure(called.write(path('out.csv'), { memory: '4MiB' }))).message).toContain('`columns: [');
    expect(names()).toEqual(['in.jsonl']);
  });
});

it.each([
  ['select', (set) => set.select('pda')],
  ['rename', (set) => set.rename({ pda: 'x' })],
  ['dateTrunc', (set) => set.groupBy(dateTrunc('pda', 'day')).count()],
  ['a key beside dateTrunc', (set) => set.groupBy([dateTrunc('at', 'day'), 'pda']).count()],
])('a field of %s that no record of a large file has gets a note, and fails the job', async (_name, use) => {
  const set = readJsonl(sandbox().file('in.jsonl', lines(() => ({ at: 0 })).join('')));
  const reports = [];
  const counting = use(set).count({ onReport: (report) => reports.push(report) });
  await expect(counting).rejects.toMatchObject({ code: 'UNKNOWN_FIELD', place: { column: 'pda' } });
  expect(reports[0].notes).toEqual([expect.stringMatching(/'pda', which none .* Did you mean 'pad'/)]);
});

it.each([1, 3])('an aggregator that forgets to return its state is an error, with %i records', async (count) => {
  const seen = aggregator({ init: () => [], add: (state, record) => void state.push(record), merge: (a) => a });
  const error = await failure(range(count).aggregate({ seen }).collect());
  expect(error.message).toMatch(/^The aggregator of 'seen' in aggregate at .* returned nothing from add/);
});

it.each([0, 1, 2])('stddev is NaN with an infinity in place %i', async (place) => {
  const values = range(3).map((i) => ({ v: i === place ? Infinity : i }));
  expect(await values.aggregate({ s: stddev('v') }).collect()).toEqual([{ s: Number.NaN }]);
});
