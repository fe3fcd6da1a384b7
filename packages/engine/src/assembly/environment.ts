import type { Arena } from '@millrace/columns';
import type { Partitioner } from '@millrace/core';
import type { Environment, PartitionerRequest } from '@millrace/runtime';
import type { ThreadMemory } from '@millrace/runtime-memory';
import { hashPartitioner, rangePartitioner, roundRobinPartitioner } from '@millrace/shuffle';
import { threadHeap } from '../this-thread.ts';
import { routeFiles } from './file-systems.ts';
import { loadFormat, loadReader } from './formats.ts';
import { named, type Parts } from './parts.ts';
import { callsOf, KEPT_SHUFFLE, keptShuffle, type StateSetup } from './state-parts.ts';

export interface EnvironmentSettings extends StateSetup {
  readonly sorter: string;
  readonly compress?: boolean;
  /** Input files were listed on another machine. */
  readonly replicas?: boolean;
}

export type Functions = Pick<Environment, 'loadFunctions' | 'checkFunctions' | 'fn' | 'captured'>;

function partitionerFor(parts: Parts, request: PartitionerRequest, arena: Arena): Partitioner {
  switch (request.kind) {
    case 'hash':
      return hashPartitioner();
    case 'round-robin':
      return roundRobinPartitioner(request.map);
    case 'range':
      return rangePartitioner({ bounds: request.bounds, position: request.position, arena });
    case 'named': {
      const own = named(parts.partitioners, request.name, 'partitioner');
      return typeof own === 'function' ? { partition: own } : own;
    }
  }
}

/** What tasks run with, on a worker and on the calling thread alike. */
export function environmentOf(
  parts: Parts,
  memory: ThreadMemory,
  functions: Functions,
  settings: EnvironmentSettings,
): Environment {
  const { sorter, compress, replicas } = settings;
  return {
    ...functions,
    heap: threadHeap(),
    memory,
    compress,
    calls: callsOf(settings),
    files: routeFiles(parts, { replicas }),
    sorter: named(parts.sorters, sorter, 'sorter'),
    drivers: parts.drivers,
    shuffle: (name) =>
      name === KEPT_SHUFFLE && settings.runFolder
        ? keptShuffle(settings.runFolder)
        : named(parts.shuffles, name, 'shuffle'),
    reader: (name) => loadReader(parts, name),
    format: (name) => loadFormat(parts, name),
    partitioner: (request, arena) => partitionerFor(parts, request, arena),
    close: () => memory.close(),
  };
}
