// `npm run test:hadoop` runs this, with HADOOP_JARS set.
import { execFileSync } from 'node:child_process';
import { mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import fc from 'fast-check';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { shellWith } from '../shell.fixture.ts';

const LIB = 'org.apache.hadoop.mapred.lib';
const PARTITIONER = 'mapred.partitioner.class';

const word = fc.string({ unit: fc.constantFrom(...'abB 0~\x01é～😀'), maxLength: 4 });
// Hadoop tells 03 from 3, though not 03.0 from 3.0. So no number here is written both with and without zeros in front.
const number = fc.stringMatching(/^-?([1-9]?[0-9]|00[1-9]{3}|9007199254740[0-9]{3}|[19]{25})(\.[0159]{1,3})?$/);
const keysOf = (fields, separator) => fc.sample(fields, { seed: 9, numRuns: 2000 }).map((key) => key.join(separator));
const ragged = (separator) => keysOf(fc.array(word, { maxLength: 5 }), separator);
const numbered = keysOf(fc.tuple(fc.constantFrom('x', 'é', ''), number, number), ',');

const separated = (separator) => ({ 'map.output.key.field.separator': separator });
const byFields = (options) => ({
  [PARTITIONER]: `${LIB}.KeyFieldBasedPartitioner`,
  ...(options && { 'mapreduce.partition.keypartitioner.options': options }),
});
const ordered = (options) => ({
  'mapreduce.job.output.key.comparator.class': `${LIB}.KeyFieldBasedComparator`,
  'mapreduce.partition.keycomparator.options': options,
});

const CASES = [
  ['the defaults', ragged(','), {}],
  ['one reducer', ragged(','), { 'mapreduce.job.reduces': 1 }],
  ['key-field classes with no fields', ragged(','), { ...byFields(), ...ordered('-r') }],
  ['whole fields', ragged('\t'), { ...byFields('-k1,2'), ...ordered('-k1,1r -k 2,3') }],
  ['bytes of fields', ragged('.'), { ...separated('.'), ...byFields('-k2.2,3.1 -k1,1'), ...ordered('-k1.2,2.3') }],
  ['open ends', ragged('.'), { ...separated('.'), ...byFields('-k3'), ...ordered('-r -k2') }],
  ['a count of fields', ragged(','), { ...separated(','), ...byFields(), 'num.key.fields.for.partition': 2 }],
  ['a long separator', ragged('::'), { ...separated('::'), ...byFields('-k2,3'), ...ordered('-k2,2') }],
  ['numbers', numbered, { ...separated(','), ...byFields('-k1,1'), ...ordered('-k2,2n -k3nr') }],
  ['shared letters', numbered, { ...separated(','), 'mapreduce.job.reduces': 1, ...ordered('-nr -k1,1r -k3,3') }],
].map(([name, keys, settings]) => ({ name, keys, settings: { 'mapreduce.job.reduces': 7, ...settings } }));

describe.skipIf(!process.env.HADOOP_JARS)("parts and their order are those of Hadoop's classes", () => {
  let root = '';
  afterAll(() => rmSync(root, { recursive: true }));
  beforeAll(() => {
    root = mkdtempSync(join(tmpdir(), 'hadoop-test-'));
    for (const { name, keys, settings } of CASES) {
      const lines = Object.entries(settings).map((setting) => setting.join('='));
      mkdirSync(join(root, name));
      writeFileSync(join(root, name, 'keys'), `${keys.join('\n')}\n`);
      writeFileSync(join(root, name, 'settings'), lines.join('\n'));
    }
    const java = ['-XX:TieredStopAtLevel=1', '-XX:+UseSerialGC', '-cp', join(process.env.HADOOP_JARS, '*')];
    const program = join(import.meta.dirname, 'Shuffle.java');
    execFileSync('java', [...java, program, ...CASES.map(({ name }) => name)], { cwd: root, stdio: 'pipe' });
  }, 600_000);

  test.for(CASES)('$name', { timeout: 300_000 }, async ({ name, keys, settings }) => {
    const flags = Object.entries(settings).map(([property, value]) =>
      property === PARTITIONER ? `-partitioner ${value}` : `-D '${property}=${value}'`,
    );
    const { stdout, stderr } = await shellWith({ keys: `${keys.join('\n')}\n` }).run(
      `millrace mapreduce -input keys -output out -mapper cat ${flags.join(' ')} \\
        -D stream.num.map.output.key.fields=9 -D mapreduce.output.textoutputformat.separator= \\
        && cd out && for part in part-*; do echo $part; cat $part; done`,
    );
    expect(stdout, stderr).toBe(readFileSync(join(root, name, 'expected'), 'utf8'));
  });
});
