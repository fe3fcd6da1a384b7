// The engine's side of the `state` option. This module is loaded only for a job that has one.
import { readFileSync } from 'node:fs';
import { dirname, resolve } from 'node:path';
import { fileURLToPath } from 'node:url';
import { packagesNamedIn } from '@millrace/compiler';
import { GiB, type LogicalNode, MillraceError, parseSize, type ShuffleManager, walkPlan } from '@millrace/core';
import { type BlockFile, digestOf, JobState, type JobStateOptions } from '@millrace/state';
import { KEPT_SHUFFLE } from '../assembly/state-parts.ts';
import { wholeCode } from '../jobs/compiled-module.ts';
import { ENGINE_URL } from '../this-thread.ts';
import { canonicalPath } from './canonical-path.ts';
import type { Destination } from './outputs.ts';
import type { Settings } from './settings.ts';

export { describeReuse } from '@millrace/state';

const USUAL_LIMIT = 20 * GiB;

/** Asking `Intl` for its name would take longer than a small job does. */
function timeZone(): unknown {
  const offsets = Array.from({ length: 4 * 100 }, (_, i) =>
    new Date(Date.UTC(1950, 3 * i + 2, 20)).getTimezoneOffset(),
  );
  return [process.env.TZ ?? canonicalPath('/etc/localtime'), offsets.join()];
}

function surroundingsOf({ plugins, sorter }: Settings): JobStateOptions['surroundings'] {
  return {
    // This module loads the engine's script, which is named after its contents.
    millrace: readFileSync(fileURLToPath(ENGINE_URL)),
    Node: [process.version, process.platform, process.arch],
    'the time zone': timeZone(),
    'the working folder': process.cwd(),
    'a plug-in': plugins.length > 0 && [sorter, plugins.map(wholeCode).map((code) => [code, packagesNamedIn(code)])],
  };
}

/** Reading every block checks every checksum. */
function isIntact(shuffle: ShuffleManager, file: BlockFile, partitions: number): boolean {
  try {
    for (const _block of shuffle.reader([file], 0, partitions) as Iterable<unknown>);
    return true;
  } catch {
    return false;
  }
}

/** `shuffle` is the calling thread's `sort` shuffle, which can read what the kept one writes. */
export function openState(
  settings: Settings,
  shuffle: ShuffleManager,

  job: Pick<JobStateOptions, 'fingerprints' | 'machine' | 'readOnly' | 'note'>,
): JobState {
  return new JobState({
    ...job,
    folder: settings.state as string,
    limit: parseSize(settings.stateLimit ?? USUAL_LIMIT, '`stateLimit`'),
    fresh: settings.fresh ?? false,
    surroundings: surroundingsOf(settings),
    shuffle: KEPT_SHUFFLE,
    isIntact: (file, partitions) => isIntact(shuffle, file, partitions),
  });
}

/**
 * The ids that mark parts as this job's own. They depend on the job's file, its input and its state folder. A list of
 * files from a shell counts as their folder, or as the first file, which may once have been the whole list.
 */
function marksOf(node: LogicalNode, state: string): string[] {
  const sources = walkPlan([node]).nodes.flatMap((each) => (each.kind === 'source' ? [each] : []));
  return [dirname, String].map((ofList) => {
    const inputs = sources.map(({ source, site }) => {
      const [first, ...others] = source.kind === 'files' ? source.paths : [source.kind];
      return `${site.at.replace(/:\d+:\d+$/, '')} ${resolve(others.length > 0 ? ofList(first) : first)}`;
    });
    return digestOf([canonicalPath(state), [...new Set(inputs)].sort()]).slice(0, 8);
  });
}

/** With state, a partitioned folder is brought up to date. */
export function withState(destination: Destination, state: string): Destination {
  const { node, path, folder } = destination;
  if (folder?.mode === 'append') {
    const message =
      `\`mode: 'append'\` cannot be used with \`state\`: the result has the rows of all the input, old and new, and would be added to ${path} again. ` +
      'Leave `mode` out, and the folder is brought up to date.';
    throw new MillraceError('BAD_OPTION', message, { file: path });
  }
  return folder?.partitionBy.length
    ? { ...destination, folder: { ...folder, marks: marksOf(node, state) } }
    : destination;
}
