import { type ConnectorUse, isPlainObject, type RunOptions, type Site } from '@millrace/core';
import { normalPath } from '@millrace/files/platform';
import { badArgument, badCall, checkOptions } from './arguments.ts';
import type { KafkaTopic } from './kafka.ts';

const NAMES: Record<keyof RunOptions, true> = {
  parallelism: true,
  memory: true,
  tempDir: true,
  state: true,
  stateLimit: true,
  fresh: true,
  shuffle: true,
  compress: true,
  sorter: true,
  plugins: true,
  retries: true,
  executor: true,
  master: true,
  compile: true,
  optimize: true,
  signal: true,
  onProgress: true,
  onReport: true,
};

/** Checks the options' names, and leaves their values to the runner. `own` are the action's further options. */
export function checkRunOptions<Options extends RunOptions>(
  site: Site,
  given: Options | undefined,
  ...own: string[]
): Partial<Options> {
  checkOptions(site, given, [...own, ...Object.keys(NAMES)]);
  return given ?? {};
}

/** Splits the options of `write` into run options and the rest, which the format checks. */
export function splitWriteOptions(site: Site, given: unknown): { run: RunOptions; file: object } {
  const entries = Object.entries(checkOptions(site, given)).filter(([, value]) => value !== undefined);
  return {
    run: Object.fromEntries(entries.filter(([name]) => Object.hasOwn(NAMES, name))),
    file: Object.fromEntries(entries.filter(([name]) => !Object.hasOwn(NAMES, name))),
  };
}

/** The Kafka package checks the values. Errors here do not show the options, which may hold a password. */
export function checkKafkaOptions<Options>(site: Site, given: Options): Options {
  if (isPlainObject(given)) return given;
  throw badCall(site, "needs a plain object such as { brokers: 'host:9092', topic: 'orders' }.");
}

export function kafkaUse(options: KafkaTopic): ConnectorUse {
  return { connector: 'kafka', options: { ...options }, label: `topic ${options.topic}` };
}

export function toPath(site: Site, given: unknown): string {
  // Refuse credentials here, since plans and errors show paths.
  if ((typeof given === 'string' || given instanceof URL) && /^s3a?:\/\/[^/]*[:@]/i.test(String(given))) {
    throw badCall(site, 'needs s3://bucket/key. Credentials and an endpoint go in the AWS settings, not in the URL.');
  }
  if (given instanceof URL)
    return normalPath(given.protocol === 'file:' ? `file://${given.host}${given.pathname}` : given.href);
  if (typeof given === 'string' && given !== '') return normalPath(given);
  throw badArgument(site, 'a path', given);
}
