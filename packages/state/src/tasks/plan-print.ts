import {
  describeOperator,
  type FunctionPrint,
  functionsOf,
  nodesOf,
  type PhysicalNode,
  type PlannedFunction,
  type Site,
  type StageOutput,
} from '@millrace/core';
import { digestOf } from '../digest.ts';
import { printCommand } from './commands.ts';

type Printed = Extract<FunctionPrint, { digest: string }>;

/** What all the tasks of a stage have in common. */
export interface PlanPrint {
  readonly digest: string;
  /** Its functions in order, each with the operator that calls it. */
  readonly functions: readonly { readonly operator: string; readonly print: Printed }[];
  /** The ids of its nodes and steps. Ids change with the rest of the plan, and places in this list do not. */
  readonly ids: readonly number[];
}

/** Fields that serve only messages, identity or pacing. No row depends on them. */
const INCIDENTAL = ['id', 'site', 'estimate', 'reason', 'origins', 'source', 'exchange', 'concurrency', 'perSecond'];

const without = (object: object, keys: readonly string[]) =>
  Object.fromEntries(Object.entries(object).filter(([key]) => !keys.includes(key)));

/** `prints` is by function id. */
export function printPlan(
  root: PhysicalNode,
  output: StageOutput,
  prints: readonly FunctionPrint[],
): PlanPrint | { readonly whyNot: string } {
  const nodes = nodesOf([root]);
  const steps = nodes.flatMap((node) => (node.kind === 'chain' ? node.steps : []));
  const callers = [
    ...nodes.filter(({ kind }) => kind !== 'chain'),
    ...steps,
    ...(output.kind === 'exchange' ? [output] : []),
  ];
  const calls = callers.flatMap((caller) => functionsOf(caller).map((fn) => ({ fn, site: caller.site as Site })));
  const functions: { operator: string; print: Printed }[] = [];
  for (const { fn, site } of calls) {
    const [operator, print] = [describeOperator(site), prints[fn.id]];
    if ('whyNot' in print) return { whyNot: `the function of ${operator} ${print.whyNot}` };
    functions.push({ operator, print });
  }

  function printFunction(fn: PlannedFunction): string {
    const own = prints[fn.id] as Printed;
    // A filter that has moved past a `map` may use what the map's function captures.
    const captured = (index: number) => {
      const owner = [own, ...prints].find((print) => 'captures' in print && print.captures.includes(index));
      return owner ? [(owner as Printed).digest, (owner as Printed).captures.indexOf(index)] : Math.random();
    };
    return digestOf({ ...fn, id: own.digest }, (part) =>
      'kind' in part && part.kind === 'captured' && 'index' in part ? captured(part.index as number) : part,
    );
  }

  const planned = new Set<object>(calls.map(({ fn }) => fn));
  const operators = new Set<object>([...nodes, ...callers]);
  const digest = digestOf([root, output.kind === 'exchange' ? output : 'rows'], (part) => {
    if (planned.has(part)) return printFunction(part as PlannedFunction);
    if (!operators.has(part)) return part;
    const node = part as PhysicalNode;
    return {
      ...without(node, INCIDENTAL),
      ...(node.kind === 'scan' && { unseen: node.unseen?.map(({ field }) => field) }),
      ...(node.kind === 'pipe' && printCommand(node)),
    };
  });
  return { digest, functions, ids: [...nodes, ...steps].map(({ id }) => id) };
}
