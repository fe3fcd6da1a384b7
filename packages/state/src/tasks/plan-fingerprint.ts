import {
  describeOperator,
  type FunctionFingerprint,
  functionsOf,
  nodesOf,
  type PhysicalNode,
  type PlannedFunction,
  type Site,
  type StageOutput,
} from '@millrace/core';
import { digestOf } from '../digest.ts';
import { fingerprintCommand } from './commands.ts';

type Known = Extract<FunctionFingerprint, { digest: string }>;

/** What all the tasks of a stage have in common. */
export interface PlanFingerprint {
  readonly digest: string;
  /** Its functions in order, each with the operator that calls it. */
  readonly functions: readonly { readonly operator: string; readonly fingerprint: Known }[];
  /** The ids of its nodes and steps. Ids change with the rest of the plan, and places in this list do not. */
  readonly ids: readonly number[];
}

/** Fields that serve only messages, identity or pacing. No row depends on them. */
const INCIDENTAL = ['id', 'site', 'estimate', 'reason', 'origins', 'source', 'exchange', 'concurrency', 'perSecond'];

const without = (object: object, keys: readonly string[]) =>
  Object.fromEntries(Object.entries(object).filter(([key]) => !keys.includes(key)));

/** `fingerprints` is by function id. */
export function fingerprintPlan(
  root: PhysicalNode,
  output: StageOutput,
  fingerprints: readonly FunctionFingerprint[],
): PlanFingerprint | { readonly whyNot: string } {
  const nodes = nodesOf([root]);
  const steps = nodes.flatMap((node) => (node.kind === 'chain' ? node.steps : []));
  const callers = [
    ...nodes.filter(({ kind }) => kind !== 'chain'),
    ...steps,
    ...(output.kind === 'exchange' ? [output] : []),
  ];
  const calls = callers.flatMap((caller) => functionsOf(caller).map((fn) => ({ fn, site: caller.site as Site })));
  const functions: { operator: string; fingerprint: Known }[] = [];
  for (const { fn, site } of calls) {
    const [operator, fingerprint] = [describeOperator(site), fingerprints[fn.id]];
    if ('whyNot' in fingerprint) return { whyNot: `the function of ${operator} ${fingerprint.whyNot}` };
    functions.push({ operator, fingerprint });
  }

  function fingerprintFunction(fn: PlannedFunction): string {
    const own = fingerprints[fn.id] as Known;
    // A filter that has moved past a `map` may use what the map's function captures.
    const captured = (index: number) => {
      const owner = [own, ...fingerprints].find(
        (fingerprint) => 'captures' in fingerprint && fingerprint.captures.includes(index),
      );
      return owner ? [(owner as Known).digest, (owner as Known).captures.indexOf(index)] : Math.random();
    };
    return digestOf({ ...fn, id: own.digest }, (part) =>
      'kind' in part && part.kind === 'captured' && 'index' in part ? captured(part.index as number) : part,
    );
  }

  const planned = new Set<object>(calls.map(({ fn }) => fn));
  const operators = new Set<object>([...nodes, ...callers]);
  const digest = digestOf([root, output.kind === 'exchange' ? output : 'rows'], (part) => {
    if (planned.has(part)) return fingerprintFunction(part as PlannedFunction);
    if (!operators.has(part)) return part;
    const node = part as PhysicalNode;
    return {
      ...without(node, INCIDENTAL),
      ...(node.kind === 'scan' && { unseen: node.unseen?.map(({ field }) => field) }),
      ...(node.kind === 'pipe' && fingerprintCommand(node)),
    };
  });
  return { digest, functions, ids: [...nodes, ...steps].map(({ id }) => id) };
}
