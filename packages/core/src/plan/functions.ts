import { isPlainObject } from '../values.ts';
import type { LogicalNode } from './logical.ts';

/** Any function that the user gave to an operator. */
// biome-ignore lint/suspicious/noExplicitAny: the API has checked the types; a plan holds functions of every signature
export type UserFunction = (...args: any[]) => any;

export * from '../engine-functions.ts';
export * from '../per-thread.ts';

/**
 * Every node and every function of a plan, each once, in an order that depends only on how the plan was built.
 * A function's place in the list is its id, which is how a worker that builds the same job finds the same function.
 */
export function walkPlan(roots: readonly LogicalNode[]): { nodes: LogicalNode[]; functions: UserFunction[] } {
  const nodes: LogicalNode[] = [];
  const functions: UserFunction[] = [];
  const seen = new Set<unknown>();
  const pending: unknown[] = roots.toReversed();
  while (pending.length > 0) {
    const item = pending.pop();
    if (seen.has(item)) continue;
    if (typeof item === 'function') functions.push(item as UserFunction);
    else if (Array.isArray(item)) for (const element of item.toReversed()) pending.push(element);
    else if (!isPlainObject(item)) continue;
    else {
      if ('site' in item && Array.isArray(item.inputs)) nodes.push(item as unknown as LogicalNode);
      // The values of a `from` are data, however many there are and whatever they hold.
      if (item.kind !== 'values') pending.push(...Object.values(item).reverse());
    }
    seen.add(item);
  }
  return { nodes, functions };
}
