import { type EdgeLabel, Graph, type GraphLabel, layout, type NodeLabel } from '@dagrejs/dagre';
import type { LoopOutline, StageOutline, StepOutline } from '@millrace/engine/internal';
import { loopsIn, stagesIn } from './steps.ts';

export interface Point {
  readonly x: number;
  readonly y: number;
}

/** By its top left corner. */
export interface Box extends Point {
  readonly width: number;
  readonly height: number;
}

const VARIABLE = { width: 190, height: 40 };
const MARGIN = 16;
/** A loop's frame reaches this far into the gap above it, to make room for its name. */
const LOOP_LABEL = 21;

const stageNode = (id: number) => `stage ${id}`;
const variableNode = (id: number) => `variable ${id}`;
const loopNode = (id: number) => `loop ${id}`;

/** Where stages, loops and their variables go, and the ways between them. */
export class PlanLayout {
  readonly #graph = new Graph<GraphLabel, NodeLabel, EdgeLabel>({ compound: true });
  /** By exchange or variable, the node that gives it. */
  readonly #givers = new Map<number, string>();
  readonly #loops: readonly LoopOutline[];

  constructor(plan: readonly StepOutline[], sizeOf: (stage: StageOutline) => { width: number; height: number }) {
    const graph = this.#graph.setGraph({ nodesep: 36, edgesep: 22, ranksep: 44, marginx: MARGIN });
    this.#loops = loopsIn(plan);
    const add = (steps: readonly StepOutline[], parent?: string) => {
      const put = (node: string, { width, height }: { width: number; height: number }, within = parent) => {
        graph.setNode(node, { width, height });
        if (within !== undefined) graph.setParent(node, within);
      };
      for (const step of steps) {
        if (step.kind === 'stage') {
          put(stageNode(step.id), sizeOf(step));
          if (step.output.kind === 'exchange') this.#givers.set(step.output.id, stageNode(step.id));
          continue;
        }
        put(loopNode(step.id), { width: 0, height: 0 });
        for (const { id } of step.variables) {
          put(variableNode(id), VARIABLE, loopNode(step.id));
          this.#givers.set(id, variableNode(id));
        }
        add(step.body, loopNode(step.id));
      }
    };
    add(plan);
    for (const stage of stagesIn(plan)) {
      for (const read of stage.reads) graph.setEdge(this.#giver(read, stage), stageNode(stage.id), { weight: 2 });
    }
    for (const { id, initial, next } of this.#loops.flatMap(({ variables }) => variables)) {
      graph.setEdge(this.#giver(initial), variableNode(id), { weight: 2 });
      // The way back is laid out as if it led down, so that a round reads from top to bottom.
      graph.setEdge(variableNode(id), this.#giver(next), { weight: 1 });
    }
    layout(graph);
  }

  /** All that there is to see. The graph's own size has empty rows at the top and the foot. */
  get bounds(): Box {
    const boxes = [
      ...this.#graph.nodes().map((node: string) => this.#box(node)),
      ...this.#loops.map(({ id }) => this.loop(id)),
    ];
    const top = Math.floor(Math.min(...boxes.map(({ y }) => y))) - MARGIN;
    const bottom = Math.ceil(Math.max(...boxes.map(({ y, height }) => y + height))) + MARGIN;
    return { x: 0, y: top, width: Math.ceil(this.#graph.graph().width ?? 0), height: bottom - top };
  }

  loop(id: number): Box {
    const box = this.#box(loopNode(id));
    return { ...box, y: box.y - LOOP_LABEL, height: box.height + LOOP_LABEL + 4 };
  }

  stage = (id: number): Box => this.#box(stageNode(id));
  variable = (id: number): Box => this.#box(variableNode(id));

  /** From the foot of what gives `exchange` to the stage that reads it, with the points between. */
  toStage(exchange: number, reader: StageOutline): { from: Box; via: Point[] } {
    return this.#way(this.#giver(exchange, reader), stageNode(reader.id));
  }

  toVariable(exchange: number, variable: number): { from: Box; via: Point[] } {
    return this.#way(this.#giver(exchange), variableNode(variable));
  }

  /** The stage that makes a variable's next value. */
  writer(exchange: number): Box {
    return this.#box(this.#giver(exchange));
  }

  /** After a bulk loop, its variable holds what the last round made, so the line starts there. */
  #giver(exchange: number, reader?: StageOutline): string {
    const loop = this.#loops.find(({ variables }) => variables[0].id === exchange);
    const isAfter = loop && reader && !stagesIn(loop.body).includes(reader);
    const last = isAfter && loop.variables[0].compactedBy === undefined ? loop.variables[0].next : exchange;
    return this.#givers.get(last) as string;
  }

  #way(from: string, to: string): { from: Box; via: Point[] } {
    return { from: this.#box(from), via: (this.#graph.edge(from, to).points ?? []).slice(1, -1) };
  }

  #box(node: string): Box {
    const { x = 0, y = 0, width, height } = this.#graph.node(node);
    return { x: x - width / 2, y: y - height / 2, width, height };
  }
}
