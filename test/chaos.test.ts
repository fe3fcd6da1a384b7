// The long run is `npm run soak`.

import { checkChaos } from '@millrace/testkit/internal';
import * as millrace from 'millrace';
import { expect, test } from 'vitest';
import { cases } from './seeds.fixture.ts';

test('under faults, random plans give the right result or a clear error, and leave nothing', async () => {
  const outcomes = [];
  for (let seed = 0; seed < cases(100); seed++) outcomes.push(await checkChaos(millrace, seed));
  const struck = outcomes.filter(({ struck }) => struck);
  expect(new Set(struck.map(({ fault }) => fault)).size).toBe(10);
  expect(new Set(struck.map(({ error }) => error === undefined))).toEqual(new Set([true, false]));
}, 600_000);

test('the chaos check notices an engine that loses rows', async () => {
  const lossy = { ...millrace };
  for (const name of ['from', 'range', 'readCsv', 'readJsonl']) {
    const source = lossy[name];
    lossy[name] = (...given) => source(...given).limit(0);
  }
  async function tryTwenty() {
    for (let seed = 0; seed < 20; seed++) await checkChaos(lossy, seed);
  }
  await expect(tryTwenty()).rejects.toMatchObject({ cause: { message: expect.stringContaining('but should be') } });
});
