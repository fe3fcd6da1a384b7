import type { Effects } from '../effects/flow.ts';
import { type Captured, reachedFrom } from './captured.ts';
import type { State } from './state.ts';

/** Why a function stays on the calling thread, as a phrase that follows "it", and how to fix that. */
export interface Obstacle {
  readonly why: string;
  readonly cure: string;
}

const IN_JOB = 'put the job in a job module';
const PER_THREAD = `Make it inside perThread(), which can import() what it needs, or ${IN_JOB}.`;

/** Set if a function uses something that changes while the job runs. */
export function stateObstacle(reached: Iterable<Captured>, { changes, assigns, lends }: Effects, state: State) {
  const found = [...reached].flatMap((captured) => {
    const change = state.changeOf(captured);
    if (!change || change.foreign) return [];
    return [{ ...change, own: changes.has(captured) || lends.has(captured) || assigns.has(change.name) }];
  });
  const change = found.find(({ own }) => own) ?? found[0];
  if (!change) return undefined;
  const { name, lent, own } = change;
  if (lent) {
    return {
      why: `${own ? `gives '${name}'` : `uses '${name}', which is given`} to code that may change it`,
      cure: `If that code only reads it, freeze it with Object.freeze(), or ${IN_JOB}.`,
    };
  }
  return {
    why: own ? `changes '${name}'` : `uses '${name}', which another function of the job changes`,
    cure: 'For a cache or a buffer use perThread(), to count use counter(), and to number rows use zipWithIndex().',
  };
}

/** What a plain script cannot send. The `load` of a `perThread` runs on each thread, and may use all that one has. */
function scriptObstacle(captured: Captured, isRoot: boolean, loading: boolean): Obstacle | undefined {
  const through = (why: string) => (isRoot ? why : `uses '${captured.name}', which ${why}`);
  switch (captured.kind) {
    case 'opaque':
      return { why: through(`is ${captured.what} and cannot be copied`), cure: PER_THREAD };
    case 'named':
      if (captured.nature !== 'thread' || loading) return undefined;
      return { why: through('has effects or differs between threads'), cure: `To use it on every thread, ${IN_JOB}.` };
    case 'function': {
      const { stuck, patched, text, file } = captured;
      if (stuck) return { why: through(stuck), cure: `Copy what it needs into a constant, or ${IN_JOB}.` };
      if (patched) {
        return {
          why: through(`uses '${patched}', which the program has changed`),
          cure: `To change it on every thread, ${IN_JOB}.`,
        };
      }
      const imports = text.imports && !(loading && file);
      return imports ? { why: through("uses 'import'"), cure: `Import inside perThread(), or ${IN_JOB}.` } : undefined;
    }
    default:
      return undefined;
  }
}

export function obstacleTo(root: Captured, effects: Effects, state: State, inJob: boolean): Obstacle | undefined {
  const reached = reachedFrom([root]);
  const unseen = [...reached].find((captured) => captured.kind === 'function' && captured.unseen);
  if (unseen?.kind === 'function') {
    const why = `uses '${unseen.unseen}', and Node's inspector cannot show what that is`;
    return { why, cure: 'Run it with a Node that has the inspector.' };
  }
  const stateful = stateObstacle(reached, effects, state);
  if (inJob) return stateful;
  const called = reachedFrom([root], ({ kind }) => kind !== 'per-thread');
  // Report the value that cannot be copied first, since a package's insides would not help the user.
  const [first] = [...reached].flatMap((each) => scriptObstacle(each, each === root, !called.has(each)) ?? []);
  const isDirect = stateful && [...root.parts.keys()].some((name) => stateful.why === `changes '${name}'`);
  return isDirect ? stateful : (first ?? stateful);
}
