import { rmSync, statSync } from 'node:fs';
import { gzipSync } from 'node:zlib';
import { from, read } from 'millrace';
import { describe, expect, it } from 'vitest';
import { failure, sandbox } from './sandbox.fixture.ts';

const uuid = (n) => `f1cb1cf9-7a73-439c-b0ea-dcba5c2280a${n}`;
const numbersIn = (paths) =>
  read(paths)
    .map((row) => row.n)
    .sortBy()
    .collect();
const refused = (reason) => ({ code: 'UNSUPPORTED', message: expect.stringMatching(reason) });

describe('a Delta Lake table', () => {
  const name = (n) => `k=a%3Ab/part-00000-${uuid(n)}-c000.snappy.parquet`;
  const add = (n, more) => ({ add: { path: encodeURI(name(n)), ...more } });
  const remove = (n) => ({ remove: { path: encodeURI(name(n)) } });
  const commit = (version) => `lake/t/_delta_log/${String(version).padStart(20, '0')}.json`;

  /** It has the files 1 to 4, whatever its log says. */
  async function table(...commits) {
    const { path, file } = sandbox();
    for (const n of [1, 2, 3, 4]) await from([{ n }]).write(path(`lake/t/${name(n)}`));
    for (const [version, actions] of commits.entries())
      file(commit(version), actions.map((action) => `${JSON.stringify(action)}\n`).join(''));
    return path;
  }

  it('gives the files that its log has added and not removed, however it is named', async () => {
    const path = await table([add(1), add(2)], [add(3), remove(1)]);
    for (const pattern of ['lake/t', 'lake/t/', 'lake', 'lake/t/k=a%3Ab', 'lake/*/**/*.parquet'])
      expect(await numbersIn(path(pattern)), pattern).toEqual([2, 3]);
    expect(await numbersIn(path(`lake/t/${name(1)}`))).toEqual([1]);
  });

  it('is a plain folder without a log, and is refused with only part of one', async () => {
    expect(await numbersIn((await table())('lake/t'))).toEqual([1, 2, 3, 4]);
    const path = await table([add(1)], [add(2)]);
    rmSync(path(commit(0)));
    expect(await failure(numbersIn(path('lake/t/*/*.parquet')))).toMatchObject(refused(/every commit/));
  });

  it.each([
    [/deletion vectors/, [add(1, { deletionVector: { cardinality: 1 } }), remove(1)]],
    [/other names/, [{ metaData: { configuration: { 'delta.columnMapping.mode': 'name' } } }]],
    [/feature catalogManaged/, [{ protocol: { readerFeatures: ['timestampNtz', 'catalogManaged'] } }]],
    [/other folders/, [{ add: { path: 's3://other/a.parquet' } }]],
  ])('is refused where its files do not tell all: %s', async (reason, actions) => {
    const path = await table([add(1)], actions);
    expect(await failure(numbersIn(path('lake/t')))).toMatchObject(refused(reason));
  });
});

describe('an Iceberg table', () => {
  const name = (n) => `t/data/k=1/00000-0-${uuid(n)}.parquet`;

  async function table({ summary, column = 'n' } = {}) {
    const { path, file } = sandbox();
    for (const n of [1, 2]) await from([{ n }]).write(path(name(n)));
    const size = statSync(path(name(1))).size + statSync(path(name(2))).size;
    const totals = { 'total-data-files': '2', 'total-delete-files': '0', 'total-files-size': `${size}`, ...summary };
    const schemas = ['n', column].map((name, id) => ({ 'schema-id': id, fields: [{ id: 1, name, type: 'long' }] }));
    const text = `{"current-snapshot-id":8523161609971325993,"current-schema-id":1,"schemas":${JSON.stringify(schemas)},
      "snapshots":[{"snapshot-id":8523161609971325992},{"snapshot-id":8523161609971325993,"summary":${JSON.stringify(totals)}}]}`;
    file('t/metadata/v9.metadata.json', '{}');
    file('t/metadata/v10.gz.metadata.json', gzipSync(text));
    return path;
  }

  it('is read while all its files are current', async () => {
    const path = await table();
    for (const pattern of ['t', 't/data', 't/**/*.parquet']) expect(await numbersIn(path(pattern))).toEqual([1, 2]);
  });

  it.each([
    [/current snapshot/, { summary: { 'total-data-files': '1' } }],
    [/current snapshot/, { summary: { 'total-files-size': '1' } }],
    [/deleted rows/, { summary: { 'total-delete-files': '1' } }],
    [/renamed/, { column: 'm' }],
  ])('is refused otherwise: %s', async (reason, change) => {
    const path = await table(change);
    for (const pattern of ['t', 't/data/k=1', 't/**/*.parquet'])
      expect(await failure(numbersIn(path(pattern)))).toMatchObject(refused(reason));
    expect(await numbersIn([path(name(1)), path(name(2))])).toEqual([1, 2]);
  });
});

it('a Hudi table is refused, but not a file of it', async () => {
  const { path } = sandbox();
  const file = path(`t/2024/${uuid(1)}-0_0-21-28_20240301102030123.parquet`);
  await from([{ n: 1 }]).write(file);
  expect(await failure(numbersIn(path('t')))).toMatchObject(refused(/Hudi/));
  expect(await numbersIn(file)).toEqual([1]);
});
