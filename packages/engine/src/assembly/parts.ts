import { isPlainObject, MillraceError, messageOf, suggestNames } from '@millrace/core';
import { drivers } from '@millrace/drivers';
import { formats } from '@millrace/formats';
import { shuffles } from '@millrace/shuffle';
import { hadoopPartitioner } from '@millrace/shuffle/internal';
import { sorters } from '@millrace/sorter/internal';
import type { Plugin } from '../define-plugin.ts';
import { type CompiledModule, importCompiled } from '../jobs/compiled-module.ts';

/** The built-in implementations and the plug-ins' together. */
export type Parts = Required<Plugin>;

const partitioners = { hadoop: hadoopPartitioner() };
const BUILT_IN: Parts = { shuffles, partitioners, sorters, formats, fileSystems: {}, drivers, rules: {} };
const KINDS = Object.keys(BUILT_IN) as (keyof Parts)[];

async function importPlugin(module: CompiledModule): Promise<Plugin> {
  const bad = (problem: string, cause?: unknown) =>
    new MillraceError('BAD_OPTION', `The plug-in ${module.path} ${problem}`, { file: module.path, cause });
  const { default: plugin } = await importCompiled(module).catch((cause) => {
    throw bad(`failed to load: ${messageOf(cause)}`, cause);
  });
  if (!isPlainObject(plugin)) throw bad('must default-export definePlugin({ … }).');
  for (const [kind, named] of Object.entries(plugin)) {
    if (!Object.hasOwn(BUILT_IN, kind)) throw bad(`has '${kind}'. ${suggestNames(kind, KINDS, 'kinds of part')}`);
    if (named !== undefined && !isPlainObject(named)) throw bad(`must give its ${kind} as an object, by name.`);
  }
  return plugin;
}

export async function assembleParts(modules: readonly CompiledModule[]): Promise<Parts> {
  const all = [BUILT_IN, ...(await Promise.all(modules.map(importPlugin)))];
  return Object.fromEntries(
    KINDS.map((kind) => [kind, Object.assign({}, ...all.map((plugin) => plugin[kind]))]),
  ) as Parts;
}

/**
 * Looks up a part by name, or throws an error that lists the names. `others` are names that the caller handles itself.
 */
export function named<Part>(
  parts: Readonly<Record<string, Part>>,
  name: string,
  kind: string,
  ...others: string[]
): Part {
  if (Object.hasOwn(parts, name)) return parts[name];
  const known = suggestNames(name, [...others, ...Object.keys(parts)], `${kind}s`);
  throw new MillraceError('BAD_OPTION', `There is no ${kind} '${name}'. ${known}`);
}
