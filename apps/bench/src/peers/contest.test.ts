import { mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, describe, expect, test } from 'vitest';
import { drawChart } from './chart.ts';
import { runContest } from './contest.ts';
import { withFigures } from './page.ts';
import { suitesOf } from './summary.ts';
import { loadWorkloads } from './workload.ts';

const settings = { scale: 0.001, runs: 1, threads: 2, dir: mkdtempSync(join(tmpdir(), 'contest-')) };
afterAll(() => rmSync(settings.dir, { recursive: true }));
const workloads = Object.fromEntries((await loadWorkloads()).map((workload) => [workload.name, workload]));

test('an input is the same each time it is made', () => {
  const [first, second] = ['first', 'second'].map((name) => {
    workloads.visits.inputs[0].make(join(settings.dir, name), 0.001);
    return readFileSync(join(settings.dir, name), 'utf8');
  });
  expect(
    first
      .trim()
      .split('\n')
      .map((line) => JSON.parse(line)),
  ).toHaveLength(3000);
  expect(second).toBe(first);
});

describe.runIf(process.platform === 'linux')('a contest', () => {
  test.each(['one-thread', 'called-function'])('finds that millrace and the script agree on %s', async (name) => {
    const outcome = await runContest(workloads[name], settings);
    expect(outcome.fault).toBeUndefined();
    const [own, other] = outcome.standings;
    expect(own.ratio).toBe(own.wallSeconds / other.wallSeconds);
    const suites = suitesOf([{ ...outcome, suite: 'text' }]);
    expect(drawChart(suites)).toContain(`>${own.ratio.toFixed(2)}<`);
    const marked = (name, text) => `<!-- suite ${name} -->${text}<!-- end -->`;
    const before = marked('text', 'old') + marked('tpch', 'kept') + marked('text at scale 10', 'large');
    const page = withFigures(before, suites, 1);
    expect(page).toContain(`| ${other.name} ${other.wallSeconds.toFixed(2)} |`);
    expect(page.match(/>\w+</g)).toEqual(['>kept<', '>large<']);
    expect(withFigures(before, suites, 10).match(/>\w+</g)).toEqual(['>old<', '>kept<']);
  });

  test.each([
    ['fs.writeFileSync(process.argv[1], "a,1,2,3\\n")', 'the results of plain script and rival differ'],
    ['console.error("no luck"); process.exit(3)', 'rival ended with status 3: no luck'],
  ])('gives no figures when a contender does %s', async (script, fault) => {
    const rival = { name: 'rival', command: ({ output }) => ({ argv: [process.execPath, '-e', script, output] }) };
    const contenders = [workloads['one-thread'].contenders[1], rival];
    expect(await runContest({ ...workloads['one-thread'], contenders }, settings)).toMatchObject({
      fault,
      standings: [],
    });
  });
});
