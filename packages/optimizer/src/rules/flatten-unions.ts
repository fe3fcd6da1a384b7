import { nodesOf } from '@millrace/core';
import { rewrite, sharedNodes } from '../graph.ts';
import type { Operator } from '../operators.ts';

/** A union of unions becomes one, so that a set built by a thousand `union` calls is wide and not deep. */
export function flattenUnions(roots: readonly Operator[]): Operator[] {
  const shared = sharedNodes(roots);
  const isInner = (input: Operator) => input.kind === 'union' && !shared.has(input);
  const unions = nodesOf(roots).filter((node) => node.kind === 'union');
  // Inner unions are left alone until the outermost takes their inputs, or each would copy all those before it.
  const inner = new Set(unions.flatMap((union) => union.inputs.filter(isInner)));

  return rewrite(roots, (operator, isShared, original) => {
    if (operator.kind !== 'union' || inner.has(original)) return operator;
    const inputs: Operator[] = [];
    const pending = operator.inputs.toReversed();
    for (let next = pending.pop(); next; next = pending.pop()) {
      if (next.kind === 'union' && !isShared(next)) pending.push(...next.inputs.toReversed());
      else inputs.push(next);
    }
    return { ...operator, inputs };
  });
}
