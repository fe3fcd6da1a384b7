// Remakes docs/images/report.png and docs/images/plan.svg from real runs of the built command.
import { execFileSync } from 'node:child_process';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { launchChromium } from './chromium.mjs';

const IMAGES = join(import.meta.dirname, '../../../docs/images');
const FILES = {
  'visits.csv': csv('user,page,seconds', 2_000_000, (i) => [
    i % 5 < 4 ? 'guest' : `u${(i * 7919) % 4001}`,
    i % 997,
    i % 61,
  ]),
  'orders.csv': csv('customer,status,amount', 1000, (i) => [i % 100, i % 9 ? 'paid' : 'open', i]),
  'customers.csv': csv('customer,country', 100, (i) => [i, ['NO', 'PE', 'JP'][i % 3]]),
  'sessions.ts': `import { readCsv } from 'millrace';

export default ([visits]: string[]) =>
  readCsv(visits)
    .groupBy('user')
    .mapGroup((visits, user) => ({ user, pages: new Set([...visits].map((visit) => visit.page)).size }))
    .sortBy('pages');
`,
  'revenue.ts': `import { readCsv, sum } from 'millrace';

export default ([orders, customers]: string[]) =>
  readCsv(orders)
    .filter((order) => order.status === 'paid')
    .map(({ customer, amount }) => ({ customer, net: amount * 0.8 }))
    .join(readCsv(customers), { on: 'customer' })
    .groupBy('country')
    .aggregate({ revenue: sum('net') });
`,
};

function csv(header, count, cellsOf) {
  return `${header}\n${Array.from({ length: count }, (_, i) => `${cellsOf(i)}\n`).join('')}`;
}

const cwd = mkdtempSync(join(tmpdir(), 'millrace-images-'));
const millrace = (line) =>
  execFileSync(process.execPath, [join(import.meta.dirname, '../bin/millrace.js'), ...line.split(' ')], { cwd });
try {
  for (const [name, text] of Object.entries(FILES)) writeFileSync(join(cwd, name), text);
  writeFileSync(join(IMAGES, 'plan.svg'), millrace('explain revenue.ts orders.csv customers.csv -p 2 --format svg'));
  millrace('run sessions.ts visits.csv -o pages.csv -p 2 --memory 256MiB --report report.html');
  const browser = await launchChromium();
  const page = await browser.newPage({ viewport: { width: 1000, height: 800 } });
  await page.goto(pathToFileURL(join(cwd, 'report.html')).href);
  const { y, height } = await page.locator('.exchanges').first().boundingBox();
  const clip = { x: 0, y: 0, width: 1000, height: Math.round(y + height + 9) };
  await page.screenshot({ path: join(IMAGES, 'report.png'), fullPage: true, clip });
  await browser.close();
} finally {
  rmSync(cwd, { recursive: true });
}
