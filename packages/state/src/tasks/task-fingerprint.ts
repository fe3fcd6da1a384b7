import { type MapOutput, nodesOf, type PhysicalNode, type StageOutput, type Task, type TaskRead } from '@millrace/core';
import { digester } from '../digest.ts';

/** Whether a task's output depends on which of its stage's tasks it is. */
function usesIndex(nodes: readonly PhysicalNode[], output: StageOutput): boolean {
  const deals = output.kind === 'exchange' && output.routing.kind === 'round-robin' && output.partitions > 1;
  const uses = (node: PhysicalNode) =>
    (node.kind === 'sample' && !node.numbered) ||
    node.kind === 'position' ||
    (node.kind === 'pipe' && node.how?.taskVariables !== undefined);
  return deals || nodes.some(uses);
}

/**
 * Gives the key of each task of a stage. `shared` is the digest of what they have in common.
 *
 * A task names what it reads by entry, and an entry gets a new name each time that it is made. So no task is reused
 * once its input has been made again, even by a function that gives other results each time.
 */
export function taskKeys(
  root: PhysicalNode,
  output: StageOutput,
  inputOf: (node: number) => readonly MapOutput[],
): (shared: string, task: Task, split: unknown) => string {
  const nodes = nodesOf([root]);
  const digestOf = digester();
  const isPositional = usesIndex(nodes, output);
  const countsRows = nodes.some(
    (node) => ['zipWithIndex', 'placeKey', 'takeRows'].includes(node.kind) || (node.kind === 'sample' && node.numbered),
  );

  function fingerprintRead(node: number, read: TaskRead): unknown {
    const { partitions, fields, keyTypes, broadcast, inTurn, alone, isLog } = read;
    const hasRows = ({ rowsByPartition }: MapOutput) => rowsByPartition.subarray(...partitions).some(Boolean);
    const maps = inputOf(node);
    // A loop's log has several segments, each with its own numbering, and is always read whole.
    const [only, ...others] = read.segments;
    const taken = only && others.length === 0 && !isLog ? maps.slice(...only.maps) : only ? maps : [];
    const segments = isLog || others.length > 0 ? read.segments.map(({ maps, round }) => [maps, round]) : undefined;
    const entries = taken.filter(hasRows).map(({ entry }) => entry);
    const rowsBefore = countsRows ? read.rowsBefore : undefined;
    return { entries: entries.join(), segments, partitions, fields, keyTypes, broadcast, inTurn, alone, rowsBefore };
  }

  return (shared, task, split) => {
    const { reads, branches, target } = task;
    const parts = nodes.map(({ id }) => (reads[id] ? fingerprintRead(id, reads[id]) : branches[id]));
    const allFields = target.kind === 'exchange' && target.allFields;
    return digestOf([shared, isPositional && task.index, task.scan?.format, split, parts, allFields]);
  };
}
