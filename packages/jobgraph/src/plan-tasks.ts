import {
  type AdaptiveDecision,
  type AdaptiveSettings,
  type ExchangeSizes,
  formatSize,
  functionsOf,
  MillraceError,
  nodesOf,
  type PhysicalNode,
  type Stage,
  type TaskPlanner,
  type TaskTemplate,
} from '@millrace/core';
import { bytesOfMostRows, coalesce, taskBytes } from './adaptive/coalesce.ts';
import { fillFilters } from './adaptive/fill-filters.ts';
import { keptInputs, keptRuns } from './adaptive/kept-tables.ts';
import {
  buildsWrongSide,
  findOpenJoin,
  type MeasuredJoin,
  measuredJoins,
  otherSide,
  type Side,
} from './adaptive/open-join.ts';
import { splitSkew } from './adaptive/split-skew.ts';
import { PartitionedInput, type Range, total } from './partitioned-input.ts';

export type Reads = TaskTemplate['reads'];

interface Planning {
  readonly stage: Stage;
  readonly sizes: (exchange: number) => ExchangeSizes;
  readonly settings: AdaptiveSettings;
  readonly callsFunctions: boolean;
  readonly decisions: AdaptiveDecision[];
  /** By the id of a hash join: the side that real sizes say to hold in the table. */
  readonly builds: Map<number, Side>;
}

/**
 * Cuts a stage into tasks, now that the sizes of its inputs are known. Which blocks each task reads is not changed
 * where a partitioning is relied on or the user gave a count.
 */
export const planTasks: TaskPlanner = (stage, sizes, settings) => {
  const callsFunctions = nodesOf([stage.root]).some(
    (node) => node.kind === 'pipe' || functionsOf(node).some((fn) => 'whyNot' in fn.compiled),
  );
  const decisions = [...(stage.decisions ?? [])];
  const planning: Planning = { stage, sizes, settings, callsFunctions, decisions, builds: new Map() };
  const root = fillFilters(stage.root, planning);
  const tasks = tasksOf(root, planning);
  const rebuild = (node: PhysicalNode): PhysicalNode => {
    const build = planning.builds.get(node.id);
    const inputs = node.inputs.map(rebuild);
    return node.kind === 'join' && build ? { ...node, build, inputs } : { ...node, inputs };
  };
  return { root: planning.builds.size > 0 ? rebuild(root) : root, tasks, decisions };
};

/**
 * Plans the tasks for the operators from `top` down. Apart from broadcasts, they read one scan, one union, or
 * co-partitioned exchanges.
 */
function tasksOf(top: PhysicalNode, planning: Planning): TaskTemplate[] {
  const operators = [top];
  for (const node of operators) if (node.kind !== 'union') operators.push(...node.inputs);
  const inputs = operators.flatMap((node) =>
    node.kind === 'read' ? [new PartitionedInput(node, planning.sizes(node.exchange))] : [],
  );
  const isBroadcast = (input: PartitionedInput) => input.as === 'broadcast';
  const shared = Object.fromEntries(inputs.filter(isBroadcast).map((input) => [input.id, input.whole()]));

  const driving = operators.find((node) => node.kind === 'scan' || node.kind === 'union');
  if (driving?.kind === 'scan') return [{ scan: driving.id, reads: shared, branches: {} }];
  if (driving?.kind === 'union') {
    return driving.inputs.flatMap((input, branch) =>
      tasksOf(input, planning).map((task) => ({
        ...task,
        reads: { ...task.reads, ...shared },
        branches: { ...task.branches, [driving.id]: branch },
      })),
    );
  }
  const partitioned = inputs.filter((input) => !isBroadcast(input));
  const kept = keptInputs(operators, partitioned, planning.settings);
  if (planning.settings.adaptive) correctBuildSides(measuredJoins(operators, partitioned), kept, planning);
  // There may be thousands of tasks, so each keeps the `reads` that was made for it, and all share the rest.
  const common = { branches: {}, ...(kept.length > 0 && { kept: kept.map(({ id }) => id) }) };
  return cutPartitions(operators, partitioned, kept, planning).map((reads) => ({
    reads: Object.assign(reads, shared),
    ...common,
  }));
}

function correctBuildSides(joins: MeasuredJoin[], kept: PartitionedInput[], { builds, decisions }: Planning): void {
  for (const join of joins) {
    if (kept.includes(join[join.node.build]) || !buildsWrongSide(join)) continue;
    const build = otherSide(join.node.build);
    builds.set(join.node.id, build);
    const [small, large] = [build, join.node.build].map((side) => formatSize(join[side].bytes));
    const description = `the ${build} side of the join has ${small} against the other's ${large}, so it is the one in the table`;
    decisions.push({ kind: 'build-side', description });
  }
}

function cutPartitions(
  operators: PhysicalNode[],
  inputs: PartitionedInput[],
  kept: PartitionedInput[],
  planning: Planning,
): Reads[] {
  const { stage, settings, decisions } = planning;
  const count = inputs[0]?.partitionBytes.length ?? 0;
  if (inputs.some((input) => input.partitionBytes.length !== count)) {
    throw new MillraceError('BAD_PLAN', `The inputs of stage ${stage.id} have different numbers of partitions.`);
  }
  const read = (run: Range): Reads => Object.fromEntries(inputs.map((input) => [input.id, input.partitions(run)]));
  if (count <= 1 || inputs.some(({ as, sizes }) => as === 'single' || sizes.exchange.oneReader))
    return [read([0, count])];
  if (!settings.adaptive || stage.keeps === 'partitions' || inputs.some((input) => input.sizes.exchange.fixed)) {
    return Array.from({ length: count }, (_, partition) => read([partition, partition + 1]));
  }

  if (kept.length > 0) return keptRuns(kept, settings, stage.combines).map(read);

  const join = stage.keeps === undefined ? findOpenJoin(operators, inputs) : undefined;
  const bytes = Array.from({ length: count }, (_, at) => total(inputs.map((input) => input.partitionBytes[at] ?? 0)));
  const target = taskBytes(total(bytes), settings, planning.callsFunctions);
  const splits = join && splitSkew(join, target, settings.memory);
  const rows = total(inputs.flatMap((input) => input.sizes.maps.map((map) => map.rows)));
  const inCache = settings.remote ? target : bytesOfMostRows(total(bytes), rows);
  const runs = coalesce(bytes, Math.min(target, inCache), new Set(splits?.keys()));
  if (runs.length < count) {
    const tasks = runs.length === 1 ? 'one task' : `${runs.length} tasks`;
    const description = `${count} partitions with ${formatSize(total(bytes))} in all are read by ${tasks}`;
    decisions.push({ kind: 'coalesce', description });
  }
  return runs.flatMap((run) => {
    const split = splits?.get(run[0]);
    if (split) decisions.push(split.decision);
    return split?.tasks ?? [read(run)];
  });
}
