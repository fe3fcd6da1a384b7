import { type Expression, operandsOf, resultOf } from '@millrace/core';

/** One use of a value: the expression that it is an operand of, or none if it is the function's result. */
export interface Use {
  readonly user: Expression | undefined;
  readonly position: number;
}

const not = (of: Expression): Expression => ({ kind: 'unary', op: '!', of });

/** What has to hold for an operand to be evaluated at all. */
function conditionFor(user: Expression, position: number): Expression | undefined {
  if (position === 0) return undefined;
  if (user.kind === 'conditional') return position === 1 ? user.test : not(user.test);
  if (user.kind !== 'binary') return undefined;
  return user.op === '&&' ? user.left : user.op === '||' ? not(user.left) : undefined;
}

function isNeverTrue(test: Expression, negated = false): boolean {
  if (test.kind === 'unary' && test.op === '!') return isNeverTrue(test.of, !negated);
  return test.kind === 'constant' && Boolean(test.value) === negated;
}

/** What a function does with each of its values. It leaves out the branches that a constant turns off. */
export class Usage {
  readonly root: Expression;
  readonly #isTest: boolean;
  readonly #uses = new Map<Expression, Use[]>();
  readonly #guards = new Map<Expression, readonly Expression[]>();

  /** With `isTest`, only the truth of the result matters. */
  constructor(root: Expression, isTest: boolean) {
    this.root = resultOf(root);
    this.#isTest = isTest;
    this.#uses.set(this.root, [{ user: undefined, position: 0 }]);
    this.#guards.set(root, []);
    for (const [user, guards] of this.#guards) {
      for (const [position, operand] of operandsOf(user).entries()) {
        const condition = conditionFor(user, position);
        if (condition && isNeverTrue(condition)) continue;
        if (!this.#guards.has(operand)) this.#guards.set(operand, condition ? [...guards, condition] : guards);
        // To be named by a local is no use yet.
        if (user.kind === 'after') continue;
        const value = resultOf(operand);
        this.#uses.get(value)?.push({ user, position }) ?? this.#uses.set(value, [{ user, position }]);
      }
    }
  }

  /** The values that are used. */
  get parts(): Expression[] {
    return [...this.#uses.keys()];
  }

  of(part: Expression): readonly Use[] {
    return this.#uses.get(part) ?? [];
  }

  /** The tests that hold on one of the ways to a part. */
  guardsOf(part: Expression): readonly Expression[] {
    return this.#guards.get(part) ?? [];
  }

  /** Whether nothing is asked of a value but its truth. */
  isTruthTest({ user, position }: Use): boolean {
    if (!user) return this.#isTest;
    if (user.kind === 'unary') return user.op === '!';
    const isConnective = user.kind === 'binary' && (user.op === '&&' || user.op === '||' || user.op === '??');
    if (user.kind !== 'conditional' && !isConnective) return false;
    if (position === 0 && (user.kind === 'conditional' || user.op === '&&')) return true;
    return this.of(user).every((use) => this.isTruthTest(use));
  }

  /** Whether a number is tested for NaN or given a default with `||`, at once or after more arithmetic. */
  catchesNaN(part: Expression): boolean {
    const reached = new Set([part]);
    for (const value of reached) {
      for (const { user, position } of this.of(value)) {
        const name = user?.kind === 'call' && user.callee.kind === 'builtIn' ? user.callee.name : '';
        const op = user?.kind === 'binary' || user?.kind === 'unary' ? user.op : '';
        if (/is(NaN|Finite|Integer)$/.test(name) || (op === '||' && position === 0)) return true;
        if (user && (/^(Math\.|Number$|parse(Int|Float)$)/.test(name) || /^[-+*/%]/.test(op))) reached.add(user);
      }
    }
    return false;
  }
}

/** The other operand, if the use is in a test of equality. */
export function equatedWith({ user, position }: Use): Expression | undefined {
  if (user?.kind !== 'binary' || !/^[=!]==?$/.test(user.op)) return undefined;
  return resultOf(position === 0 ? user.right : user.left);
}

/** It asks only whether a value is null or undefined. */
export function isNullTest(given: Expression | undefined): boolean {
  const test = given && resultOf(given);
  if (test?.kind === 'unary') return test.op === '!' && isNullTest(test.of);
  const isNull = (part: Expression) => part.kind === 'constant' && (part.value === null || part.value === undefined);
  return test?.kind === 'binary' && /^[=!]==?$/.test(test.op) && operandsOf(test).some(isNull);
}

/** Set if the function asks what kind of value it is, and so is written for several. */
export function asksKind({ user }: Use): boolean {
  if (user?.kind === 'call') return user.callee.kind === 'builtIn' && /^(Array|Number)\.is/.test(user.callee.name);
  return (user?.kind === 'unary' && user.op === 'typeof') || (user?.kind === 'binary' && user.op === 'instanceof');
}
