// `sample`, `randomOrder` and `randomSplit`.
import { inputsFirst, type LogicalNode, type LogicalOperator, randomSeed, type Site } from '@millrace/core';
import { badArgument, checkFraction, checkOptions } from '../arguments.ts';

/** Makes a random choice repeatable. */
export interface SeedOptions {
  /** A whole number. On the same input it gives the same result, on any number of threads. */
  readonly seed?: number;
}

/** Operators that put their rows in an order which depends only on the order of their input. */
const KEEPING = new Set<LogicalNode['kind']>([
  ...(['source', 'map', 'filter', 'flatMap', 'mapPartition', 'mapAsync', 'project', 'union', 'zipWithIndex'] as const),
  ...(['cache', 'limit', 'batch', 'sample', 'pipe', 'sort', 'sortByPlace'] as const),
]);

const isDrawnByValue = (node: LogicalNode) => node.kind === 'sortByPlace' && node.byValue;
const orderedBy = (node: LogicalNode) =>
  isDrawnByValue(node) ? [] : 'broadcasts' in node ? node.inputs.slice(0, 1) : node.inputs;

/** Whether a set's order is unspecified, as after a grouping or a join, so that row indexes depend on the plan. */
function isOrderOpen(set: LogicalNode): boolean {
  return inputsFirst([set], orderedBy).some(
    (node) => !KEEPING.has(node.kind) && !(node.kind === 'distinct' && node.keepOrder),
  );
}

function seedOf(site: Site, options: unknown): number | undefined {
  const { seed } = checkOptions(site, options, ['seed']);
  if (seed === undefined || Number.isSafeInteger(seed)) return seed as number | undefined;
  throw badArgument(site, 'a whole number for seed', seed);
}

export function sampleOperator(site: Site, input: LogicalNode, fraction: unknown, options: unknown): LogicalOperator {
  const seed = seedOf(site, options);
  const seeded = seed !== undefined && { seed, byValue: isOrderOpen(input) };
  return { kind: 'sample', from: 0, to: checkFraction(site, fraction, 'the fraction'), ...seeded };
}

export function randomOrderOperator(site: Site, input: LogicalNode, options: unknown): LogicalOperator {
  const seed = seedOf(site, options) ?? randomSeed();
  return { kind: 'sortByPlace', by: { kind: 'draw', seed }, byValue: isOrderOpen(input) };
}

/** The parts may run in different jobs, so they share a seed even if none is given. */
export function splitOperators(site: Site, input: LogicalNode, weights: unknown, options: unknown): LogicalOperator[] {
  const areWeights = Array.isArray(weights) && [...weights].every((weight) => Number.isFinite(weight) && weight >= 0);
  const bounds = [0];
  for (const weight of areWeights ? weights : []) bounds.push(bounds[bounds.length - 1] + weight);
  const total = bounds[bounds.length - 1];
  if (total === 0 || total === Infinity) throw badArgument(site, 'an array of weights, such as [0.9, 0.1]', weights);
  const shared = { kind: 'sample', seed: seedOf(site, options) ?? randomSeed(), byValue: isOrderOpen(input) } as const;
  return bounds.slice(1).map((bound, i) => ({ ...shared, from: bounds[i] / total, to: bound / total }));
}
