import { suggestNames } from '@millrace/engine/internal';
import { UsageError } from '../failure.ts';
import { splitPair } from '../flag-values.ts';
import { Properties } from './properties.ts';

export type HadoopFlags = readonly (readonly [flag: string, value: string | undefined])[];

/** A Hadoop Streaming command line. Without a mapper or a reducer, lines pass that step unchanged. */
export interface StreamingJob {
  readonly inputs: readonly string[];
  readonly output: string;
  readonly mapper?: string;
  readonly combiner?: string;
  readonly reducer?: string;
  readonly reducers: number;
  readonly partitionsByFields: boolean;
  readonly files: readonly string[];
  readonly env: Readonly<Record<string, string>>;
  readonly properties: Properties;
}

const SUPPORTED = [
  ...['-input', '-output', '-mapper', '-combiner', '-reducer', '-numReduceTasks', '-partitioner'],
  ...['-files', '-file', '-cmdenv', '-D', '-jobconf', '-inputformat', '-outputformat'],
];

/** A comma inside the braces of a glob does not end a path. */
const BETWEEN_PATHS = /,(?![^{]*\})/;

/** Which of `names` a class of Hadoop's is, in whichever of its packages. Any other class is refused. */
export function hadoopClass<const Name extends string>(where: string, given: string, ...names: Name[]): Name {
  const name = names.find((each) => each === given.replace(/^org\.apache\.hadoop\.([a-z]+\.)+/, ''));
  if (name !== undefined) return name;
  throw new UsageError(`${where} ${given} is not supported. Of Java's classes, it takes only ${names.join(' and ')}.`);
}

/** Returns nothing for the class that passes its input on. */
function commandOf(flag: string, given: string | undefined, identity: string): string | undefined {
  if (given?.toLowerCase() === 'aggregate' && flag === '-reducer') {
    throw new UsageError('-reducer aggregate is not supported. Give a command, or use millrace group.');
  }
  if (!given?.startsWith('org.apache.hadoop.')) return given;
  hadoopClass(flag, given, identity);
  return undefined;
}

function pairOf(flag: string, text: string): [string, string] {
  const pair = splitPair(text);
  if (!pair) throw new UsageError(`${flag} has '${text}'. Write it like ${flag} name=value.`);
  return pair;
}

export function streamingJobOf(flags: HadoopFlags): StreamingJob {
  const given = flags.map(([flag, value]) => {
    if (!SUPPORTED.includes(flag)) {
      throw new UsageError(`The option ${flag} is not supported. ${suggestNames(flag, SUPPORTED, 'options')}`);
    }
    if (!value || SUPPORTED.includes(value)) throw new UsageError(`${flag} needs a value.`);
    return { flag, value };
  });
  const all = (...names: string[]) => given.filter(({ flag }) => names.includes(flag)).map(({ value }) => value);
  const one = (name: string): string | undefined => {
    if (all(name).length > 1) throw new UsageError(`${name} is given more than once.`);
    return all(name)[0];
  };

  const inputs = all('-input').flatMap((paths) => paths.split(BETWEEN_PATHS));
  const output = one('-output');
  if (inputs.length === 0 || output === undefined) throw new UsageError('mapreduce needs -input and -output.');
  for (const format of all('-inputformat')) hadoopClass('-inputformat', format, 'TextInputFormat');
  for (const format of all('-outputformat')) hadoopClass('-outputformat', format, 'TextOutputFormat');
  const partitioner = one('-partitioner') ?? 'HashPartitioner';

  const properties = new Properties();
  for (const setting of all('-D', '-jobconf')) properties.set(...pairOf('-D', setting));
  const reducer = one('-reducer');
  const count = reducer === 'NONE' ? '0' : one('-numReduceTasks');
  if (count !== undefined && !/^\d+$/.test(count)) {
    throw new UsageError(`-numReduceTasks is '${count}', but must be a whole number, 0 or more.`);
  }
  properties.set('mapreduce.job.reduces', count ?? properties.text('mapreduce.job.reduces') ?? '1');

  return {
    inputs,
    output,
    mapper: commandOf('-mapper', one('-mapper'), 'IdentityMapper'),
    combiner: commandOf('-combiner', one('-combiner'), 'IdentityReducer'),
    reducer: commandOf('-reducer', reducer, 'IdentityReducer'),
    reducers: properties.count('mapreduce.job.reduces', 0, 1),
    partitionsByFields:
      hadoopClass('-partitioner', partitioner, 'HashPartitioner', 'KeyFieldBasedPartitioner') !== 'HashPartitioner',
    files: [...all('-files').flatMap((paths) => paths.split(',')), ...all('-file')],
    env: Object.fromEntries(all('-cmdenv').map((setting) => pairOf('-cmdenv', setting))),
    properties,
  };
}
