import { type Expression, inputsFirst, operandsOf } from '@millrace/core';

/** What an expression depends on, and what is done with it. */
export interface Inputs {
  /** For each parameter that it uses, the innermost read that all its uses go through. */
  readonly reads: ReadonlyMap<number, Expression>;
  /** Whether it does more than arithmetic and comparisons. */
  readonly costly: boolean;
  /**
   * Whether nothing is done with its value but to test it, or to take its items by their index or from its `groups`.
   */
  onlyIndexed: boolean;
  /** Whether its `groups` are read. */
  isNamed: boolean;
}

const CHEAP = new Set([
  'parameter',
  'constant',
  'captured',
  'member',
  'element',
  'unary',
  'binary',
  'conditional',
  'after',
]);

/** A read and those that it goes through, the parameter first. The length or a letter of a field is no read. */
function readsTo(expression: Expression): Expression[] | undefined {
  if (expression.kind === 'parameter') return [expression];
  if (expression.kind !== 'member' && expression.kind !== 'element') return undefined;
  const isField = expression.kind === 'member' && typeof expression.name === 'string';
  if (isField ? expression.name === 'length' : expression.of.kind !== 'parameter') return undefined;
  const before = readsTo(expression.of);
  return before && [...before, expression];
}

function sharedRead(a: Expression, b: Expression): Expression {
  const [first, second] = [readsTo(a), readsTo(b)] as Expression[][];
  return first.findLast((read, i) => read === second[i]) ?? first[0];
}

function isChoice(part: Expression): boolean {
  return part.kind === 'conditional' || (part.kind === 'binary' && ['&&', '||', '??'].includes(part.op));
}

function onlyIndexes(user: Expression, position: number): boolean {
  switch (user.kind) {
    case 'member':
      return typeof user.name === 'number' || user.name === 'length' || user.name === 'groups';
    case 'method':
      return position === 0 && (user.name === 'slice' || user.name === 'at');
    case 'element':
      return true;
    case 'after':
      return position < user.first.length;
    case 'conditional':
      return position === 0;
    case 'unary':
      return user.op === '!';
    case 'binary': {
      const isNullTest =
        /^[=!]==?$/.test(user.op) && user.right.kind === 'constant' && (user.right.value ?? null) === null;
      return position === 0 && (user.op === '&&' || isNullTest);
    }
    default:
      return false;
  }
}

/** The inputs of every part of an expression. With `tested`, only its truth matters. */
export function inputsOf(root: Expression, tested: boolean): ReadonlyMap<Expression, Inputs> {
  const all = new Map<Expression, Inputs>();
  const parts = inputsFirst([root], operandsOf);
  for (const part of parts) {
    const reads = new Map<number, Expression>();
    let costly = !CHEAP.has(part.kind);
    for (const operand of operandsOf(part)) {
      const inputs = all.get(operand) as Inputs;
      for (const [index, read] of inputs.reads) reads.set(index, sharedRead(read, reads.get(index) ?? read));
      costly ||= inputs.costly && inputs.reads.size > 0;
    }
    const [parameter] = readsTo(part) ?? [];
    if (parameter?.kind === 'parameter') reads.set(parameter.index, part);
    if (part.kind === 'each') reads.delete(part.depth);
    all.set(part, { reads, costly, onlyIndexed: tested || part !== root, isNamed: false });
  }
  for (const user of parts.toReversed()) {
    const { onlyIndexed, isNamed } = all.get(user) as Inputs;
    for (const [position, operand] of operandsOf(user).entries()) {
      const inputs = all.get(operand) as Inputs;
      const isResult = user.kind === 'after' && position === user.first.length;
      // Matches that are mixed with other values lose their names.
      const isHandedOn = isResult || (isChoice(user) && !isNamed);
      inputs.onlyIndexed &&= onlyIndexes(user, position) || (isHandedOn && onlyIndexed);
      inputs.isNamed ||= isResult ? isNamed : user.kind === 'member' && user.name === 'groups';
    }
  }
  return all;
}
