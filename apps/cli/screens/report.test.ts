import { afterAll, beforeAll, expect, test } from 'vitest';
import { shellWith } from '../test/shell.fixture.ts';
import { launchChromium } from './chromium.mjs';

const ODD = `<img src=x onerror="document.title='run'"></title></style><script>&amp;\``;

let browser: Awaited<ReturnType<typeof launchChromium>>;
beforeAll(async () => {
  browser = await launchChromium();
});
afterAll(() => browser?.close());

/** Runs a job with `--report`, and opens the page. Any request that it makes, or error in it, is a complaint. */
async function reportOf(job, flags = '', files = {}) {
  const shell = shellWith({ 'job.mjs': `import * as m from 'millrace';\nexport default () => ${job};`, ...files });
  const { status } = await shell.run(`millrace run job.mjs -o out.jsonl --report report.html -p 2 ${flags}`);
  const html = shell.read('report.html');
  const page = await browser.newPage({ offline: true });
  const complaints = [];
  page.on('request', (request) => complaints.push(request.url()));
  page.on('console', (message) => complaints.push(message.text()));
  await page.setContent(html, { timeout: 0 });
  expect(complaints).toEqual([]);
  return { page, html, status, texts: (selector) => page.locator(selector).allTextContents() };
}

test('names and cells stay text', async () => {
  const name = JSON.stringify(ODD);
  const { page, texts } = await reportOf(
    `m.readCsv('in.csv', { onBadRow: 'skip' })
      .map((r) => { m.counter(${name}).add(2); return { [${name}]: r.a }; }).name(${name})
      .groupBy(${name}).count()`,
    '',
    { 'in.csv': `a,b\n1,2\n3,4\n5,6,${ODD}\n` },
  );
  expect(await page.locator('img, script').count()).toBe(0);
  expect(await page.title()).toBe('millrace run job.mjs');
  expect(await texts('#counters td')).toEqual([ODD, '4']);
  expect((await texts('#skipped td')).at(-1)).toContain(`5,6,${ODD}`);
  expect((await texts('.operator title')).join()).toContain(`map '${ODD}' at job.mjs:3`);
  expect(await texts('.plan .rows')).toContain('2 rows');
});

test('a failed job has a page, with the operator marked and its retry in the timeline', async () => {
  const { page, status, texts } = await reportOf(
    `m.from([1, 2]).map((n) => n + 1).map((n) => JSON.parse('{' + n)).name('parse').filter((r) => r.ok)`,
    '-p 1',
  );
  expect(status).toBe(1);
  expect(await texts('#failure b')).toEqual([
    expect.stringMatching(/^The job failed in stage 0, in map 'parse' at job\.mjs:2/),
  ]);
  expect(await texts('.operator.failed title')).toEqual([expect.stringContaining("map 'parse'")]);
  expect(await page.locator('#timeline rect.failed').count()).toBe(2);
  expect(await page.locator('#timeline rect.retry').count()).toBe(1);
});

test('with 10,000 tasks it is under 2 MB, follows the theme, and fits a phone', async () => {
  const { page, html, texts } = await reportOf(
    `m.range(50_000).rebalance(10_000).map((n) => ({ n }))`,
    '--executor inline',
  );
  const tasks = (await texts('#stages td:nth-child(4)')).map((text) => Number(text.replaceAll(',', '')));
  expect(Math.max(...tasks)).toBe(10_000);
  expect(Buffer.byteLength(html)).toBeLessThan(2e6);
  expect(await page.locator('*').count()).toBeLessThan(10_000);
  expect(await page.locator('.heat').first().isVisible()).toBe(true);

  const background = () => page.evaluate('getComputedStyle(document.body).backgroundColor');
  expect(await background()).toBe('rgb(255, 255, 255)');
  await page.emulateMedia({ colorScheme: 'dark' });
  expect(await background()).toBe('rgb(18, 22, 29)');
  await page.setViewportSize({ width: 360, height: 700 });
  expect(await page.evaluate('document.documentElement.scrollWidth')).toBe(360);
});

test.each([
  ['pagerank', 'a loop'],
  ['connected-components', 'a delta loop'],
  ['triangles', 'a join and a shared sub-plan'],
])('the picture of %s, with %s, is well-formed, and no stages overlap or lose text', async (example) => {
  const job = `${import.meta.dirname}/../../../examples/${example}.ts`;
  const { stdout } = await shellWith({ 'edges.csv': 'from,to\n1,2\n' }).run(
    `millrace explain '${job}' edges.csv --format svg`,
  );
  const page = await browser.newPage();
  await page.goto(`data:image/svg+xml;base64,${Buffer.from(stdout).toString('base64')}`, { timeout: 0 });
  const { cards, faults } = await page.evaluate(`(() => {
    const all = (selector, within = document) => [...within.querySelectorAll(selector)];
    const box = (element) => element.getBoundingClientRect();
    const meet = (a, b) => a.left < b.right && b.left < a.right && a.top < b.bottom && b.top < a.bottom;
    const cards = all('.card');
    const overlapping = cards.filter((a) => cards.some((b) => a !== b && meet(box(a), box(b))));
    const spilling = all('.operator').flatMap((operator) =>
      all('text', operator).filter((text) => box(text).width > box(all('rect', operator)[0]).width));
    return { cards: cards.length, faults: [...all('parsererror'), ...overlapping, ...spilling].map((e) => e.outerHTML) };
  })()`);
  expect(faults).toEqual([]);
  expect(cards).toBeGreaterThan(3);
});
