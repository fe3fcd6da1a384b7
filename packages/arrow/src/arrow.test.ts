import { readFileSync } from 'node:fs';
import * as library from 'apache-arrow';
import lz4 from 'lz4js';
import { describe, expect, test } from 'vitest';
import { EVERY_TYPE, readFiles, saved, times, writeFile } from '../../codec/src/tables/tables.fixture.ts';
import { arrow } from './index.ts';

const { makeData, makeVector, Table, tableFromArrays, tableFromIPC, tableToIPC, vectorFromArray } = library;
const read = (paths, reading) => readFiles(arrow, paths, reading);
const write = (tasks, writing) => writeFile(arrow, tasks, writing);
const SMALL = { share: 2 ** 19 };

describe.each(['file', 'stream'])("the library's %s", (kind) => {
  const fileOf = (table) => saved(tableToIPC(table, kind));

  test('has every type', async () => {
    const raw = (type, data) => makeVector(makeData({ type, length: 1, data }));
    const table = new Table({
      int: vectorFromArray([-5], new library.Int8()),
      long: vectorFromArray([2n ** 64n - 1n], new library.Uint64()),
      safe: vectorFromArray([7n], new library.Int64()),
      half: vectorFromArray([1.5], new library.Float16()),
      large: vectorFromArray(['é'], new library.LargeUtf8()),
      view: vectorFromArray(['longer than twelve bytes'], new library.Utf8View()),
      coded: vectorFromArray(['a']),
      none: vectorFromArray([null], new library.Null()),
      fixed: vectorFromArray([[1, 2]], new library.FixedSizeList(2, new library.Field('item', new library.Int32()))),
      decimal: raw(new library.Decimal(2, 10), Int32Array.of(-1999, -1, -1, -1)),
      day: raw(new library.DateDay(), Int32Array.of(1)),
      at: raw(new library.TimestampNanosecond(), BigInt64Array.of(-1n)),
      time: raw(new library.TimeMillisecond(), Int32Array.of(3_723_500)),
      span: raw(new library.DurationMicrosecond(), BigInt64Array.of(1500n)),
    });
    expect((await read(fileOf(table))).rows).toEqual([
      {
        int: -5,
        long: 2n ** 64n - 1n,
        safe: 7,
        half: 1.5,
        large: 'é',
        view: 'longer than twelve bytes',
        coded: 'a',
        none: null,
        fixed: [1, 2],
        decimal: -19.99,
        day: new Date('1970-01-02'),
        at: new Date(-1),
        time: '01:02:03.5',
        span: 1.5,
      },
    ]);
  });

  test('is split by record batch, each with its dictionary', async () => {
    const rows = times(9000, (i) => ({ i: i % 11 ? i : null, word: `w${i % 7}`, text: i % 5 ? `é${i}` : null }));
    const column = (name, type) =>
      vectorFromArray(
        rows.map((row) => row[name]),
        type,
      );
    const whole = new Table({ i: column('i'), word: column('word'), text: column('text', new library.Utf8()) });
    const path = fileOf(whole.slice(0, 3001).concat(whole.slice(3001, 3002), whole.slice(3002)));
    expect(await read(path, { bytes: 1 })).toMatchObject({ rows, splits: 3 });
    expect((await read(path, { members: ['word'], stream: true })).rows).toEqual(rows.map(({ word }) => ({ word })));
    const sample = (await read(path, { pieces: [3, 2000] })).rows;
    expect([sample.length > 20, sample.length < 1000]).toEqual([true, true]);
  });

  test('is refused when it is cut short', async () => {
    const file = saved(tableToIPC(tableFromArrays({ a: new Int32Array(100) }), kind).subarray(0, -50));
    await expect(read(file)).rejects.toMatchObject({ code: 'BAD_ROW', place: { file } });
  });

  test('is refused by naming a type that has no value here', async () => {
    const span = makeVector(makeData({ type: new library.IntervalYearMonth(), length: 1, data: Int32Array.of(1) }));
    await expect(read(fileOf(new Table({ span })))).rejects.toMatchObject({
      code: 'UNSUPPORTED',
      message: expect.stringMatching(/'span'.*Interval/),
    });
  });
});

test('a stream may replace its dictionaries', async () => {
  const type = new library.Dictionary(new library.Utf8(), new library.Int32());
  const [first, second] = [['a', 'b'], ['c']].map((words) => new Table({ word: vectorFromArray(words, type) }));
  const { rows } = await read(saved(tableToIPC(first.concat(second), 'stream')), { bytes: 1 });
  expect(rows.map(({ word }) => word)).toEqual(['a', 'b', 'c']);
});

test('reads LZ4, which is what Feather files mostly have', async () => {
  const { compressionRegistry, CompressionType, RecordBatchFileWriter } = library;
  const compressionType = CompressionType.LZ4_FRAME;
  compressionRegistry.set(compressionType, { ...compressionRegistry.get(compressionType), encode: lz4.compress });
  const bytes = RecordBatchFileWriter.writeAll(tableFromArrays({ a: new Int32Array(5000).fill(3) }), {
    compressionType,
  }).toUint8Array(true);
  expect(bytes.length).toBeLessThan(5000);
  expect((await read(saved(bytes))).rows).toEqual(times(5000, () => ({ a: 3 })));
});

test.each(['', 'a,b\n1,2\n3,4\n'])('names a file that holds %j', async (text) => {
  const file = saved(text);
  await expect(read(file)).rejects.toMatchObject({ code: 'BAD_ROW', place: { file } });
});

describe('a written file', () => {
  test('has every type', async () => {
    const path = await write([EVERY_TYPE]);
    const table = tableFromIPC(readFileSync(path));
    expect(table.schema.fields.map(({ type }) => String(type)).slice(0, 7)).toEqual([
      'Float64',
      'Utf8',
      'Bool',
      'Int64',
      'Timestamp<MILLISECOND, UTC>',
      'Binary',
      'List<Float64>',
    ]);
    for (const name of ['number', 'text', 'flag', 'big'])
      expect([...table.getChild(name)]).toEqual(EVERY_TYPE.map((row) => row[name]));
    expect(JSON.stringify(table.getChild('struct'))).toBe(JSON.stringify(EVERY_TYPE.map(({ struct }) => struct)));
    expect((await read(path)).rows).toEqual(EVERY_TYPE);
  });

  test("has its tasks' rows end to end, and is a stream too after its first eight bytes", async () => {
    const rows = times(40_000, (i) => ({ i, text: `t${i}` }));
    const bytes = readFileSync(await write([[], rows.slice(0, 25_000), [], rows.slice(25_000)], SMALL));
    for (const table of [tableFromIPC(bytes), new Table([...library.RecordBatchReader.from(bytes.subarray(8))])]) {
      expect(table.batches.length).toBeGreaterThan(3);
      expect(JSON.stringify(table.toArray())).toBe(JSON.stringify(rows));
    }
  });

  test('has the columns of the first task, with nulls where a later one lacks them', async () => {
    const { rows } = await read(await write([[{ a: 1, b: 2 }], [{ b: 3 }], [{ b: 4, a: null }]]));
    expect(rows).toEqual([
      { a: 1, b: 2 },
      { a: null, b: 3 },
      { a: null, b: 4 },
    ]);
  });

  test('names a field or a type that shows late, unless it was declared', async () => {
    const early = times(20_000, () => ({ a: 1 }));
    for (const [late, column] of [
      [{ a: 1, b: 2 }, 'b'],
      [{ a: 'x' }, 'a'],
    ]) {
      for (const tasks of [[[...early, late]], [early, [late]]]) {
        await expect(write(tasks, SMALL)).rejects.toMatchObject({ code: 'BAD_VALUE', place: { column } });
      }
    }
    const options = { columns: ['a', 'b'], types: { b: 'number' } };
    expect((await read(await write([[{ a: 1 }], [{ b: 2 }]], { options }))).rows).toEqual([
      { a: 1, b: null },
      { a: null, b: 2 },
    ]);
  });

  test('has its columns when it has no rows', async () => {
    const { rows, facts } = await read(await write([[]], { fields: ['a', 'b'] }));
    expect([rows, facts.schema.shape.fields]).toEqual([[], ['a', 'b']]);
  });
});
