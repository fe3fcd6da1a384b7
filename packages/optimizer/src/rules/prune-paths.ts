import type { NestedReads, Path } from '@millrace/compiler';
import { memberNamed, type Selector } from '@millrace/core';
import type { Planning } from '../lowering/builder.ts';
import { type Operator, selectorsOf } from '../operators.ts';
import { needsOfInput } from './prune-columns.ts';

type Reads = Pick<NestedReads, 'whole' | 'tested'>;

const ALL: Reads = { whole: [[]], tested: [] };

/** The search is recursive, so it gives up this many operators from a scan. */
const MOST_STEPS = 32;

/** These pass their records on unchanged. */
const PASSING: readonly Operator['kind'][] = [
  'limit',
  'partitionByHash',
  'partitionByRange',
  'rebalance',
  'sample',
  'sort',
  'sortByPlace',
  'sortPartition',
  'topK',
  'union',
];

function together(all: readonly Reads[]): Reads {
  return { whole: all.flatMap(({ whole }) => whole), tested: all.flatMap(({ tested }) => tested) };
}

/** The reads of a function, where `next` is what is read of its results. */
function through({ whole, tested, returned }: NestedReads, next: Reads): Reads {
  const inside = (paths: readonly Path[]) => returned.flatMap((start) => paths.map((path) => [...start, ...path]));
  return { whole: [...whole, ...inside(next.whole)], tested: [...tested, ...inside(next.tested)] };
}

function wholeMembers(members: readonly (string | number | undefined)[] | null): Reads {
  const isField = (member: unknown): member is string => typeof member === 'string';
  return members?.every(isField) ? { whole: members.map((member) => [member]), tested: [] } : ALL;
}

const startsWith = (path: Path, start: Path) => start.every((field, i) => path[i] === field);

/**
 * The nested fields that the job reads of a scan's records, as `ScanRequest.paths` has them. Only the way to the first
 * operator that rebuilds the records is followed. From there on, a member that is needed is needed whole.
 */
export function neededPaths(scan: Operator, { readers, sinks, needs, functions }: Planning): Path[] {
  let steps = 0;
  const selected = (selector: Selector) =>
    selector.kind === 'function'
      ? through(functions.nestedReads(selector.fn), ALL)
      : wholeMembers([memberNamed(selector)]);

  const ofOutput = (operator: Operator): Reads => {
    if (sinks.has(operator) || ++steps > MOST_STEPS) return ALL;
    return together(
      [...new Set(readers.get(operator))].flatMap((reader) =>
        reader.inputs.flatMap((input, at) =>
          input === operator ? [ofInput(reader, at), ...selectorsOf(reader, at).map(selected)] : [],
        ),
      ),
    );
  };

  const ofInput = (operator: Operator, at: number): Reads => {
    if ('byValue' in operator && operator.byValue) return ALL;
    if (PASSING.includes(operator.kind)) return ofOutput(operator);
    if (at === 0 && operator.kind === 'filter') {
      return together([through(functions.nestedReads(operator.fn), { whole: [], tested: [] }), ofOutput(operator)]);
    }
    if (at === 0 && (operator.kind === 'map' || operator.kind === 'flatMap')) {
      const reads = functions.nestedReads(operator.fn);
      return through(reads, reads.returned.length > 0 ? ofOutput(operator) : ALL);
    }
    const members = wholeMembers(needsOfInput(operator, at, needs.get(operator) ?? null, functions));
    if (operator.kind !== 'project' || operator.edit.kind === 'rename') return members;
    // An edit leaves alone the members that it passes on.
    const next = ofOutput(operator);
    return next.whole.some((path) => path.length === 0) ? members : next;
  };

  const { whole, tested } = ofOutput(scan);
  const leads = (start: Path) =>
    [...whole, ...tested].some((path) => path.length > start.length && startsWith(path, start));
  const ends = [...whole, ...tested.filter((path) => path.length > 0 && !leads(path))];
  const shortest = ends.filter((path) => !ends.some((start) => start.length < path.length && startsWith(path, start)));
  const members = needs.get(scan) ?? [];
  const nested = shortest.filter((path) => path.length > 1 && members.includes(path[0]));
  return [...new Map(nested.map((path) => [JSON.stringify(path), path])).values()];
}
