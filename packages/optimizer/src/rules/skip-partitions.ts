import { type Closures, describeFunction } from '@millrace/compiler';
import {
  childrenOf,
  inputsFirst,
  type LogicalNode,
  matchColumn,
  type ScanCondition,
  type UserFunction,
} from '@millrace/core';
import { impliedConditions } from '../predicates/bounds.ts';

/** The values of some of a record's fields. */
type Known = ReadonlyMap<string, unknown>;
type Test = (known: Known) => boolean;

/** A plan's functions, with their environments as they were when the action began. */
export interface PlanFunctions {
  readonly closures: Closures;
  /** What the job calls in a function's place. */
  asAtStart(fn: UserFunction): UserFunction;
}

/** Bounds the work for a plan with thousands of steps. */
const MOST_STEPS = 64;

const ALWAYS: Test = () => true;

function meets(given: unknown, { op, value }: ScanCondition): boolean {
  // JavaScript compares values of any types.
  const [a, b] = [given as number, value as number];
  return { '<': a < b, '<=': a <= b, '===': a === b, '>=': a >= b, '>': a > b }[op];
}

/**
 * A filter without effects can be tried on the known fields alone. If it refuses them before it has looked at another,
 * it refuses every record that has them.
 */
function mayPass(given: UserFunction, { closures, asAtStart }: PlanFunctions): Test | undefined {
  const facts = describeFunction(given, 'filter', closures);
  const [reads] = facts.reads;
  if (!facts.pure) return undefined;
  if (!reads) return ALWAYS;
  const conditions = impliedConditions(facts);
  const fn = asAtStart(given) as (record: object) => unknown;
  return (known) => {
    if (conditions.some((each) => known.has(each.field) && !meets(known.get(each.field), each))) return false;
    let needsMore = false;
    const record = {};
    for (const name of new Set(reads.map(String))) {
      const get = () => {
        needsMore ||= !known.has(name);
        return known.get(name);
      };
      Object.defineProperty(record, name, { get });
    }
    try {
      return Boolean(fn(record)) || needsMore;
    } catch {
      // If it fails for a real record too, the job says where.
      return true;
    }
  };
}

const only = (known: Known, test: (name: string) => boolean): Known =>
  new Map([...known].filter(([name]) => test(name)));

/**
 * Partition pruning: makes a test of whether a record with some known fields could pass the filters on any path to the
 * results. It works on the logical plan, since it runs before the source is bound.
 */
export function recordsWanted(source: LogicalNode, roots: readonly LogicalNode[], functions: PlanFunctions): Test {
  const readers = new Map<LogicalNode, [reader: LogicalNode, input: number][]>();
  for (const node of inputsFirst(roots, childrenOf)) {
    for (const [input, child] of childrenOf(node).entries())
      readers.set(child, [...(readers.get(child) ?? []), [node, input]]);
  }
  let steps = 0;

  function after(node: LogicalNode): Test {
    if (roots.includes(node) || ++steps > MOST_STEPS) return ALWAYS;
    const tests = (readers.get(node) ?? []).map(([reader, input]) => through(reader, input));
    return (known) => tests.some((test) => test(known));
  }

  /** A record can be left out ahead of an operator that treats each alike, whatever others there are. */
  function through(node: LogicalNode, input: number): Test {
    const isPure = (part: { kind: string; fn?: UserFunction }) => !part.fn || functions.closures.of(part.fn).pure;
    switch (node.kind) {
      case 'filter': {
        const test = node.broadcasts.length === 0 ? mayPass(node.fn, functions) : undefined;
        if (!test) return ALWAYS;
        const rest = after(node);
        return (known) => test(known) && rest(known);
      }
      case 'union':
        return after(node);
      case 'sort':
        return node.order.every(({ by }) => isPure(by)) ? after(node) : ALWAYS;
      case 'join': {
        // The left record's fields keep their names, and no right record is kept for want of a match.
        const keepsLeft = input === 0 && !node.fn && node.type !== 'right' && node.type !== 'full';
        return keepsLeft && node.left.parts.every(isPure) ? after(node) : ALWAYS;
      }
      case 'project': {
        const { edit } = node;
        if (edit.kind === 'derive' && !edit.fields.every(([, part]) => isPure(part))) return ALWAYS;
        const named = (
          edit.kind === 'rename'
            ? edit.names.flat()
            : edit.kind === 'derive'
              ? edit.fields.map(([name]) => name)
              : edit.fields
        ).map(String);
        const isKept = (name: string) => (edit.kind === 'select' ? named.includes(name) : matchesNone(name, named));
        const rest = after(node);
        return (known) => rest(only(known, isKept));
      }
      default:
        return ALWAYS;
    }
  }

  return after(source);
}

/** A name in a job may stand for a column that is spelt a little differently. */
const matchesNone = (field: string, names: readonly string[]) =>
  names.every((name) => matchColumn(name, [field]) === undefined);
