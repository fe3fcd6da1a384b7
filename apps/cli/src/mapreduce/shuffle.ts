import { type DataSet, desc } from '@millrace/engine';
import { functionFrom } from '../files/self-contained.ts';
import { hadoopClass, type StreamingJob } from './flags.ts';
import { bytesOf, hashOfBytes, hashOfString, type KeyField, keyFieldsOf, numericRank, pieceOf } from './key-fields.ts';
import type { Pair } from './pairs.ts';
import type { Properties, PropertyName } from './properties.ts';

const KEY = 0;
const PARTITION_OPTIONS = 'mapreduce.partition.keypartitioner.options';
const PARTITION_COUNT = 'num.key.fields.for.partition';
const COMPARATOR = 'mapreduce.job.output.key.comparator.class';
const ORDER_OPTIONS = 'mapreduce.partition.keycomparator.options';

/** The text of an expression for one field of the variable `bytes`. */
function pieceSource(properties: Properties, field: KeyField): string {
  const separator = bytesOf(properties.separator('mapreduce.map.output.key.field.separator'));
  return `(${pieceOf})(bytes, ${JSON.stringify(separator)}, ${JSON.stringify(field)})`;
}

/** Hadoop's `KeyFieldBasedPartitioner`. */
function fieldPartitioner(properties: Properties): (key: string, n: number) => number {
  const count = properties.count(PARTITION_COUNT, 1, 0);
  const fields = keyFieldsOf(
    PARTITION_OPTIONS,
    count > 0 ? `-k1,${count}` : (properties.text(PARTITION_OPTIONS) ?? ''),
  );
  const pieces = fields.map((field) => `(${pieceSource(properties, field)} ?? '')`);
  const hash = fields.length === 0 ? `(${hashOfString})(key)` : `(${hashOfBytes})(${pieces.join(' + ')})`;
  return functionFrom(`(key, n) => { const bytes = (${bytesOf})(key); return (${hash} & 0x7fffffff) % n; }`);
}

/** Hadoop's `KeyFieldBasedComparator`, as keys to sort by. A field that a key lacks sorts before any other. */
function fieldOrder(properties: Properties) {
  return keyFieldsOf(ORDER_OPTIONS, properties.text(ORDER_OPTIONS) ?? '').map((field) => {
    const rank = functionFrom<(pair: Pair) => string>(`(pair) => {
      const bytes = (${bytesOf})(pair[0]);
      const piece = ${pieceSource(properties, field)};
      return piece === null ? '' : ${field.numeric ? `(${numericRank})(piece)` : "'+' + piece"};
    }`);
    return field.reverse ? desc(rank) : rank;
  });
}

/** Sends each pair to the reducer that Hadoop would. */
export function partitioned(pairs: DataSet<Pair>, job: StreamingJob): DataSet<Pair> {
  const partitioner = job.partitionsByFields ? fieldPartitioner(job.properties) : 'hadoop';
  return job.reducers === 1 ? pairs.rebalance(1) : pairs.partitionCustom(partitioner, KEY, job.reducers);
}

/** Puts each partition in Hadoop's order. Strings sort by code point, which is the order of their UTF-8. */
export function sorted(pairs: DataSet<Pair>, { properties }: StreamingJob): DataSet<Pair> {
  const comparator = properties.text(COMPARATOR);
  if (comparator !== undefined) hadoopClass(COMPARATOR, comparator, 'KeyFieldBasedComparator');
  const order = comparator === undefined ? [] : fieldOrder(properties);
  return pairs.sortPartition(order.length > 0 ? order : KEY);
}

/** Hadoop passes over these options in silence when their class is not named. */
export function idleOptions({ properties, partitionsByFields }: StreamingJob): string[] {
  const idle = (name: PropertyName, needs: string) =>
    properties.text(name) === undefined ? [] : [`As in Hadoop, ${name} does nothing without ${needs}.`];
  const partitioner = '-partitioner org.apache.hadoop.mapred.lib.KeyFieldBasedPartitioner';
  const comparator = `-D ${COMPARATOR}=org.apache.hadoop.mapred.lib.KeyFieldBasedComparator`;
  return [
    ...(partitionsByFields ? [] : [...idle(PARTITION_OPTIONS, partitioner), ...idle(PARTITION_COUNT, partitioner)]),
    ...(properties.text(COMPARATOR) === undefined ? idle(ORDER_OPTIONS, comparator) : []),
  ];
}
