import type { JobGraph, JobSource, PhysicalPlan, StageOutput, StepOutline } from '@millrace/core';
import { buildJobGraph } from '@millrace/jobgraph';
import { jobGraphToJson } from '@millrace/jobgraph/internal';
import { optimize } from '@millrace/optimizer';
import { stagesOf } from '@millrace/runtime';
import { chooseShuffle } from '@millrace/shuffle/internal';
import type { JobState } from '@millrace/state';
import { named } from '../assembly/parts.ts';
import type { ActionScope } from './action-scope.ts';
import type { BoundSources } from './bound-sources.ts';
import type { Pinned } from './placement.ts';

export interface Planned {
  readonly physical: PhysicalPlan;
  readonly graph: JobGraph;
  /** The functions that hold a stage on the calling thread. */
  readonly pinned: readonly Pinned[];
}

/** Makes the physical plan and the stages. With state, it uses the source sizes and the machine of the first run. */
export function planJob(scope: ActionScope, sources: BoundSources, state: JobState | undefined): Planned {
  const { roots, functions, settings, purpose, placement, budget, report } = scope;
  const { parallelism, parts, executor } = settings;
  const physical = optimize([...roots], {
    ...sources.knowledge(),
    ...(state
      ? { sources: sources.asFirstPlanned(state), ...state.machine, stable: true }
      : { parallelism, memory: budget.bytes }),
    optimize: settings.optimize,
    fillsCache: purpose.fillsCache,
    rules: Object.values(parts.rules),
    note: (text) => report.note(text),
  });
  state?.planned();
  const held = placement.pinned(executor === 'inline' ? [] : functions);
  const reasonOf = ({ operator, why }: Pinned) => `the function of ${operator} cannot be sent to a worker: it ${why}`;
  const graph = buildJobGraph(physical, { pinned: new Map([...held].map(([id, fn]) => [id, reasonOf(fn)])) });
  const pinned = [...stagesOf(graph.steps)].flatMap(({ functions }) => functions.flatMap((id) => held.get(id) ?? []));
  for (const { operator, why, cure } of executor === 'threads' && parallelism > 1 ? new Set(pinned) : []) {
    report.note(`The function of ${operator} runs on one thread, because it ${why}. ${cure}`);
  }
  // An unknown partitioner is refused before any task runs.
  for (const { output } of stagesOf(graph.steps)) {
    const partitioner = output.kind === 'exchange' && output.routing.kind === 'custom' && output.routing.partitioner;
    if (partitioner && 'name' in partitioner) named(parts.partitioners, partitioner.name, 'partitioner');
  }
  return { physical, graph, pinned };
}

export function shuffleOf(
  { settings, budget }: ActionScope,
  { partitions, estimate }: StageOutput & { kind: 'exchange' },
): { name: string; reason: string } {
  const { shuffle, executor } = settings;
  if (executor === 'spark') return { name: shuffle, reason: 'the job runs on Spark' };
  if (shuffle !== 'auto') return { name: shuffle, reason: 'the shuffle option names it' };
  return chooseShuffle({ partitions, bytes: estimate?.bytes, pageBytes: budget.pageBytes });
}

/** The stages in words, for `explain` and the report. */
export function outlineOf(scope: ActionScope, sources: BoundSources, graph: JobGraph): StepOutline[] {
  const sourceOf = (source: number) => {
    const { description, gzip = false } = (sources.get(scope.nodes[source]) as JobSource).bound.facts;
    return { description, gzip };
  };
  return jobGraphToJson(graph, { shuffleOf: (exchange) => shuffleOf(scope, exchange), sourceOf });
}
