import {
  describeOperator,
  functionsOf,
  inputOf,
  inputsFirst,
  isStored,
  loopScopes,
  mayRepeat,
  memberAt,
  mostFilterKeys,
  type NodeOf,
  nodesOf,
  type PhysicalNode,
  type PhysicalPlan,
  type Ref,
  StrictMap,
  sameRef,
  traitsOf,
  typeAt,
} from '@millrace/core';
import { cannotThrow } from '../analysis/cannot-throw.ts';
import { rowsOfShape, UNKNOWN_ROWS } from '../analysis/columns.ts';
import { originsOf } from '../analysis/lineage.ts';
import { hopedRows } from '../analysis/sizes.ts';
import { rootsOf, sharedNodes, withRoots } from '../graph.ts';
import type { Planning } from '../lowering/builder.ts';

/** A source must be expected to have at most this part of the rows that its filter tests. */
const MOST_SOURCE_SHARE = 0.75;
// These keep the time to plan in line with the size of the plan.
const FARTHEST = 48;
const MOST_CANDIDATES = 256;
const MOST_FILTERS_ON_A_NODE = 8;

/** A value in the output of a node. */
interface Spot {
  readonly node: PhysicalNode;
  readonly ref: Ref;
}

interface Target extends Spot {
  /** Whether the spot is in an earlier stage than the operator that the filter is for. */
  readonly crossed: boolean;
}

interface Candidate {
  readonly join: NodeOf<'join'>;
  readonly source: Spot;
  readonly target: Target;
}

/** A filter that goes on top of a node. */
interface Placed {
  readonly ref: Ref;
  readonly owner: PhysicalNode;
  /** The exchange that collects the keys. It is absent for a top-k's bound. */
  readonly source?: Spot;
}

/** Whether a ref's value has to be computed, and is in no column. */
const isComputed = (ref: Ref) => ref.kind === 'cells' || ref.kind === 'parsed' || 'parsed' in ref;
const rowsOf = ({ node }: Spot) => node.estimate?.rows ?? Infinity;
const hopedFor = ({ node }: Spot) => (node.estimate ? hopedRows(node.estimate) : Infinity);

/**
 * Adds runtime filters, also known as sideways information passing. The keys of one side of a join become a filter near
 * the other side's scan, and so does a top-k's cut-off. The side with the keys becomes an input of its filter, so it is
 * written first. If either side could filter the other, the smaller does.
 */
export function addRuntimeFilters(plan: PhysicalPlan, planning: Planning): PhysicalPlan {
  const roots = rootsOf(plan);
  const all = nodesOf(roots);
  const scopeOf = loopScopes(all);
  const nodes = all.filter((node) => scopeOf(node) === undefined);
  const shared = sharedNodes(roots);
  const { memory, parallelism } = planning.settings;
  const mostKeys = mostFilterKeys(memory / parallelism / 2);

  const placed = new StrictMap(all.map((node): [PhysicalNode, Placed[]] => [node, []]));
  const needs = (node: PhysicalNode) => [
    ...placed.of(node).flatMap(({ source }) => source?.node ?? []),
    ...node.inputs,
  ];
  const candidates = nodes
    .flatMap((node) => (node.kind === 'join' ? candidatesOf(node, shared) : []))
    .filter(({ source, target }) => hopedFor(source) <= Math.min(4 * mostKeys, rowsOf(target) * MOST_SOURCE_SHARE))
    .sort((a, b) => hopedFor(a.source) - hopedFor(b.source));
  for (const { join, source, target } of candidates.slice(0, MOST_CANDIDATES)) {
    const others = placed.of(target.node);
    const isThere = ({ ref, source: other }: Placed) =>
      sameRef(ref, target.ref) && other?.node === source.node && sameRef(other.ref, source.ref);
    if (others.length >= MOST_FILTERS_ON_A_NODE || others.some(isThere)) continue;
    if (inputsFirst([source.node], needs).includes(target.node)) continue;
    if (!target.crossed || isRepeatable(source.node)) others.push({ ref: target.ref, owner: join, source });
  }
  for (const owner of nodes) {
    if (owner.kind !== 'topK' || owner.order.length === 0) continue;
    const scan = scanInTask({ node: inputOf(owner), ref: owner.order[0].by });
    if (scan) placed.of(scan.node).push({ ref: scan.ref, owner });
  }
  return withFilters(plan, inputsFirst(roots, needs), placed, { mostKeys, newId: planning.newId });
}

function candidatesOf(join: NodeOf<'join'>, shared: ReadonlySet<PhysicalNode>): Candidate[] {
  const keys = [join.left, join.right];
  return ([0, 1] as const).flatMap((side) => {
    // Unmatched rows may be dropped from a side that the join does not preserve, unless their fields decide the
    // result's names.
    const mayDrop = mayRepeat(join.type, side === 0 ? 'left' : 'right') || join.type === 'semi';
    if (!mayDrop || ('merge' in join.output && join.output.merge.open.includes(side))) return [];
    return keys[side].flatMap((ref, part) => {
      const sources = sourcesOf({ node: inputOf(join, 1 - side), ref: keys[1 - side][part] });
      const targets = targetsOf({ node: inputOf(join, side), ref, crossed: false }, shared, false);
      return sources.flatMap((source) => targets.map((target) => ({ join, source, target })));
    });
  });
}

/** The nearest exchanges that hold all the values of a spot, and perhaps more. */
function sourcesOf({ node, ref }: Spot, depth = 0): Spot[] {
  if (node.kind === 'exchange') return isComputed(ref) ? [] : [{ node, ref }];
  if (node.kind === 'union' || depth === FARTHEST) return [];
  return originsOf(node, ref).flatMap(({ input, ref }) => sourcesOf({ node: inputOf(node, input), ref }, depth + 1));
}

/**
 * The deepest places at which rows can be dropped by their value at a spot: scans, or else whatever comes before a
 * shuffle. A filter may let through part of a group, whose result is then wrong until the join drops it. So with
 * `mayThrow`, when a function would see that result first, a filter stays above the grouping.
 */
function targetsOf(spot: Target, shared: ReadonlySet<PhysicalNode>, mayThrow: boolean, depth = 0): Target[] {
  const { node } = spot;
  if (isComputed(spot.ref)) return [];
  if (node.kind === 'scan') return [spot];
  const isBlocked = shared.has(node) || depth === FARTHEST || (mayThrow && traitsOf(node).needsClusters);
  const crossed = spot.crossed || isStored(node);
  const deeper = (isBlocked ? [] : originsOf(node, spot.ref)).flatMap(({ input, ref }) =>
    targetsOf({ node: inputOf(node, input), ref, crossed }, shared, mayThrow || canThrow(node), depth + 1),
  );
  // A stored set is tested by its reader's output, since some readers must come right after it.
  return deeper.length === 0 && spot.crossed && !isStored(node) && !isStoredRows(node) ? [spot] : deeper;
}

function isStoredRows(node: PhysicalNode): boolean {
  return isStored(node) || (traitsOf(node).keepsRows === true && isStoredRows(inputOf(node)));
}

function canThrow(node: PhysicalNode): boolean {
  const fns = functionsOf(node);
  if (fns.length === 0 || node.inputs.length > 1) return fns.length > 0;
  const { schema } = inputOf(node);
  const rows = schema ? rowsOfShape(schema.shape, (_, at) => ({ type: schema.types[at] })) : UNKNOWN_ROWS;
  return !fns.every((fn) => cannotThrow(fn, rows));
}

/** The scan whose rows reach a spot one by one, within a task. */
function scanInTask({ node, ref }: Spot, depth = 0): Spot | undefined {
  if (isComputed(ref)) return undefined;
  if (node.kind === 'scan') return { node, ref };
  if (isStored(node) || node.kind === 'sort' || node.kind === 'fold' || depth === FARTHEST) return undefined;
  const origins = traitsOf(node).needsClusters ? [] : originsOf(node, ref);
  const scans = origins.map(({ input, ref }) => scanInTask({ node: inputOf(node, input), ref }, depth + 1));
  return scans.find((scan) => scan !== undefined);
}

/**
 * Whether a source would give the same keys if a lost block were recomputed. It must, since rows have been dropped by
 * the old keys.
 */
function isRepeatable(source: PhysicalNode): boolean {
  const nodes = nodesOf([source]);
  const traits = nodes.map(traitsOf);
  if (traits.some(({ effects }) => effects) || !nodes.flatMap(functionsOf).every((fn) => fn.pure)) return false;
  const seesOrder = (node: PhysicalNode, at: number) => traits[at].orderSensitive || node.inputs.length > 1;
  const reordered = new Set<PhysicalNode>();
  for (const [at, node] of nodes.entries()) {
    const getsReordered = node.inputs.some((input) => reordered.has(input));
    if (getsReordered && node.kind !== 'join' && node.kind !== 'union' && seesOrder(node, at)) return false;
    const isOneRow = node.kind === 'fold' && node.phase !== 'partial' && node.key.parts.length === 0;
    if ((getsReordered || traits[at].reorders) && !isOneRow) reordered.add(node);
  }
  return true;
}

/** `ordered` has each node after its inputs and after the sources of its filters. */
function withFilters(
  plan: PhysicalPlan,
  ordered: readonly PhysicalNode[],
  placed: StrictMap<PhysicalNode, Placed[]>,
  { mostKeys, newId }: { mostKeys: number; newId(): number },
): PhysicalPlan {
  const summaries = new Map<PhysicalNode, Ref[]>();
  for (const { source } of [...placed.values()].flat()) {
    const refs = (source && summaries.get(source.node)) ?? [];
    if (source && !refs.some((ref) => sameRef(ref, source.ref))) summaries.set(source.node, [...refs, source.ref]);
  }
  const rebuilt = new StrictMap<PhysicalNode, PhysicalNode>();
  for (const node of ordered) {
    const inputs = node.inputs.map((input) => rebuilt.of(input));
    let top: PhysicalNode = { ...node, inputs, ...(summaries.has(node) && { summaries: summaries.get(node) }) };
    for (const { ref, owner, source } of placed.of(node)) {
      const filter = { kind: 'runtimeFilter', key: ref, id: newId(), site: owner.site, schema: node.schema } as const;
      const operator = describeOperator(owner.site);
      if (!source) {
        const reason = `rows that come after the best so far cannot be among those of ${operator}`;
        top = { ...filter, by: { kind: 'bound', topK: owner.id }, inputs: [top], reason };
        continue;
      }
      const summary = summaries.get(source.node)?.findIndex((other) => sameRef(other, source.ref)) ?? 0;
      top = {
        ...filter,
        by: { kind: 'keys', summary, mostKeys: Math.min(mostKeys, Math.max(rowsOf({ node, ref }), 1024)) },
        sparesRow: typeAt(node.schema, memberAt(ref)).kind === 'any',
        inputs: [top, rebuilt.of(source.node)],
        reason: `other rows cannot match in ${operator}`,
      };
    }
    rebuilt.set(node, top);
  }
  return withRoots(
    plan,
    rootsOf(plan).map((root) => rebuilt.of(root)),
  );
}
