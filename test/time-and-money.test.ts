import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { from, read } from 'millrace';
import { expect, test } from 'vitest';
import { scratchFolder } from './files.fixture.ts';

const INLINE = { executor: 'inline', onReport() {} };

function fileWith(name, text) {
  const path = join(scratchFolder(), name);
  writeFileSync(path, text);
  return path;
}

async function written(set, name, options) {
  const path = join(scratchFolder(), name);
  await set.write(path, { ...options, ...INLINE });
  return readFileSync(path, 'utf8');
}

// The instants are DuckDB's, for `timezone(zone, TIMESTAMP '…')`.
test.each([
  ['Europe/Oslo', '2024-03-31 01:59:59', '2024-03-31T00:59:59.000Z'],
  ['Europe/Oslo', '2024-03-31 02:30:00', '2024-03-31T01:30:00.000Z'],
  ['Europe/Oslo', '2024-03-31 03:00:00', '2024-03-31T01:00:00.000Z'],
  ['Europe/Oslo', '2024-10-27 01:59:59', '2024-10-26T23:59:59.000Z'],
  ['Europe/Oslo', '2024-10-27 02:30:00', '2024-10-27T01:30:00.000Z'],
  ['America/New_York', '2024-11-03 01:30:00', '2024-11-03T06:30:00.000Z'],
  ['Australia/Lord_Howe', '2024-10-06 02:15:00', '2024-10-05T15:45:00.000Z'],
  ['Europe/Oslo', '2024-07-01 12:00:00-05:00', '2024-07-01T17:00:00.000Z'],
])('in %s, %s is %s', async (timeZone, cell, instant) => {
  for (const path of [fileWith('a.csv', `at\n${cell}\n`), fileWith('a.jsonl', `{"at":"${cell}"}\n`)]) {
    expect(await read(path, { types: { at: 'date' }, timeZone }).collect(INLINE)).toEqual([{ at: new Date(instant) }]);
  }
});

test('a zone moves instants alone, in and out, and each column has its pattern', async () => {
  const path = fileWith('a.csv', 'at,day,wall\n27/10/2024 01:30,20241027,2024-10-27 01:30:00\n,20241028,\n');
  const dateFormat = { at: 'DD/MM/YYYY HH:mm', day: 'YYYYMMDD' };
  const rows = read(path, {
    dateFormat,
    types: { day: 'day', wall: 'timestamp?' },
    timeZone: 'Europe/Oslo',
    keepText: true,
  });
  expect(await written(rows, 'b.csv', { timeZone: 'America/Lima' })).toBe(
    'at,day,wall\n2024-10-26T18:30:00.000-05:00,2024-10-27,2024-10-27T01:30:00.000\n,2024-10-28,\n',
  );
  expect(
    await written(rows.limit(1), 'b.csv', {
      timeZone: 'Asia/Kolkata',
      dateFormat: { at: 'MMM D, YYYY h:mm A ZZ', day: '%d.%m.%y' },
    }),
  ).toBe('at,day,wall\n"Oct 27, 2024 5:00 AM +0530",27.10.24,2024-10-27T01:30:00.000\n');
});

test('nested dates are written in the zone too, and the two half past twos differ', async () => {
  const rows = from([{ times: [new Date('2024-10-27T00:30Z'), new Date('2024-10-27T01:30Z')] }, { n: 1 }]);
  expect(await written(rows, 'a.jsonl', { timeZone: 'Europe/Oslo', dateFormat: 'HH:mmZ' })).toBe(
    '{"times":["02:30+02:00","02:30+01:00"]}\n{"n":1}\n',
  );
});

test('an unknown zone, pattern or column is refused', async () => {
  const rows = from([{ at: new Date(0) }]);
  await expect(written(rows, 'a.csv', { timeZone: 'Oslo' })).rejects.toThrow(/timeZone.*Europe\/Oslo/);
  await expect(written(rows, 'a.csv', { dateFormat: '?' })).rejects.toThrow(/dateFormat/);
  await expect(written(rows.select('at'), 'a.csv', { dateFormat: { when: 'YYYY' } })).rejects.toThrow(/'when'/);
});

const amounts = (cells, options) => {
  const path = fileWith('a.csv', `id,paid\n${cells.map((cell) => `1,"${cell}"\n`).join('')}`);
  return read(path, { types: { paid: 'decimal(9,2)' }, ...options })
    .map((row) => row.paid)
    .collect(INLINE);
};

test('a decimal may be written as money', async () => {
  expect(await amounts(['$19.99', '(19.99)', '-$1,249.50', '$-5', '($0.10)', '$ (7.00)', '$3', '$.50'])).toEqual([
    19.99, -19.99, -1249.5, -5, -0.1, -7, 3, 0.5,
  ]);
  expect(await amounts(['19,99 €', '1.249,50€'], { decimal: ',' })).toEqual([19.99, 1249.5]);
  expect(await amounts(['US$3', '4'])).toEqual([3, 4]);
});

test('two currencies in one decimal column are refused, whichever tasks read them', async () => {
  const cells = [...Array(300).fill('$1.00'), '2.00', '5.00 €'];
  const refused = {
    code: 'AMBIGUOUS_INPUT',
    message: expect.stringMatching(/line 303.* in €.*line 2 is in \$.*`types/),
  };
  for (const options of [{}, { splitSize: 200 }, { onBadRow: 'skip' }])
    await expect(amounts(cells, options)).rejects.toMatchObject(refused);
  const files = ['US$1', 'A$1'].map((paid, i) => fileWith(`${i}.jsonl`, `${JSON.stringify({ paid })}\n`));
  await expect(read(files, { types: { paid: 'decimal(9,2)' } }).collect(INLINE)).rejects.toThrow(
    /1.jsonl, line 1.* A\$/,
  );
  expect(await amounts(['$1', '€1.999'], { onBadRow: 'skip' })).toEqual([1]);
});

test.each([
  ['$1,249', /thousands/],
  ['(-5.00)', /not a decimal/],
  ['$5€', /not a decimal/],
  ['$1.999', /too many digits/],
])('%s is refused as money', async (cell, message) => {
  await expect(amounts(['1.50', cell])).rejects.toThrow(message);
});
