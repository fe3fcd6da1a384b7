import {
  describeExchange,
  describeOperator,
  type JobGraph,
  operatorName,
  type PhysicalNode,
  type Stage,
  type StageOutput,
  type Step,
} from '@millrace/core';
import { nodesOf } from './stage-tree.ts';

type Shuffle = { readonly name: string; readonly reason: string };

export interface DescribeSettings {
  /** Which shuffle manager an exchange gets, and why. */
  readonly shuffleOf?: (exchange: StageOutput & { kind: 'exchange' }) => Shuffle;
}

/** A stage or a loop, as `explain` gives it in JSON. */
export type StepJson =
  | {
      readonly kind: 'stage';
      readonly id: number;
      /** Such as `source → flatMap → map → combine`. */
      readonly flow: string;
      readonly operators: readonly { readonly id: number; readonly name: string; readonly operator: string }[];
      /** The exchanges and loop variables that it reads. */
      readonly reads: readonly number[];
      readonly output:
        | { readonly kind: 'sink'; readonly sink: number }
        | { readonly kind: 'exchange'; readonly id: number; readonly detail: string; readonly shuffle?: Shuffle };
      readonly pinned?: string;
    }
  | {
      readonly kind: 'loop';
      readonly id: number;
      readonly operator: string;
      readonly max: number;
      readonly variables: readonly { readonly id: number; readonly initial: number; readonly next: number }[];
      readonly body: readonly StepJson[];
    };

/** The stages as plain data, in the order in which they run. */
export function jobGraphToJson(graph: JobGraph, settings: DescribeSettings = {}): StepJson[] {
  const toJson = (step: Step): StepJson => {
    if (step.kind === 'stage') return stageToJson(step, settings);
    const variables = step.variables.map(({ id, initial, next }) => ({ id, initial, next }));
    const { kind, id, max } = step;
    return { kind, id, operator: describeOperator(step.site), max, variables, body: step.body.map(toJson) };
  };
  return graph.steps.map(toJson);
}

/** The stages as text: for each, its operators in the order in which records pass them, and where its output goes. */
export function describeJobGraph(graph: JobGraph, settings: DescribeSettings = {}): string {
  return jobGraphToJson(graph, settings).flatMap(linesOf).join('\n');
}

function stageToJson({ id, root, output, pinned }: Stage, { shuffleOf }: DescribeSettings): StepJson {
  const nodes = nodesOf(root);
  return {
    kind: 'stage',
    id,
    flow: flowOf(root),
    operators: nodes
      .flatMap((node) => (node.kind === 'chain' ? [...node.steps] : [node]) as PhysicalNode[])
      .map((node) => ({ id: node.id, name: operatorName(node), operator: describeOperator(node.site) })),
    reads: nodes.flatMap((node) => (node.kind === 'read' ? [node.exchange] : [])),
    output:
      output.kind === 'sink'
        ? { kind: 'sink', sink: output.sink }
        : { kind: 'exchange', id: output.id, detail: describeExchange(output), shuffle: shuffleOf?.(output) },
    pinned,
  };
}

function flowOf(node: PhysicalNode): string {
  if (node.kind === 'read') return `read #${node.exchange}`;
  const name = node.kind === 'chain' ? node.steps.map(operatorName).join(' → ') : operatorName(node);
  const inputs = node.inputs.map(flowOf);
  if (inputs.length === 0) return name;
  return `${inputs.length === 1 ? inputs[0] : `(${inputs.join(', ')})`} → ${name}`;
}

function linesOf(step: StepJson): string[] {
  if (step.kind === 'loop') {
    const variables = step.variables.map(({ id, initial, next }) => `#${id} starts as #${initial}, then gets #${next}`);
    const body = [...variables, ...step.body.flatMap(linesOf)].map((line) => `  ${line}`);
    return [`loop ${step.id}: ${step.operator}, at most ${step.max} rounds`, ...body];
  }
  const { output } = step;
  const lines = [`stage ${step.id}: ${step.flow}${output.kind === 'sink' ? ' → sink' : ''}`];
  if (step.pinned !== undefined) lines.push(`  runs on the calling thread: ${step.pinned}`);
  if (output.kind === 'exchange') {
    lines.push(`  ⇒ #${output.id} ${output.detail}`);
    if (output.shuffle) lines.push(`    ${output.shuffle.name} shuffle: ${output.shuffle.reason}`);
  }
  return lines;
}
