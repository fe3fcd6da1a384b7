import { resolve } from 'node:path';
import { inspect } from 'node:util';
import { type Cluster, MillraceError, parseSize, type RunOptions, suggestNames } from '@millrace/core';
import { normalPath, schemeOf } from '@millrace/files/platform';
import type { Storage } from '@millrace/runtime';
import { defaultThreads, MOST_THREADS } from '@millrace/runtime-memory/internal';
import { assembleParts, named, type Parts } from '../assembly/parts.ts';
import { compileModule } from '../jobs/compile-module.ts';
import type { CompiledModule } from '../jobs/compiled-module.ts';
import { isWorker } from '../this-thread.ts';
import type { Placement } from './placement.ts';

const EXECUTORS = ['threads', 'inline', 'spark'];

/** Run options, checked, with their defaults filled in and their plug-ins loaded. */
export interface Settings extends Omit<RunOptions, 'plugins'> {
  readonly parallelism: number;
  readonly shuffle: string;
  readonly sorter: string;
  readonly executor: NonNullable<RunOptions['executor']>;
  readonly optimize: boolean;
  readonly compile: boolean;
  readonly plugins: readonly CompiledModule[];
  readonly parts: Parts;
  /** Set if tasks run in other processes. */
  readonly cluster?: Cluster<Storage>;
  /** The action's functions, as they were when it was asked for. */
  readonly placement?: Placement;
}

/** Like any module, a plug-in is read once in a process. */
const compiled = new Map<string, CompiledModule>();

async function compilePlugin(given: string | URL): Promise<CompiledModule> {
  const key = String(given).startsWith('file:') ? String(given) : resolve(String(given));
  const module = compiled.get(key) ?? (await compileModule(given, 'plug-in'));
  compiled.set(key, module);
  return module;
}

function checkOptions(options: RunOptions): void {
  const check = <Name extends keyof RunOptions>(
    name: Name,
    wanted: string,
    fits: (value: NonNullable<RunOptions[Name]>) => boolean,
  ) => {
    const value = options[name];
    if (value === undefined || (value !== null && fits(value))) return;
    throw new MillraceError('BAD_OPTION', `\`${name}\` must be ${wanted}, but is ${inspect(value, { depth: 0 })}.`);
  };
  const isText = (value: unknown) => typeof value === 'string' && value !== '';
  check(
    'parallelism',
    `a whole number from 1 to ${MOST_THREADS}`,
    (n) => Number.isInteger(n) && n >= 1 && n <= MOST_THREADS,
  );
  check('retries', 'a whole number, 0 or more', (n) => Number.isInteger(n) && n >= 0);
  for (const name of ['tempDir', 'state'] as const) check(name, 'the path of a folder', isText);
  check('stateLimit', "a size such as '20GiB'", (size) => parseSize(size, '`stateLimit`') >= 0);
  for (const name of ['shuffle', 'sorter', 'executor', 'master'] as const) check(name, 'a name', isText);
  for (const name of ['compress', 'compile', 'optimize', 'fresh'] as const)
    check(name, 'true or false', (on) => typeof on === 'boolean');
  check(
    'plugins',
    'an array of paths or URLs',
    (all) => Array.isArray(all) && all.every((one) => isText(one) || one instanceof URL),
  );
  check('signal', 'an AbortSignal', (signal) => signal instanceof AbortSignal);
  for (const name of ['onProgress', 'onReport'] as const) check(name, 'a function', (fn) => typeof fn === 'function');
  const { executor, state } = options;
  if (state !== undefined && executor === 'spark') {
    throw new MillraceError(
      'BAD_OPTION',
      '`state` is a folder on this machine, so it cannot be used with Spark. Leave out one of the two.',
    );
  }
  if (state !== undefined && schemeOf(normalPath(state)) !== undefined) {
    throw new MillraceError('BAD_OPTION', `\`state\` must be a local folder, but is ${state}.`);
  }
  const needsState = options.fresh ? 'fresh' : options.stateLimit !== undefined && 'stateLimit';
  if (needsState && state === undefined) {
    throw new MillraceError('BAD_OPTION', `\`${needsState}\` is for a job with state. Set \`state\` to a folder too.`);
  }
  if (options.master !== undefined && executor !== 'spark') {
    throw new MillraceError('BAD_OPTION', '`master` is for Spark. Set `executor` to spark too.');
  }
  if (executor !== undefined && !EXECUTORS.includes(executor)) {
    throw new MillraceError(
      'BAD_OPTION',
      `There is no executor '${executor}'. ${suggestNames(executor, EXECUTORS, 'executors')}`,
    );
  }
}

/** Only with `toRun` may this start a cluster's application to learn its size. */
export async function settingsFrom(options: RunOptions, toRun = false): Promise<Settings> {
  checkOptions(options);
  const { parallelism = defaultThreads(options.memory), shuffle = 'auto', sorter = 'radix' } = options;
  const { executor = 'threads', optimize = true, compile = true } = options;
  const plugins = await Promise.all((options.plugins ?? []).map(compilePlugin));
  const parts = await assembleParts(plugins);
  if (shuffle !== 'auto') named(parts.shuffles, shuffle, 'shuffle', 'auto');
  named(parts.sorters, sorter, 'sorter');
  const settings: Settings = {
    ...options,
    tempDir: options.tempDir && normalPath(options.tempDir),
    state: options.state && resolve(normalPath(options.state)),
    parallelism,
    shuffle,
    sorter,
    executor: isWorker() ? 'inline' : executor,
    optimize,
    compile,
    plugins,
    parts,
  };
  if (settings.executor !== 'spark') return settings;
  const { spark: cluster } = await import('@millrace/spark');
  const entry = toRun ? (await import('../cluster/portable-job.ts')).taskEntry() : undefined;
  const own = await cluster.settle(options, { threads: parallelism, mostThreads: MOST_THREADS, entry });
  const shuffles = { [cluster.shuffle.name]: cluster.shuffle.manager };
  return {
    ...settings,
    ...own,
    cluster,
    shuffle: cluster.shuffle.name,
    parts: { ...parts, shuffles },
  };
}
