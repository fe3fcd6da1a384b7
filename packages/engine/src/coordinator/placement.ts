import { Closures, fingerprintsOf, type Obstacle, Revival, ship } from '@millrace/compiler';
import {
  describeOperator,
  type FunctionFingerprint,
  type LogicalNode,
  MiB,
  type UserFunction,
  walkPlan,
} from '@millrace/core';
import type { Functions } from '../assembly/environment.ts';
import type { FunctionSources } from '../assembly/function-loader.ts';
import type { JobOrigin } from '../jobs/build-job.ts';
import { wholeCode } from '../jobs/compiled-module.ts';
import { origins } from '../jobs/load-job.ts';
import { inOwnRealm } from './foreign-functions.ts';

/** The calling thread does not make a second copy of more captured data than this. */
const MOST_COPIED_HERE = MiB;

/** A function that stays on the calling thread. */
export interface Pinned extends Obstacle {
  readonly operator: string;
}

function ownFunctions(node: LogicalNode): UserFunction[] {
  if (node.kind === 'iterate') return [];
  const alone = node.kind === 'iterateDelta' ? { key: node.key } : node;
  return walkPlan([{ ...alone, inputs: [] } as unknown as LogicalNode]).functions;
}

type RecordStep = LogicalNode & { fn: UserFunction };

const isRecordStep = (node: LogicalNode): node is RecordStep => ['map', 'filter', 'flatMap'].includes(node.kind);

/**
 * Groups the functions that pass objects to each other without copying: neighbouring steps, and the parts of an
 * aggregator.
 */
function runsOf(nodes: readonly LogicalNode[]): UserFunction[][] {
  const inner = new Set(nodes.filter(isRecordStep).map(({ inputs }) => inputs[0]));
  return nodes.flatMap((last) => {
    if (last.kind === 'aggregate') return [ownFunctions(last)];
    const run: UserFunction[] = [];
    for (let node: LogicalNode = last; isRecordStep(node) && !inner.has(last); node = node.inputs[0]) run.push(node.fn);
    return run.length > 1 ? [run.reverse()] : [];
  });
}

/** A snapshot of an action's functions and what they capture, with the threads that each may run on. */
export class Placement {
  readonly closures: Closures;
  /** Empty unless the job has state. */
  readonly fingerprints: ReadonlyMap<UserFunction, FunctionFingerprint>;
  readonly #nodes: readonly LogicalNode[];
  readonly #shipped: ReturnType<typeof ship>;

  /** Without `copies`, nothing is copied, and the functions themselves are called. */
  constructor(roots: readonly LogicalNode[], copies: boolean, hasState: boolean) {
    const { nodes, functions } = walkPlan(roots);
    this.#nodes = nodes;
    const codeOf = (fn: UserFunction) => {
      const module = origins.get(fn)?.job.module;
      return module && wholeCode(module);
    };
    this.closures = new Closures(functions, { codeOf, runs: runsOf(nodes) });
    this.#shipped = ship(this.closures, copies ? functions : []);
    this.fingerprints = hasState
      ? fingerprintsOf(functions, this.closures, (fn) => origins.get(fn)?.job.module)
      : new Map();
  }

  /** The functions that pin their stage to the calling thread, by their index in `functions`. */
  pinned(functions: readonly UserFunction[]): Map<number, Pinned> {
    const pinned = new Map<number, Pinned>();
    for (const [id, fn] of functions.entries()) {
      const { obstacle } = this.closures.of(fn);
      const node = obstacle && this.#nodes.find((each) => ownFunctions(each).includes(fn));
      if (node) pinned.set(id, { ...obstacle, operator: describeOperator(node.site) });
    }
    return pinned;
  }

  /** What workers need to call `functions`. */
  sources(functions: readonly UserFunction[]): FunctionSources {
    const { shipment, roots } = this.#shipped;
    const jobs: JobOrigin[] = [];
    const sources = functions.map((fn) => {
      const [shipped, origin] = [roots.get(fn), origins.get(fn)];
      if (!shipped || !origin) return shipped ?? null;
      if (!jobs.includes(origin.job)) jobs.push(origin.job);
      return { ...shipped, origin: { job: jobs.indexOf(origin.job), place: origin.index } };
    });
    return { shipment, functions: sources, jobs };
  }

  /**
   * The functions for the calling thread to call. These are copies too, so they see the values from the action's start.
   * But a pinned function may compare captured objects by identity, so a neighbour that may return such objects is not
   * copied.
   */
  here(functions: readonly UserFunction[]): Functions {
    const { closures } = this;
    const { shipment, roots } = this.#shipped;
    const revival = new Revival(shipment);
    const copies = (shipment.data?.length ?? 0) <= MOST_COPIED_HERE;
    const anyPinned = functions.some((fn) => closures.of(fn).obstacle);
    return {
      async loadFunctions(ids) {
        for (const id of ids) for (const loader of closures.loadersOf(functions[id])) await loader.ready();
      },
      fn(id) {
        const { root, effects } = closures.of(functions[id]);
        const isCopied =
          root.constant && root.parts.size > 0 && roots.has(functions[id]) && !(anyPinned && effects.shares);
        return copies && isCopied ? (revival.value(root.index) as UserFunction) : inOwnRealm(functions[id]);
      },
      captured: (index) => (copies && revival.has(index) ? revival.value(index) : closures.graph[index].value),
    };
  }
}
