import { suggestNames } from '@millrace/engine/internal';
import { UsageError } from '../failure.ts';

/** The properties that are carried out, each with the older names that Hadoop still takes for it. */
const SUPPORTED = {
  'mapreduce.job.reduces': ['mapred.reduce.tasks'],
  'stream.map.output.field.separator': [],
  'stream.num.map.output.key.fields': [],
  'stream.reduce.input.field.separator': [],
  'stream.reduce.output.field.separator': [],
  'stream.num.reduce.output.key.fields': [],
  'mapreduce.output.textoutputformat.separator': ['mapred.textoutputformat.separator'],
  'mapreduce.map.output.key.field.separator': ['map.output.key.field.separator'],
  'mapreduce.partition.keypartitioner.options': ['mapred.text.key.partitioner.options'],
  'num.key.fields.for.partition': [],
  'mapreduce.job.output.key.comparator.class': ['mapred.output.key.comparator.class'],
  'mapreduce.partition.keycomparator.options': ['mapred.text.key.comparator.options'],
  'mapreduce.input.fileinputformat.split.minsize': ['mapred.min.split.size'],
  'mapreduce.output.fileoutputformat.compress': ['mapred.output.compress'],
  'mapreduce.output.fileoutputformat.compress.codec': ['mapred.output.compression.codec'],
  'stream.non.zero.exit.is.failure': [],
  'stream.stderr.reporter.prefix': [],
} as const;

export type PropertyName = keyof typeof SUPPORTED;

const HADOOPS_OWN = /^(mapred|mapreduce|stream|hadoop|yarn|dfs|fs|io)\./;

/** These cannot change a result. Most only tell a cluster how to schedule the job. */
const WITHOUT_EFFECT = [
  /^mapred(uce)?\.job\.(name|priority|queue\.?name)$/,
  /^mapred(uce)?\.task\.timeout$/,
  /^mapreduce\.(map|reduce)\.(memory\.mb|cpu\.vcores|java\.opts|speculative|maxattempts)$/,
  /^mapreduce\.(job\.maps|job\.reduce\.slowstart\.completedmaps|task\.io\.sort\.\w+|map\.output\.compress(\.codec)?)$/,
  /^mapred\.(map\.tasks|child\.java\.opts|compress\.map\.output|(map|reduce)\.tasks\.speculative\.execution)$/,
  // It goes between a key and a value, and a mapper of text gets no key.
  /^stream\.map\.input\.field\.separator$/,
];

const NAMES = Object.keys(SUPPORTED) as PropertyName[];
const spellingsOf = (name: PropertyName): string[] => [name, ...SUPPORTED[name]];

/** What `-D` has set. A name outside Hadoop's own is the job's, and is only handed to the commands. */
export class Properties {
  readonly #values = new Map<string, string>();

  set(name: string, value: string): void {
    const known = NAMES.find((each) => spellingsOf(each).includes(name));
    if (!known && HADOOPS_OWN.test(name) && !WITHOUT_EFFECT.some((pattern) => pattern.test(name))) {
      throw new UsageError(`The property ${name} is not supported. ${suggestNames(name, NAMES, 'properties')}`);
    }
    for (const spelling of known ? spellingsOf(known) : [name]) this.#values.set(spelling, value);
  }

  text(name: PropertyName): string | undefined {
    return this.#values.get(name);
  }

  /** A separator that lines are cut at. */
  separator(name: PropertyName): string {
    const text = this.text(name) ?? '\t';
    if (text === '') throw new UsageError(`${name} must not be empty.`);
    return text;
  }

  count(name: PropertyName, least: number, usual: number): number {
    const text = this.text(name)?.trim();
    if (text === undefined) return usual;
    if (/^\d+$/.test(text) && Number(text) >= least) return Number(text);
    throw new UsageError(`${name} is '${text}', but must be a whole number, ${least} or more.`);
  }

  flag(name: PropertyName, usual: boolean): boolean {
    const text = this.text(name)?.trim().toLowerCase() ?? String(usual);
    if (text === 'true' || text === 'false') return text === 'true';
    throw new UsageError(`${name} is '${text}', but must be true or false.`);
  }

  /** As the commands see them: `my.limit` is `my_limit`. */
  variables(): Record<string, string> {
    return Object.fromEntries([...this.#values].map(([name, value]) => [name.replace(/\W/g, '_'), value]));
  }
}
