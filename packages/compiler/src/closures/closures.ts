import { allPerThread, isError, type Loader, perThreadOf, type UserFunction } from '@millrace/core';
import { type Effects, effectsOf } from '../effects/flow.ts';
import { type Captured, leadingTo, reachedFrom } from './captured.ts';
import { Inspector } from './inspector.ts';
import { type Obstacle, obstacleTo, stateObstacle } from './obstacles.ts';
import { ClosureReader } from './reader.ts';
import { originalFrames } from './stack-frames.ts';
import { State } from './state.ts';
import { TRAPS } from './uncopied.ts';

export interface ClosureOptions {
  /** The code of the job module that made a function, if one did. Workers can then run that module too. */
  codeOf?(fn: UserFunction): string | undefined;
  /** Sequences of functions in which each may get the same objects that earlier ones return, without a copy. */
  readonly runs?: readonly (readonly UserFunction[])[];
}

/** One of an action's functions, with all that it uses. */
export interface Closure {
  readonly root: Captured;
  readonly effects: Effects;
  /** Whether it has no effects, and its result depends on nothing but its arguments and constants. */
  readonly pure: boolean;
  /** What keeps it on the calling thread, if anything does. */
  readonly obstacle: Obstacle | undefined;
  /** Set if it uses something that the action's functions change. */
  readonly sharedState: Obstacle | undefined;
}

function isSameEverywhere(captured: Captured): boolean {
  if (captured.kind === 'function') return !captured.stuck && !captured.patched && !captured.unseen;
  if (captured.kind === 'named') return captured.nature !== 'thread';
  return captured.kind !== 'opaque' && captured.kind !== 'per-thread';
}

/** The functions of one action and their environments, as they are when this is made. @unstable */
export class Closures {
  /** Every captured value, at its index. */
  readonly graph: Captured[] = [];
  readonly #closures = new Map<UserFunction, Closure>();

  constructor(functions: readonly UserFunction[], { codeOf, runs = [] }: ClosureOptions = {}) {
    const inspector = new Inspector();
    try {
      const readers = new Map<string | undefined, ClosureReader>();
      const read = functions.map((fn) => {
        const code = codeOf?.(fn);
        const reader = readers.get(code) ?? new ClosureReader(this.graph, inspector, code);
        readers.set(code, reader);
        const root = reader.read(fn);
        return { fn, root, inJob: code !== undefined, effects: effectsOf(root) };
      });

      const state = new State(this.graph, inspector);
      for (const { effects, inJob } of read) state.note(effects, inJob ? 'checked' : 'suspected');
      for (const { kind, parts } of this.graph) {
        if (kind === 'per-thread') state.note(effectsOf(...parts.values()), 'checked');
        const traps = kind === 'opaque' && parts.get(TRAPS);
        if (traps) state.note(effectsOf(traps), 'checked');
      }
      for (const run of runs) {
        const steps = run.flatMap((fn) => read.filter((each) => each.fn === fn));
        const first = steps.findIndex(({ effects }) => effects.shares);
        if (first < 0 || !steps.slice(first).some(({ effects }) => effects.changesArguments)) continue;
        state.note(effectsOf(...steps.slice(first).map(({ root }) => root)), 'checked');
      }
      this.#markConstants(state);

      for (const { fn, root, inJob, effects } of read) {
        const acts = effects.changesArguments || effects.varies || effects.callsOut || effects.assigns.size > 0;
        const pure = root.constant && !acts && !(root.kind === 'function' && root.text.node.async);
        const obstacle = obstacleTo(root, effects, state, inJob);
        const sharedState = obstacle && stateObstacle(reachedFrom([root]), effects, state);
        this.#closures.set(fn, { root, effects, pure, obstacle, sharedState });
      }
    } finally {
      inspector.close();
    }
  }

  of(fn: UserFunction): Closure {
    return this.#closures.get(fn) as Closure;
  }

  /** Makes the stacks of an error and its causes name the places where functions are written, and not their copies. */
  locate(error: unknown): void {
    const seen = new Set<unknown>();
    for (let each = error; isError(each) && !seen.has(each); each = each.cause) {
      seen.add(each);
      if (typeof each.stack === 'string') Reflect.set(each, 'stack', originalFrames(each.stack, this.graph));
    }
  }

  /** What `perThread` has to load before a function is called on this thread, in order. */
  loadersOf(fn: UserFunction): Loader[] {
    const reached = [...reachedFrom([this.of(fn).root])];
    const isHidden = (used: Captured) =>
      used.kind === 'opaque' || (used.kind === 'function' && (used.unseen || used.stuck));
    const seen = new Set(reached.map(({ value }) => perThreadOf(value)));
    const all = reached.some(isHidden);
    return allPerThread().filter((loader) => all || seen.has(loader));
  }

  #markConstants(state: State): void {
    const { graph } = this;
    const partsOf = ({ parts }: Captured) => parts.values();
    const unsteady = graph.filter((captured) => state.changeOf(captured) || !isSameEverywhere(captured));
    const varying = leadingTo(unsteady, graph, partsOf);
    for (const captured of graph) captured.constant = !varying.has(captured);
    const holdsState = (captured: Captured) =>
      [...reachedFrom([captured], ({ kind }) => kind === 'container')].some(
        (part) => part.kind !== 'function' && state.changeOf(part),
      );
    for (const helper of graph) {
      if (helper.kind !== 'function') continue;
      for (const [name, part] of helper.parts) {
        if (!state.isAssigned(helper, name) && (part.constant || !holdsState(part)))
          helper.text.variables.set(name, part);
      }
    }
  }
}
