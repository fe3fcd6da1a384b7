import {
  childrenOf,
  describeOperator,
  type Guesses,
  type InferredColumn,
  type JobSource,
  type LogicalNode,
  type Premise,
  type Schema,
  WHOLE_RECORD,
} from '@millrace/core';
import { witnessesAmong } from '@millrace/formats';
import type { CachedSet } from '@millrace/sources';

export interface Filled {
  readonly set: CachedSet;
  readonly rows: number;
  /** That of its records, if the plan knew it. */
  readonly schema: Schema | null;
  /** The fields that it counts as having otherwise. */
  readonly expectedFields: readonly string[];
  readonly inferred: readonly InferredColumn[];
}

/** By `cache` node. An entry that is a promise is being filled by some job, which others wait for. */
const caches = new WeakMap<LogicalNode, Filled | Promise<unknown>>();

function reachable(roots: readonly LogicalNode[], stopsAt: (node: LogicalNode) => boolean): LogicalNode[] {
  const nodes = new Set(roots);
  for (const node of nodes) if (!stopsAt(node)) for (const child of childrenOf(node)) nodes.add(child);
  return [...nodes];
}

/** Whether a set is the same in every round of the loops around it. Only then can it be cached. */
function standsAlone(node: LogicalNode): boolean {
  const below = reachable([node], () => false);
  const bound = new Set(
    below.flatMap((loop) => {
      if (loop.kind === 'iterate') return [loop.current];
      return loop.kind === 'iterateDelta' ? [loop.solution, loop.workset] : [];
    }),
  );
  return below.every((inner) => inner.kind !== 'loopVariable' || bound.has(inner));
}

function isFilled(node: LogicalNode): boolean {
  return caches.has(node) && !(caches.get(node) instanceof Promise);
}

/** Fills the outermost empty caches under `roots`, each by a job of its own, which fills those further in. */
export async function fillCaches(
  roots: readonly LogicalNode[],
  fill: (input: LogicalNode) => Promise<Filled>,
): Promise<void> {
  const isCache = (node: LogicalNode) => node.kind === 'cache' && standsAlone(node);
  for (const node of reachable(roots, isCache).filter(isCache)) {
    // If the other job fails, this one tries for itself.
    while (caches.get(node) instanceof Promise) await caches.get(node);
    if (caches.has(node)) continue;
    const filling = fill(node.inputs[0]);
    const settled = filling.then(
      (filled) => caches.set(node, filled),
      () => caches.delete(node),
    );
    caches.set(node, settled);
    await settled;
    await filling;
  }
}

/** The sources and filled caches that a job really reads. A source behind a filled cache need not exist any more. */
export function leavesOf(roots: readonly LogicalNode[]): LogicalNode[] {
  return reachable(roots, isFilled).filter((node) => node.kind === 'source' || isFilled(node));
}

/** What was inferred about a column still holds for its cached values. */
function guessesOf(inferred: readonly InferredColumn[]) {
  const columns = new Map(inferred.map((column) => [column.member ?? WHOLE_RECORD, column]));
  const where = (test: (column: InferredColumn) => boolean) =>
    [...columns].flatMap(([member, column]) => (test(column) ? member : []));
  const guesses: Guesses = {
    members: [...columns.keys()],
    spelled: new Map([...columns].flatMap(([member, { spelled }]) => (spelled ? [[member, spelled]] : []))),
    amounts: where(({ isAmounts }) => isAmounts),
    examples: new Map(),
    blank: [],
    doubts: () => [],
    respelt: (member) => columns.get(member)?.respelt,
    placesIn: () => new Map(),
  };
  return { guesses, inferredText: where(({ isText }) => isText) };
}

/** The records of each cache that break a premise, by that premise as JSON. */
const surveyed = new WeakMap<CachedSet, Map<string, readonly unknown[]>>();

/** A cache is searched once for each premise. A job's sample gets only what its own premises have found. */
function surveyOf(set: CachedSet) {
  const found = surveyed.get(set) ?? new Map<string, readonly unknown[]>();
  surveyed.set(set, found);
  const added = new Set<readonly unknown[]>();
  return {
    witnesses: () => [...added].flat(),
    survey(premises: readonly Premise[]): boolean {
      const before = added.size;
      for (const premise of premises) {
        const key = JSON.stringify(premise);
        const records = found.get(key) ?? set.inspect((arena, batches) => witnessesAmong(arena, batches, premise));
        found.set(key, records);
        if (records.length > 0) added.add(records);
      }
      return added.size > before;
    },
  };
}

export function bindCache(node: LogicalNode): JobSource {
  const { set, inferred, ...known } = caches.get(node) as Filled;
  return set.bind({
    description: describeOperator(node.site),
    ...known,
    ...(inferred.length > 0 && { ...guessesOf(inferred), ...surveyOf(set) }),
  });
}

export async function uncache(node: LogicalNode): Promise<void> {
  while (caches.get(node) instanceof Promise) await caches.get(node);
  (caches.get(node) as Filled | undefined)?.set.release();
  caches.delete(node);
}
