import { fileURLToPath } from 'node:url';
import type { RunOptions, Site } from '@millrace/core';
import { badArgument, checkOptions } from './arguments.ts';

const NAMES: Record<keyof RunOptions | 'onProgress', true> = {
  parallelism: true,
  memory: true,
  tempDir: true,
  shuffle: true,
  compress: true,
  sorter: true,
  plugins: true,
  retries: true,
  executor: true,
  compile: true,
  optimize: true,
  signal: true,
  onProgress: true,
  onReport: true,
};

/** Checks the names; their values are the runner's to judge. `own` are the action's further options. */
export function checkRunOptions<Options extends RunOptions>(
  site: Site,
  given: Options | undefined,
  ...own: string[]
): Partial<Options> {
  checkOptions(site, given, [...own, ...Object.keys(NAMES)]);
  return given ?? {};
}

/** Parts the options of `write`. What is not for the run is for the format, which knows its own names. */
export function splitWriteOptions(site: Site, given: unknown): { run: RunOptions; file: object } {
  const entries = Object.entries(checkOptions(site, given)).filter(([, value]) => value !== undefined);
  return {
    run: Object.fromEntries(entries.filter(([name]) => Object.hasOwn(NAMES, name))),
    file: Object.fromEntries(entries.filter(([name]) => !Object.hasOwn(NAMES, name))),
  };
}

export function toPath(site: Site, given: unknown): string {
  if (given instanceof URL) return given.protocol === 'file:' ? fileURLToPath(given) : given.href;
  if (typeof given === 'string' && given !== '') return given;
  throw badArgument(site, 'a path', given);
}
