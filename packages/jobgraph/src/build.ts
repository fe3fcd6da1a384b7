import {
  functionsOf,
  inputOf,
  inputsFirst,
  type JobGraph,
  type Loop,
  loopScopes,
  type NodeOf,
  nodesOf,
  type PhysicalNode,
  type PhysicalPlan,
  type Stage,
  type StageOutput,
  type Step,
  StrictMap,
  traitsOf,
} from '@millrace/core';
import { smallerSides } from './adaptive/broadcast-small-side.ts';
import { type Reliance, stronger, traceReliance } from './reliance.ts';
import { cutTree } from './stage-tree.ts';

/** What decides how a plan is cut into stages. */
export interface JobGraphSettings {
  /** By id, the functions that cannot leave the calling thread, each with the reason. */
  readonly pinned?: ReadonlyMap<number, string>;
}

type OpenStage = { -readonly [Name in keyof Stage]: Stage[Name] };

/** Cuts a plan into stages at its exchanges, and puts each in the innermost loop whose rounds change it. */
export function buildJobGraph(plan: PhysicalPlan, { pinned = new Map() }: JobGraphSettings = {}): JobGraph {
  const roots = plan.sinks.map((sink) => sink.node);
  const scopeOf = loopScopes(nodesOf(roots));
  const waitsFor = smallerSides(nodesOf(roots).filter((node) => scopeOf(node) === undefined));
  const nodes = inputsFirst(roots, (node) => [...[waitsFor.get(node) ?? []].flat(), ...node.inputs]);
  const compactors = new Set(nodes.map((node) => (node.kind === 'loop' ? node.inputs[4] : undefined)));
  let lastNodeId = nodes.reduce((most, node) => Math.max(most, node.id), 0);
  let stepCount = 0;

  const stages: OpenStage[] = [];
  const addStage = (top: PhysicalNode, output: StageOutput, loop?: number): OpenStage => {
    const root = cutTree(
      top,
      () => ++lastNodeId,
      (stored) => scopeOf(stored) !== loop,
    );
    const stage: Stage = { kind: 'stage', id: stepCount++, root, output, ...stageTraits(root, output, pinned) };
    stages.push(stage);
    return stage;
  };
  const bodies = new Map<number | undefined, Step[]>();
  const bodyOf = (loop: number | undefined): Step[] => {
    const body = bodies.get(loop) ?? [];
    bodies.set(loop, body);
    return body;
  };

  const writers = new StrictMap<PhysicalNode, Stage>();
  for (const node of nodes) {
    if (node.kind === 'exchange') {
      const { inputs: _inputs, reason: _reason, ...output } = node;
      const stage = addStage(inputOf(node), output, scopeOf(node));
      if (waitsFor.has(node)) stage.after = waitsFor.get(node)?.id;
      writers.set(node, stage);
      if (!compactors.has(node)) bodyOf(scopeOf(node)).push(writers.of(node));
    } else if (node.kind === 'loop') {
      bodyOf(scopeOf(node)).push(loopStep(node, stepCount++, bodyOf(node.loop), writers));
    }
  }
  const steps = bodyOf(undefined);
  for (const [sink, { node, fields }] of plan.sinks.entries())
    steps.push(addStage(node, { kind: 'sink', sink, fields }));
  markReliance(stages);
  return { steps };
}

function stageTraits(root: PhysicalNode, output: StageOutput, pinned: ReadonlyMap<number, string>) {
  const nodes = nodesOf([root]);
  const called = [...nodes.flatMap(functionsOf), ...(output.kind === 'exchange' ? functionsOf(output) : [])];
  const functions = [...new Set(called.map((fn) => fn.id))];
  const limits = nodes.flatMap((node) => (node.kind === 'mapAsync' ? [node.concurrency] : []));
  const reasons = functions.flatMap((id) => pinned.get(id) ?? []);
  return {
    functions,
    effects: called.some((fn) => !fn.pure) || nodes.some((node) => traitsOf(node).effects),
    combines: nodes.some((node) => traitsOf(node).combines),
    ...(limits.length > 0 && { maxLanes: Math.min(...limits) }),
    ...(reasons.length > 0 && { pinned: reasons[0] }),
  };
}

function loopStep(node: NodeOf<'loop'>, id: number, body: Step[], writers: StrictMap<PhysicalNode, Stage>): Loop {
  const input = (at: number) => inputOf(node, at);
  const variable = (at: number) => ({ id: input(at).id, initial: inputOf(input(at)).id, next: input(at + 1).id });
  const loop = { kind: 'loop', id, site: node.site, max: node.max, body } as const;
  if (node.style === 'bulk') return { ...loop, variables: [variable(0)], endsAfterEmpty: node.inputs[2]?.id };
  const solution = { ...variable(0), compact: writers.of(input(4)) };
  return { ...loop, variables: [solution, variable(2)], needsRowsIn: input(2).id };
}

/** A forward exchange keeps its writer's partitioning, so the writer has to preserve whatever its readers rely on. */
function markReliance(stages: readonly OpenStage[]): void {
  const relied = new Map<number, Reliance>();
  for (const stage of stages.toReversed()) {
    const { output } = stage;
    const keeps = output.kind === 'exchange' && output.routing.kind === 'forward' ? relied.get(output.id) : undefined;
    if (keeps !== undefined) stage.keeps = keeps;
    traceReliance(stage.root, keeps, (exchange, reliance) =>
      relied.set(exchange, stronger(relied.get(exchange), reliance)),
    );
  }
}
