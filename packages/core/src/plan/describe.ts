import { describeType } from '../data-type.ts';
import type { Order, Ref, Selector, Spelling } from './keys.ts';
import type { Edit } from './logical.ts';
import type { Exchange, PhysicalOperator } from './physical.ts';

/** One part of a key, such as `price` or `slot 0`. */
export function describePart(part: Ref | Selector): string {
  switch (part.kind) {
    case 'field':
      return part.name;
    case 'index':
      return `[${part.index}]`;
    case 'parsed':
      return `${part.member ?? 'the record'} ${describeSpelling(part)}`;
    case 'slot':
      return `slot ${part.slot}${part.parsed ? ` ${describeSpelling(part.parsed)}` : ''}`;
    case 'function':
      return 'a function';
    case 'record':
    case 'cells':
      return 'the record';
  }
}

/** Such as `(city, year)`. */
export function describeKey(parts: readonly (Ref | Selector)[]): string {
  return `(${parts.map(describePart).join(', ')})`;
}

/** Such as `(price desc, id)`. */
export function describeOrder(order: Order<Ref | Selector>): string {
  return `(${order.map(({ by, descending }) => describePart(by) + (descending ? ' desc' : '')).join(', ')})`;
}

/** Such as `rename old to new`. */
export function describeEdit(edit: Edit<unknown>): string {
  if (edit.kind === 'rename') return `rename ${edit.names.map(([from, to]) => `${from} to ${to}`).join(', ')}`;
  return `${edit.kind} ${(edit.kind === 'derive' ? edit.fields.map(([name]) => name) : edit.fields).join(', ')}`;
}

/** Such as `hash exchange on (word) into 8`. */
export function describeExchange({ routing, partitions, enough }: Exchange): string {
  const name = `${routing.kind} exchange`;
  switch (routing.kind) {
    case 'hash':
      return `${name} on ${describeKey(routing.key)} into ${partitions}`;
    case 'custom':
      return `${name} on ${describeKey(routing.key.parts)} into ${partitions}`;
    case 'range':
      return `${name} on ${describeOrder(routing.order)} into ${partitions}`;
    case 'round-robin':
      return `${name} into ${partitions}`;
    default:
      return enough === undefined ? name : `${name} of the first ${enough} rows`;
  }
}

/** An operator in a word: a partial fold is `combine`, and a scan is `source`. */
export function operatorName(node: PhysicalOperator): string {
  if (node.kind === 'scan') return 'source';
  if (node.kind === 'fold') return node.phase === 'partial' ? 'combine' : node.fold.kind;
  return node.kind === 'evaluate' && node.fns.length === 0 ? 'dropSlots' : node.kind;
}

/** What an operator does, such as `sort by (price desc)`. */
export function describeNode(node: PhysicalOperator): string {
  const name = operatorName(node);
  switch (node.kind) {
    case 'scan': {
      const tests = node.conditions.map(
        ({ field, op, value }) => `${field} ${op} ${typeof value === 'string' ? `'${value}'` : value}`,
      );
      const read = node.members?.flatMap((member) => {
        const paths = node.paths?.filter(([first]) => first === member) ?? [];
        return paths.length > 0 ? paths.map((path) => path.join('.')) : [member];
      });
      const members = read ? ` of (${read.join(', ')})` : '';
      const where = tests.length > 0 ? ` where ${tests.join(' and ')}` : '';
      return `${name}${members}${where}${node.clusteredBy === undefined ? '' : `, split by ${node.clusteredBy}`}`;
    }
    case 'exchange':
      return describeExchange(node);
    case 'project':
      return describeEdit(node.edit);
    case 'prune':
      return `prune to (${node.members.join(', ')})`;
    case 'runtimeFilter':
      return `runtime filter on ${describePart(node.key)}, by ${node.by.kind === 'keys' ? "a join's keys" : "a top-k's bound"}`;
    case 'limit':
    case 'batch':
      return `${name} ${node.count}`;
    case 'sample':
      return `sample ${describeShare(node)}`;
    case 'placeKey':
      return node.by.kind === 'draw' ? 'random key' : `number each run of ${node.by.count} rows`;
    case 'sort':
      return `sort by ${describeOrder(node.order)}`;
    case 'topK':
      return `topK ${node.count} by ${describeOrder(node.order)}`;
    case 'pipe':
      return `pipe ${node.command}`;
    case 'fold':
      return `${name} (${node.phase}, ${node.strategy}) by ${describeKey(node.key.parts)}`;
    case 'group':
      return `group by ${describeKey(node.key.parts)}`;
    case 'window':
      return `window (${node.functions.map(({ name, fn }) => `${name}=${fn.kind}`).join(', ')}) by ${describeKey(node.key)}`;
    case 'firstOfGroup':
      return `first ${node.count} by ${describeKey(node.key)}`;
    case 'join': {
      const asOf = node.asOf ? `, ${node.asOf.direction} by ${describeKey([node.asOf.left])}` : '';
      const build = node.strategy === 'sort-merge' ? asOf : `, build ${node.build}`;
      return `${node.type} join (${node.strategy}${build}) on ${describeKey(node.left)} = ${describeKey(node.right)}`;
    }
    case 'coGroup':
      return `${node.verb ?? 'coGroup'} on ${describeKey(node.left.parts)} = ${describeKey(node.right.parts)}`;
    case 'loop':
      return `${node.style} loop of at most ${node.max} rounds`;
    default:
      return name;
  }
}

/** Which draws a `sample` keeps. */
export function describeShare({ from, to }: { readonly from: number; readonly to: number }): string {
  return from === 0 ? `${to}` : `${from} to ${to}`;
}

function describeSpelling({ type, like }: Spelling): string {
  return like === undefined ? `as ${describeType(type)}` : 'in one spelling';
}
