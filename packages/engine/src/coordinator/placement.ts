import { shipFunction } from '@millrace/compiler';
import { describeOperator, type LogicalNode, type UserFunction, walkPlan } from '@millrace/core';
import type { FunctionSources } from '../assembly/function-loader.ts';
import { origins } from '../jobs/load-job.ts';

export interface Placement {
  readonly sources: FunctionSources;
  /** By id, the functions that hold their stage on the calling thread, each with the reason. */
  readonly pinned: ReadonlyMap<number, string>;
}

function operatorsByFunction(nodes: readonly LogicalNode[]): Map<UserFunction, string> {
  const operators = new Map<UserFunction, string>();
  for (const node of nodes) {
    if (node.kind === 'iterate') continue;
    const alone = node.kind === 'iterateDelta' ? { key: node.key } : node;
    const { functions } = walkPlan([{ ...alone, inputs: [] } as unknown as LogicalNode]);
    for (const fn of functions) operators.set(fn, describeOperator(node.site));
  }
  return operators;
}

/** Decides for each function how it gets to the workers, or that it cannot. */
export function placeFunctions({ nodes, functions }: ReturnType<typeof walkPlan>): Placement {
  const pinned = new Map<number, string>();
  let operators: Map<UserFunction, string> | undefined;
  const sources = functions.map((fn, id) => {
    const source = origins.get(fn) ?? shipFunction(fn);
    if (!('pinned' in source)) return source;
    operators ??= operatorsByFunction(nodes);
    pinned.set(id, `the function of ${operators.get(fn)} cannot be sent to a worker: ${source.pinned}`);
    return null;
  });
  return { sources, pinned };
}
