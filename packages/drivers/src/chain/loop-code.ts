import { type Shape, sameShape, type UserFunction, VALUE_SHAPE } from '@millrace/core';
import { type FusedLoop, fusedLoop, type LoopPlan } from './fused-loop.ts';
import { type RecordCopier, recordCopier } from './record-copier.ts';

/** Where shapes keep changing, code for each new one would cost more than it saves. */
const MOST_SHAPES = 16;
/** A function that outlives its job must not keep the code of every chain that it has been in. */
const MOST_CHAINS = 16;

const codeByFunction = new WeakMap<UserFunction, LoopCode[]>();

/** The generated code for one run of functions. A thread's tasks share it, so V8 optimizes it once. */
export class LoopCode {
  readonly #plan: LoopPlan;
  readonly #fns: readonly UserFunction[];
  readonly #returns: Shape | null;
  readonly #loops: [Shape, FusedLoop][] = [];
  readonly #copiers: [Shape, RecordCopier][] = [];

  /** `returns` is the shape of every result of the last function, if that is known. */
  static for(plan: LoopPlan, fns: readonly UserFunction[], returns: Shape | null): LoopCode {
    const known = codeByFunction.get(fns[0]) ?? [];
    const wanted = JSON.stringify([plan, returns]);
    const isIt = (code: LoopCode) =>
      code.#fns.every((fn, i) => fn === fns[i]) && JSON.stringify([code.#plan, code.#returns]) === wanted;
    const code = known.find(isIt) ?? new LoopCode(plan, fns, returns);
    if (!known.includes(code)) codeByFunction.set(fns[0], [code, ...known].slice(0, MOST_CHAINS));
    return code;
  }

  private constructor(plan: LoopPlan, fns: readonly UserFunction[], returns: Shape | null) {
    this.#plan = plan;
    this.#fns = fns;
    this.#returns = returns;
  }

  /** The loop over one column of ready-made records. */
  get loopOverRecords(): FusedLoop {
    return this.loop(VALUE_SHAPE) as FusedLoop;
  }

  /** The loop that makes records of `shape` from columns, unless there have been too many shapes. */
  loop(shape: Shape): FusedLoop | undefined {
    return kept(this.#loops, shape, () => fusedLoop(this.#plan, this.#fns, shape));
  }

  copier(shape: Shape): RecordCopier {
    const make = () => recordCopier(shape, this.#returns !== null && sameShape(shape, this.#returns));
    return kept(this.#copiers, shape, make) ?? neverFits;
  }
}

const neverFits: RecordCopier = () => false;

function kept<Code>(known: [Shape, Code][], shape: Shape, make: () => Code): Code | undefined {
  const found = known.find(([each]) => sameShape(each, shape));
  if (found || (known.length >= MOST_SHAPES && shape.kind !== 'value')) return found?.[1];
  const code = make();
  known.push([shape, code]);
  return code;
}
