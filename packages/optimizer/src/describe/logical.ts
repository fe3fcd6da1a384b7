import {
  childrenOf,
  describeEdit,
  describeKey,
  describeOperator,
  describeOrder,
  describeShare,
  inputsFirst,
  type LogicalNode,
  StrictMap,
} from '@millrace/core';
import { drawTree } from './tree.ts';

/** A logical plan as plain data. Each node comes after its inputs, among which are the results of a loop's body. */
export interface LogicalJson {
  readonly roots: readonly number[];
  readonly nodes: readonly {
    readonly id: number;
    readonly kind: LogicalNode['kind'];
    /** The call that made it, and where. */
    readonly operator: string;
    readonly detail: string;
    readonly inputs: readonly number[];
  }[];
}

/** What the user asked for, as plain data. */
export function logicalToJson(roots: readonly LogicalNode[]): LogicalJson {
  const ordered = inputsFirst(roots, childrenOf);
  const ids = new StrictMap(ordered.map((node, id) => [node, id]));
  const nodes = ordered.map((node, id) => ({
    id,
    kind: node.kind,
    operator: describeOperator(node.site),
    detail: detailsOf(node).join(' '),
    inputs: childrenOf(node).map((input) => ids.of(input)),
  }));
  return { roots: roots.map((root) => ids.of(root)), nodes };
}

/** What the user asked for, as text, from the results down to the sources. */
export function describeLogical(roots: readonly LogicalNode[]): string {
  const plan = logicalToJson(roots);
  const drawn = plan.nodes.map((node) => ({
    ...node,
    title: node.detail === '' ? node.operator : `${node.operator}: ${node.detail}`,
    notes: [],
  }));
  return drawTree(drawn, plan.roots);
}

function detailsOf(node: LogicalNode): string[] {
  const details: string[] = [];
  if (node.kind === 'source') {
    const { source } = node;
    if (source.kind === 'files')
      details.push(source.paths.slice(0, 3).join(', ') + (source.paths.length > 3 ? ', …' : ''));
    if (source.kind === 'connector') details.push(source.label);
    if (source.kind === 'range') details.push(`${source.count} numbers`);
  }
  if (node.kind === 'loopVariable') details.push('the set that a round begins with');
  if (node.kind === 'project') details.push(describeEdit(node.edit));
  if (node.kind === 'aggregate')
    details.push(...node.aggregators.map(({ name, aggregator }) => `${name}=${aggregator.kind}`));
  if (node.kind === 'join') details.push(node.type);
  if (node.kind === 'pipe') details.push(node.command, ...node.args);
  if (node.kind === 'sample') details.push(describeShare(node));
  if ('count' in node) details.push(`${node.count}`);
  if ('left' in node) details.push(`on ${describeKey(node.left.parts)} = ${describeKey(node.right.parts)}`);
  if ('key' in node) details.push(`by ${describeKey(node.key.parts)}`);
  if ('order' in node) details.push(`by ${describeOrder(node.order)}`);
  if ('grouped' in node) {
    const { key, order } = node.grouped;
    if (key.parts.length > 0) details.push(`for each ${describeKey(key.parts)}`);
    if (order.length > 0) details.push(`in the order ${describeOrder(order)}`);
  }
  if ('partitions' in node && node.partitions !== undefined) details.push(`into ${node.partitions}`);
  if ('max' in node) details.push(`for at most ${node.max} rounds`);
  return details;
}
