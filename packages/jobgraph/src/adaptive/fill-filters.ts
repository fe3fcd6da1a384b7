import {
  type AdaptiveDecision,
  describePart,
  type ExchangeSizes,
  inputOf,
  KEY_KIND,
  type KeyRange,
  type KeySummary,
  keyKindOf,
  type NodeOf,
  type PhysicalNode,
  type ScanCondition,
  typeAt,
} from '@millrace/core';

type Filter = NodeOf<'runtimeFilter'>;

const DAY_MS = 86_400_000;

interface Filling {
  readonly sizes: (exchange: number) => ExchangeSizes;
  readonly decisions: AdaptiveDecision[];
}

/**
 * Fills each of a stage's runtime filters with the keys that its source collected, and drops the placeholder input. A
 * scan directly below also gets the keys' range, to compare with its statistics.
 */
export function fillFilters(node: PhysicalNode, filling: Filling): PhysicalNode {
  if (node.kind !== 'runtimeFilter' || node.by.kind !== 'keys') {
    const inputs = node.inputs.map((input) => fillFilters(input, filling));
    return inputs.every((input, at) => input === node.inputs[at]) ? node : { ...node, inputs };
  }
  const input = fillFilters(inputOf(node), filling);
  const { exchange } = inputOf(node, 1) as NodeOf<'read'>;
  const { summary, mostKeys } = node.by;
  const keys = merged(filling.sizes(exchange).maps.map((map) => map.keys?.[summary] ?? null));
  const name = `the runtime filter on ${describePart(node.key)}`;
  if (!keys || keys.count > mostKeys) {
    const description = `${name} is left out: #${exchange} has too many keys, or keys of several kinds`;
    filling.decisions.push({ kind: 'filter', description });
    return input;
  }
  filling.decisions.push({ kind: 'filter', description: `${name} has ${describeKeys(keys)} from #${exchange}` });
  return { ...node, by: { ...node.by, keys }, inputs: [withRange(input, node, keys)] };
}

function merged(summaries: readonly (KeySummary | null)[]): KeySummary | undefined {
  let all: KeySummary = { coding: 'integers', keyKind: 0, least: 1, greatest: 0, count: 0, codes: [] };
  for (const summary of summaries) {
    if (!summary) return undefined;
    if (summary.count === 0) continue;
    if (all.count === 0) all = { ...summary, count: 0 };
    if (summary.coding !== all.coding || summary.keyKind !== all.keyKind) return undefined;
    const [least, greatest] = [Math.min(all.least, summary.least), Math.max(all.greatest, summary.greatest)];
    all = { ...all, least, greatest, range: around(all.range, summary.range), count: all.count + summary.count };
  }
  return { ...all, codes: summaries.flatMap((summary) => summary?.codes ?? []) };
}

function around(a: KeyRange | undefined, b: KeyRange | undefined): KeyRange | undefined {
  return a && b && [(a[0] < b[0] ? a : b)[0], (a[1] > b[1] ? a : b)[1]];
}

function describeKeys({ coding, least, greatest, count }: KeySummary): string {
  const keys = count === 1 ? '1 key' : `${count} keys`;
  if (count === 0 || coding === 'hashes') return keys;
  const print = (code: number) => (coding === 'days' ? new Date(code * DAY_MS).toJSON()?.slice(0, 10) : code);
  return `${keys} (${print(least)} to ${print(greatest)})`;
}

function withRange(node: PhysicalNode, filter: Filter, keys: KeySummary): PhysicalNode {
  if (node.kind === 'runtimeFilter') return { ...node, inputs: [withRange(inputOf(node), filter, keys)] };
  const { key } = filter;
  if (node.kind !== 'scan' || node.check || key.kind !== 'field') return node;
  const { kind } = typeAt(node.schema, key.name);
  const keyKind = keyKindOf(kind);
  const isHashed = keys.coding === 'hashes';
  // A function sees a long decimal rounded, which may take it out of the range of the very keys that equal it.
  const isComparable = isHashed ? kind !== 'decimal' : keyKind === KEY_KIND.numbers || keyKind === KEY_KIND.dates;
  const unit = keys.coding === 'days' ? DAY_MS : 1;
  const ends = isHashed ? keys.range : [keys.least * unit, keys.greatest * unit];
  if (!ends || !isComparable || (keys.count > 0 && keyKind !== keys.keyKind)) return node;
  const range: ScanCondition[] = [
    { field: key.name, op: '>=', value: ends[0] },
    { field: key.name, op: '<=', value: ends[1] },
  ];
  return { ...node, conditions: [...node.conditions, ...range] };
}
