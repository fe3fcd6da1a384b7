// Random histories of one project, in which every run with state must give what a run without it gives.

import { spawnSync } from 'node:child_process';
import { mkdirSync, readdirSync, rmSync, truncateSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { seededRandom } from '@millrace/testkit/internal';
import { loadJob } from 'millrace';
import { expect, it } from 'vitest';
import { scratchFolder } from './files.fixture.ts';
import { cases, FIRST_SEED } from './seeds.fixture.ts';

const COMMAND = join(import.meta.dirname, '../apps/cli/bin/millrace.js');
const STEPS = 10;
const SEEDS = Array.from({ length: cases(4) }, (_, i) => FIRST_SEED + 1 + i);

/** What becomes of `rows`. Each has a defined order. */
const ENDINGS = [
  'rows',
  "rows.join(cities, { on: 'city' }).groupBy('country').aggregate({ n: m.sum('n'), ids: m.countDistinct('id') }).sortBy('country')",
  "rows.sortBy('city').zipWithIndex()",
  "rows.distinct(['city', 'n']).sortBy(['city', 'n']).limit(40)",
  "rows.groupBy('city').reduce((a, b) => ({ ...b, n: (a.n + b.n) % 1000 })).sortBy('city')",
  'rows.zipWithIndex().filter(([, i]) => i % 7 === 0).union(cities.zipWithIndex())',
  "rows.join(rows.groupBy('id').aggregate({ most: m.max('n') }), { on: 'id', strategy: 'hash' }).sortBy(['id', 'city', 'n'])",
];

it.each(SEEDS)('every run of history %i is like a fresh one', async (seed) => {
  const random = seededRandom(seed);
  const folder = scratchFolder();
  const path = (name) => join(folder, name);
  const files = () => readdirSync(path('in'));
  const lines = (count, line) => Array.from({ length: count }, (_, i) => `${line(i)}\n`).join('');
  const saveDay = (name) => {
    const row = () => `${random.below(50)},c${random.below(12)},${random.below(100)}`;
    writeFileSync(path(`in/${name}`), `id,city,n\n${lines(random.pick([1, 20, 400]), row)}`);
  };
  const saveCities = () =>
    writeFileSync(path('cities.csv'), `city,country\n${lines(10, (i) => `c${i},k${random.below(3)}`)}`);
  const saveHelper = () =>
    writeFileSync(path('helper.mjs'), `export const scale = (n) => Number(\`\${n * ${1 + random.below(4)}}\`);`);
  let [least, ending] = [10, ENDINGS[seed % ENDINGS.length]];
  const saveJob = () =>
    writeFileSync(
      path('job.mjs'),
      `import fs from 'node:fs'; import * as m from 'millrace'; import { scale } from './helper.mjs';
      const LEAST = ${least};
      function mayDie({ id }) {
        if (id % 10 === 0 && fs.existsSync(${JSON.stringify(path(`kill-`))} + id)) process.kill(process.pid, 'SIGKILL');
        return true;
      }
      export default () => {
        const cities = m.readCsv(${JSON.stringify(path('cities.csv'))});
        const rows = m.readCsv(${JSON.stringify(path('in'))}).filter((row) => row.n >= LEAST)
          .map((row) => ({ ...row, n: scale(row.n) }))${seed % 2 ? '.filter(mayDie)' : ''};
        return ${ending};
      };`,
    );

  let settings = { parallelism: 2, memory: '256MiB' };
  const events = {
    add: () => saveDay(`${random.below(1000)}.csv`),
    change: () => saveDay(random.pick(files())),
    remove: () => files().length > 1 && rmSync(path(`in/${random.pick(files())}`)),
    lookup: saveCities,
    helper: saveHelper,
    constant() {
      least = random.below(60);
      saveJob();
    },
    ending() {
      ending = random.pick(ENDINGS);
      saveJob();
    },
    machine: () => (settings = { parallelism: 1 + random.below(3), memory: random.pick(['32MiB', '1GiB']) }),
    limit: () => (settings = { ...settings, stateLimit: random.pick(['20KiB', '1GiB']) }),
    damage() {
      const name = random.pick(readdirSync(path('state/work-v1')).filter((each) => each.includes('.')));
      if (name) truncateSync(path(`state/work-v1/${name}`), random.below(300));
    },
    kill() {
      if (seed % 2 === 0) return;
      for (const name of random.some(files(), 3)) saveDay(name);
      const mark = path(`kill-${10 * random.below(5)}`);
      writeFileSync(mark, '');
      const args = [COMMAND, 'run', path('job.mjs'), '--state', path('state'), '--temp-dir', path('temp'), '-p', '1'];
      const { status, signal } = spawnSync(process.execPath, args, { stdio: 'ignore' });
      expect([0, 'SIGKILL']).toContain(signal ?? status);
      rmSync(mark);
    },
  };

  mkdirSync(path('in'));
  for (const save of [events.add, events.add, events.add, saveCities, saveHelper, saveJob]) save();
  const history = [];
  let reused = 0;
  const onReport = ({ reuse }) => (reused += reuse.reduce((sum, stage) => sum + stage.reused, 0));
  for (let step = 0; step < STEPS; step++) {
    const job = await loadJob(path('job.mjs'));
    const kept = await job.collect({ ...settings, state: path('state'), onReport });
    expect(kept, history.join(', ')).toEqual(await job.collect({ executor: 'inline' }));
    for (const event of random.some(Object.keys(events), 2)) {
      history.push(event);
      events[event]();
    }
  }
  expect(reused).toBeGreaterThan(0);
});
