import {
  broadcastFits,
  formatSize,
  inputsFirst,
  mayRepeat,
  type NodeOf,
  nodesOf,
  type PhysicalNode,
  type Stage,
  traitsOf,
} from '@millrace/core';
import { total } from '../partitioned-input.ts';
import { pairsPartitions } from '../reliance.ts';
import { bytesOf, canFuse, type FusionRule, fuse, replaced } from './fusion.ts';

const SIDES = ['left', 'right'] as const;
/** Shuffling a byte takes about as long as putting this many in a hash table. */
const SHUFFLE_COST = 2;

/**
 * Whether this side may be broadcast if it proves small. The other side must keep its exchange if the join learns its
 * fields from that.
 */
function mayBroadcast({ type, strategy, hinted, output }: NodeOf<'join'>, side: number): boolean {
  const isOtherOpen = 'merge' in output && output.merge.open.some((open) => open !== side);
  return strategy === 'hash' && !hinted && !isOtherOpen && mayRepeat(type, SIDES[side]);
}

const isFreeHashExchange = (node: PhysicalNode | Stage['output']) =>
  node.kind === 'exchange' && node.routing.kind === 'hash' && !node.fixed;

/**
 * Maps the larger side of each partitioned join to the smaller, where that could be broadcast. The smaller is written
 * first, so that its real size is known before the larger is shuffled. `nodes` come after their inputs.
 */
export function smallerSides(nodes: readonly PhysicalNode[]): Map<PhysicalNode, PhysicalNode> {
  const first = new Map<PhysicalNode, PhysicalNode>();
  const needs = (node: PhysicalNode) => [...node.inputs, ...[first.get(node) ?? []].flat()];
  for (const join of nodes) {
    if (join.kind !== 'join' || !join.inputs.every(isFreeHashExchange)) continue;
    const [left, right] = join.inputs.map(({ estimate }) => estimate?.bytes ?? 0);
    const side = left < right ? 0 : 1;
    const [small, large] = [join.inputs[side], join.inputs[1 - side]];
    const isFree = mayBroadcast(join, side) && !first.has(large);
    if (isFree && !inputsFirst([small], needs).includes(large)) first.set(large, small);
  }
  return first;
}

/**
 * Turns a partitioned join into a broadcast join if one side proves small before the other has been shuffled. The join
 * then runs in the stage that makes the larger side.
 */
export const broadcastSmallSide: FusionRule = (stage, read, sizes, waiting, settings) => {
  const join = nodesOf([stage.root]).find(({ inputs }) => inputs.includes(read));
  if (join?.kind !== 'join' || read.as || sizes.exchange.fixed) return undefined;
  const side = join.inputs.indexOf(read);
  const other = join.inputs[1 - side];
  const writer = other.kind === 'read' && waiting.onlyReaderOf(other.exchange) && waiting.writerOf(other.exchange);
  if (!writer || !isFreeHashExchange(writer.output) || !canFuse(writer, stage)) return undefined;
  if (!mayBroadcast(join, side) || stage.keeps || reliesOn(stage.root, join)) return undefined;

  const [bytes, rows] = [bytesOf(sizes), total(sizes.maps.map((map) => map.rows))];
  const spared = other.estimate?.bytes ?? 0;
  if (!broadcastFits({ rows, bytes }, settings) || bytes * (settings.parallelism - 1) > spared * SHUFFLE_COST) {
    return undefined;
  }
  const inputs = [writer.root, writer.root].with(side, { ...read, as: 'broadcast' });
  const description =
    `the ${SIDES[side]} side of the join is only ${formatSize(bytes)}, so it is broadcast, ` +
    `and the other side is joined where it is made, without stage ${writer.id}`;
  const root = replaced(stage.root, join.id, { ...join, build: SIDES[side], inputs });
  return fuse(writer, stage, root, { kind: 'broadcast', description });
};

/** An operator between `join` and `node` may count on how the join's rows are partitioned. */
function reliesOn(node: PhysicalNode, join: PhysicalNode): boolean {
  const below = node.inputs.find((input) => nodesOf([input]).includes(join));
  if (!below) return false;
  return pairsPartitions(node) || traitsOf(node).needsClusters === true || reliesOn(below, join);
}
