import { inputOf, type NodeOf, type PhysicalNode, type Ref } from '@millrace/core';
import { originsOf } from '../analysis/lineage.ts';
import { rewrite } from '../graph.ts';
import type { Builder, Planning, Stream } from '../lowering/builder.ts';
import type { Part } from '../lowering/properties.ts';

/** No task may be left with more than this part of a thread's share of the rows, or the others would wait for it. */
const LARGEST_SHARE = 1 / 3;
/** An exchange would cut more rows than this into partitions that fit in memory. */
const MOST_CLUSTER_ROWS = 8_000_000;
const FARTHEST = 48;
const ROW_BY_ROW: readonly PhysicalNode['kind'][] = ['filter', 'evaluate', 'map', 'flatMap', 'project', 'prune'];

/** The input whose rows stay in their tasks on their way through a node. */
function streamedInput(node: PhysicalNode): number | undefined {
  if (node.kind !== 'join') return ROW_BY_ROW.includes(node.kind) ? 0 : undefined;
  const build = node.build === 'left' ? 0 : 1;
  const table = inputOf(node, build);
  return table.kind === 'exchange' && table.routing.kind === 'broadcast' ? 1 - build : undefined;
}

function scannedField(node: PhysicalNode, ref: Ref, depth = 0): { scan: NodeOf<'scan'>; field: string } | undefined {
  if (node.kind === 'scan') return ref.kind === 'field' ? { scan: node, field: ref.name } : undefined;
  const streamed = depth < FARTHEST ? streamedInput(node) : undefined;
  const origin = streamed === undefined ? undefined : originsOf(node, ref).find(({ input }) => input === streamed);
  return origin && scannedField(inputOf(node, origin.input), origin.ref, depth + 1);
}

/**
 * A source that is in the order of a part of a key can be cut into splits between that part's values. Every group is then
 * in one task from the start, and needs no exchange. This asks the stream's scan to do so, and says whether it will.
 */
export function clusterAtScan({ plan }: Builder, { node }: Stream, key: readonly Part[]): boolean {
  const { optimize, stable, parallelism } = plan.settings;
  if (!optimize || stable) return false;
  return key.some(({ ref }) => {
    const { scan, field } = scannedField(node, ref) ?? {};
    const facts = scan && plan.scanned.get(scan.id);
    if (!facts?.rows || !scan || field === undefined || (plan.clustered.get(scan.id) ?? field) !== field) return false;
    const { mostRows = Infinity, isFree = false } = facts.clustering?.(field) ?? {};
    if (!isFree && mostRows > Math.min(MOST_CLUSTER_ROWS, (facts.rows / parallelism) * LARGEST_SHARE)) return false;
    plan.clustered.set(scan.id, field);
    return true;
  });
}

/** Tells the scans what was asked of them after they were made. */
export function withClusteredScans(roots: readonly PhysicalNode[], { clustered }: Planning): readonly PhysicalNode[] {
  if (clustered.size === 0) return roots;
  return rewrite(roots, (node) =>
    node.kind === 'scan' && clustered.has(node.id) ? { ...node, clusteredBy: clustered.get(node.id) } : node,
  );
}
