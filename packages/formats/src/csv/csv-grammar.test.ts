import fc from 'fast-check';
import { expect, test } from 'vitest';
import { read, rowsOf, write } from '../formats.fixture.ts';

/** The plain twin of the kernels that find cells: a character at a time, with no thought for speed. */
function referenceRows(input, width, { trim = false, keepEmptyRows = false } = {}) {
  const text = input === '' || input.endsWith('\n') ? input : `${input}\n`;
  const result = { rows: [], badLines: [], fatalLine: undefined };
  for (let at = 0; at < text.length; ) {
    const start = at;
    const line = text.slice(0, start).split(/\r\n|\r|\n/).length;
    const cells = [];
    let broken = false;
    do {
      const rest = text.slice(at);
      const quoted = /^ *"((?:[^"]|"")*)"(?!") *([^,\r\n]*)/.exec(rest);
      if (!quoted && /^ *"/.test(rest)) {
        if (/[\r\n]/.test(text.slice(start).replace(/\r?\n$/, ''))) result.fatalLine = line;
        else result.badLines.push(line);
        return result;
      }
      const [raw] = quoted ?? /^[^,\r\n]*/.exec(rest);
      const plain = trim ? raw.replace(/^ +| +$/g, '') : raw;
      cells.push(quoted ? quoted[1].replaceAll('""', '"') : plain === '' ? null : plain);
      broken ||= Boolean(quoted?.[2]);
      at += raw.length + 1;
    } while (text[at - 1] === ',');
    const whole = text.slice(start, at - 1);
    if (text.startsWith('\r\n', at - 1)) at++;
    if (broken && /[\r\n]/.test(whole)) return { ...result, fatalLine: line };
    if (/^[ ,]*$/.test(whole) && !(cells.length === width && (keepEmptyRows || width === 1))) continue;
    if (broken || cells.length !== width) result.badLines.push(line);
    else result.rows.push(cells);
  }
  return result;
}

async function expectAsReference(body, width, options, reading) {
  const names = Array.from({ length: width }, (_, i) => `c${i}`);
  // Enough plain rows come first for the dialect not to depend on the rest.
  const text = `${names.join(',')}\n`.repeat(41) + body;
  const columns = Object.fromEntries(names.map((name) => [name, 'string?']));
  const expected = referenceRows(text, width, options);
  const got = await read(
    'csv',
    text,
    { ...options, columns, delimiter: ',', skip: 0, onBadRow: 'skip' },
    reading,
  ).catch((error) => ({ error }));
  expect(got.error?.place.line, got.error?.message).toBe(expected.fatalLine);
  if (got.error) return;
  expect(got.rows.map(Object.values)).toEqual(expected.rows.slice(1));
  expect(got.skipped.map(({ line }) => line)).toEqual(expected.badLines);
}

const reading = fc.record({ bytes: fc.constantFrom(23, 64, 150, 1e6, 1e6), exact: fc.boolean(), stream: fc.boolean() });
const options = fc.record({ trim: fc.boolean(), keepEmptyRows: fc.boolean() });
const piece = fc.constantFrom(
  'a',
  'é',
  '😀',
  ' ',
  ',',
  ',',
  '"',
  '""',
  '\n',
  '\r\n',
  '\r',
  'longer than sixteen bytes',
);
const cell = fc.array(piece, { maxLength: 4 }).map((pieces) => pieces.join(''));
const quote = (text) => `"${text.replaceAll('"', '""')}"`;

test('any bytes read as the reference reads them', async () => {
  const body = fc.array(piece, { maxLength: 80, size: 'max' }).map((pieces) => pieces.join(''));
  await fc.assert(fc.asyncProperty(body, fc.integer({ min: 1, max: 3 }), options, reading, expectAsReference), {
    seed: 1,
    numRuns: 400,
  });
});

test('well-formed files, and those with one slip, read as the reference reads them', async () => {
  const written = fc.oneof(
    cell.map(quote),
    cell.map((text) => text.replace(/[",\r\n]/g, 'x')),
  );
  const rows = fc.array(fc.tuple(written, written, written, fc.constantFrom('\n', '\r\n')), {
    maxLength: 25,
    size: 'max',
  });
  const property = fc.asyncProperty(
    rows,
    fc.option(piece, { freq: 2 }),
    fc.nat(),
    options,
    reading,
    (table, slip, at, given, how) => {
      const characters = [...table.map((row) => row.slice(0, 3).join(',') + row[3]).join('')];
      characters.splice(at % (characters.length + 1), 0, slip ?? '');
      return expectAsReference(characters.join(''), 3, given, how);
    },
  );
  await fc.assert(property, { seed: 2, numRuns: 400 });
});

test('a long run of plain rows, with a slip or two anywhere in it, reads as the reference reads it', async () => {
  const plain = fc.constantFrom('a', '7', 'é', 'a b', 'abcdefg', 'longer than sixteen bytes');
  const slip = fc.tuple(
    fc.nat(),
    fc.integer({ min: 0, max: 2 }),
    fc.oneof(piece, fc.constantFrom('', '\n,,\n', '\n , \n')),
  );
  const property = fc.asyncProperty(
    fc.array(plain, { minLength: 60, maxLength: 150, size: 'max' }),
    fc.integer({ min: 1, max: 3 }),
    fc.array(slip, { maxLength: 2 }),
    options,
    (cells, width, slips, given) => {
      const characters = cells.flatMap((text, i) => [...text, (i + 1) % width === 0 ? '\n' : ',']);
      for (const [at, removed, added] of slips) characters.splice(at % characters.length, removed, added);
      return expectAsReference(characters.join(''), width, given, { bytes: 1e6 });
    },
  );
  await fc.assert(property, { seed: 4, numRuns: 500 });
});

test('a character, a CRLF or a quoted row that a split cuts is whole, at every split size', async () => {
  const text = 'id,text\r\n1,"x\r\n2,fake\r\n3,""row"\r\n4,😀é\r\n5,5" nail\r\n6,"\n"\r7,end';
  const expected = [
    [1, 'x\r\n2,fake\r\n3,"row'],
    [4, '😀é'],
    [5, '5" nail'],
    [6, '\n'],
    [7, 'end'],
  ];
  let redone = 0;
  for (let bytes = 1; bytes <= text.length + 5; bytes++) {
    for (const how of [{}, { exact: true }, { stream: true }]) {
      const result = await read('csv', text, {}, { bytes, ...how });
      expect(result.rows.map(Object.values)).toEqual(expected);
      if (how.exact || how.stream) expect(result.redone).toBe(0);
      redone += result.redone;
    }
  }
  expect(redone).toBeGreaterThan(0);
});

test('what is written is read back, through a window of any size', async () => {
  const record = fc.record({ a: fc.option(cell), b: cell, c: fc.option(fc.double()) }, { noNullPrototype: true });
  const columns = { a: 'string?', b: 'string', c: 'number?' };
  const property = fc.asyncProperty(
    fc.array(record, { maxLength: 30 }),
    fc.integer({ min: 260, max: 400 }),
    fc.constantFrom('csv', 'tsv'),
    async (records, maxRecordSize, format) => {
      const file = await write(format, [records], {}, { fields: ['a', 'b', 'c'] });
      const expected = records.map((each) => ({ ...each, c: each.c === 0 ? 0 : each.c }));
      expect(await rowsOf(format, file, { columns, maxRecordSize, skip: 0 })).toEqual(expected);
    },
  );
  await fc.assert(property, { seed: 3, numRuns: 150 });
});
