// Questions about a physical node that the optimizer, the job graph and the scheduler must answer alike.
import type { PlannedFunction } from './facts.ts';
import type { Aggregator, JoinType } from './logical.ts';
import type { NodeOf, PhysicalNode, PhysicalOperator, RecordStep } from './physical.ts';

/** What may be assumed of an operator without knowing what it is. A trait that is absent is false. */
export interface OperatorTraits {
  /** Whether the order of its output can depend on how much memory it got. */
  readonly reorders?: boolean;
  /** Given the same rows in another order, it can give other rows. */
  readonly orderSensitive?: boolean;
  /** Whether it gives a wrong result unless all the rows of a key are in one task. */
  readonly needsClusters?: boolean;
  /** Set if it folds many rows into few ahead of an exchange, and so gains from long tasks. */
  readonly combines?: boolean;
  /** Whether it may have effects, whatever its functions are. */
  readonly effects?: boolean;
  /** Whether it gives each row of its input once, and only reorders, narrows or annotates them. */
  readonly keepsRows?: boolean;
}

const IGNORE_ORDER: readonly string[] = ['count', 'sum', 'mean', 'min', 'max', 'stddev', 'countDistinct', 'quantile'];

const TRAITS: { readonly [Kind in PhysicalNode['kind']]: OperatorTraits | ((node: NodeOf<Kind>) => OperatorTraits) } = {
  scan: {},
  read: {},
  exchange: {},
  variable: {},
  loop: {},
  map: {},
  filter: {},
  flatMap: {},
  evaluate: { keepsRows: true },
  // A function sees a broadcast set as an array.
  chain: ({ steps, inputs }) => ({
    keepsRows: steps.every(({ kind }) => kind === 'evaluate'),
    orderSensitive: inputs.length > 1,
  }),
  project: {},
  prune: { keepsRows: true },
  runtimeFilter: { orderSensitive: true },
  union: {},
  mapPartition: { orderSensitive: true },
  mapAsync: { effects: true, reorders: true },
  pipe: { effects: true, orderSensitive: true },
  limit: { orderSensitive: true },
  batch: { orderSensitive: true },
  sample: { orderSensitive: true },
  takeRows: { orderSensitive: true },
  placeKey: { orderSensitive: true, keepsRows: true },
  zipWithIndex: { orderSensitive: true },
  position: { orderSensitive: true, keepsRows: true },
  sort: { keepsRows: true },
  topK: { orderSensitive: true, combines: true },
  fold: ({ phase, strategy, fold }) => ({
    combines: phase === 'partial',
    needsClusters: phase !== 'partial',
    reorders: phase === 'partial' || strategy === 'hash',
    orderSensitive:
      fold.kind !== 'aggregate' || fold.aggregators.some(({ aggregator }) => !IGNORE_ORDER.includes(aggregator.kind)),
  }),
  group: { needsClusters: true, orderSensitive: true },
  window: { needsClusters: true, orderSensitive: true },
  firstOfGroup: { needsClusters: true, orderSensitive: true },
  join: { reorders: true },
  coGroup: { orderSensitive: true },
  cross: { reorders: true },
};

export function traitsOf(node: PhysicalNode): OperatorTraits {
  const traits = TRAITS[node.kind] as OperatorTraits | ((node: PhysicalNode) => OperatorTraits);
  return typeof traits === 'function' ? traits(node) : traits;
}

/** Whether a node's records are stored, so that reading them starts a new stage. */
export function isStored(node: PhysicalNode): boolean {
  return node.kind === 'exchange' || node.kind === 'variable' || node.kind === 'loop';
}

/** Whether a node calls a function for each record, and so is fused with neighbours that do. */
export function isRecordStep(node: PhysicalNode): node is NodeOf<RecordStep['kind']> {
  return node.kind === 'map' || node.kind === 'filter' || node.kind === 'flatMap' || node.kind === 'evaluate';
}

/**
 * Whether several tasks may each get all of this side of a join. That is safe if the side's rows come out only when
 * matched with the other's.
 */
export function mayRepeat(type: JoinType, side: 'left' | 'right'): boolean {
  return type === 'inner' || (side === 'left' ? type === 'right' : type !== 'right' && type !== 'full');
}

/**
 * Whether a row of this side is joined as it would be without the side's other rows, so that the side may be filtered or
 * split among tasks. An as-of join chooses among all the right rows of a key.
 */
export function joinsRowByRow({ asOf }: NodeOf<'join'>, side: 'left' | 'right'): boolean {
  return asOf === undefined || side === 'left';
}

function functionsOfAggregator(aggregator: Aggregator<unknown, PlannedFunction>): PlannedFunction[] {
  if (aggregator.kind !== 'custom') return [];
  return [aggregator.init, aggregator.add, aggregator.merge, ...(aggregator.finish ? [aggregator.finish] : [])];
}

/** The user's functions that a node calls, or has compiled. */
export function functionsOf(node: PhysicalOperator | PhysicalNode): readonly PlannedFunction[] {
  switch (node.kind) {
    case 'scan':
      return node.check ? [node.check] : [];
    case 'evaluate':
      return node.fns;
    case 'chain':
      return node.steps.flatMap(functionsOf);
    case 'mapAsync':
      return [node.fn, node.onError, node.remember?.key].filter((fn) => typeof fn === 'object');
    case 'join':
      return 'fn' in node.output ? [node.output.fn] : [];
    case 'exchange':
      return node.routing.kind === 'custom' && 'fn' in node.routing.partitioner ? [node.routing.partitioner.fn] : [];
    case 'fold':
      if (node.fold.kind !== 'aggregate') return node.fold.kind === 'reduce' ? [node.fold.fn] : [];
      return node.fold.aggregators.flatMap(({ aggregator }) => functionsOfAggregator(aggregator));
    case 'window':
      return node.functions.flatMap(({ fn }) => (fn.kind === 'running' ? functionsOfAggregator(fn.aggregator) : []));
    default:
      return 'fn' in node && node.fn !== undefined ? [node.fn] : [];
  }
}
