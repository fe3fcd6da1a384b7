import { randomPlan, withPlan } from '@millrace/testkit/internal';
import * as millrace from 'millrace';
import { expect, test } from 'vitest';
import { cases } from '../../../../test/seeds.fixture.ts';
import { stagesIn } from '../picture/steps.ts';
import { reportPage } from './page.ts';

const CASES = cases(15);

async function expectDrawn(set, name) {
  const reports = [];
  await set.collect({ executor: 'inline', parallelism: 2, onReport: (report) => reports.push(report) });
  const page = reportPage(reports[0], 'a job');
  expect(page.match(/="[^"]*(NaN|Infinity|undefined)[^"]*"/)?.[0], name).toBeUndefined();
  expect(page.match(/class="card"/g).length, name).toBe(stagesIn(reports[0].plan).length);
}

test('the page of a random plan has every stage, and a place for every mark', async () => {
  for (let seed = 0; seed < CASES; seed++) {
    await withPlan(randomPlan(seed, { rows: 10 }), millrace, (set) => expectDrawn(set, `seed ${seed}`));
  }
});

const rows = millrace.from([{ key: 1 }]);
const step = (set) => set.distinct('key');

test.each([
  ['no rows', millrace.from([]).distinct()],
  ['a loop that changes nothing', rows.iterate({ max: 2 }, (set) => set)],
  ['a loop that ignores its set', rows.iterate({ max: 2 }, () => step(rows))],
  ['a loop in a loop', rows.iterate({ max: 2 }, (outer) => outer.iterate({ max: 2 }, (set) => step(set.union(outer))))],
  ['a loop after a loop', rows.iterate({ max: 2 }, step).iterate({ max: 2 }, step)],
  ['a delta loop', rows.iterateDelta(rows, { key: 'key', max: 2 }, (_, work) => ({ delta: work, workset: work }))],
])('a plan with %s is drawn', (name, set) => expectDrawn(set, name));

test('a name that looks like markup stays text', async () => {
  const reports = [];
  await rows.name('</script><b>').collect({ onReport: (report) => reports.push(report) });
  const page = reportPage(reports[0], '</script><b>');
  expect([page.includes('&lt;/script&gt;&lt;b&gt;'), page.includes('</script><b>')]).toEqual([true, false]);
});
