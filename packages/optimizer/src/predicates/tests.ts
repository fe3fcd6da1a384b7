// A test is an expression of which only the truth matters.
import { type Expression, inputsFirst, operandsOf, resultOf } from '@millrace/core';
import { fieldRead } from '../analysis/expression-types.ts';

/** What stands for a field of the record. */
export type FieldValue = (name: string) => Expression | undefined;

const RECORD: Expression = { kind: 'parameter', index: 0 };

export const readOf = (name: string): Expression => ({ kind: 'member', of: RECORD, name });
const not = (of: Expression): Expression => ({ kind: 'unary', op: '!', of });
const both = (left: Expression, right: Expression): Expression => ({ kind: 'binary', op: '&&', left, right });
const either = (left: Expression, right: Expression): Expression => ({ kind: 'binary', op: '||', left, right });

export const allOf = (tests: readonly Expression[]): Expression => tests.reduce((a, b) => both(a, b));

export function fieldsRead(test: Expression): string[] {
  return [...new Set(inputsFirst([test], operandsOf).flatMap((part) => fieldRead(part) ?? []))];
}

/**
 * The same test with `&&` and `||` on top, as far as it has them: early returns become those, `!` goes inwards, and
 * locals that are safe to leave out are left out. It evaluates the same parts in the same order.
 */
export function normalized(test: Expression, isSafe: (part: Expression) => boolean, negated = false): Expression {
  const inner = (part: Expression, flipped = false) => normalized(part, isSafe, negated !== flipped);
  if (test.kind === 'unary' && test.op === '!') return inner(test.of, true);
  if (test.kind === 'binary' && (test.op === '&&' || test.op === '||'))
    return ((test.op === '&&') !== negated ? both : either)(inner(test.left), inner(test.right));
  if (test.kind === 'after') {
    const first = test.first.filter((part) => !isSafe(part));
    const evaluated: Expression = { kind: 'after', first, value: { kind: 'constant', value: true } };
    return first.length === 0 ? inner(test.value) : both(evaluated, inner(test.value));
  }
  if (test.kind === 'conditional' && [test.yes, test.no].some(({ kind }) => kind === 'constant')) {
    const [fixed, other] = test.yes.kind === 'constant' ? [test.yes, test.no] : [test.no, test.yes];
    const keeps = (fixed.kind === 'constant' && Boolean(fixed.value)) !== negated;
    return (keeps ? either : both)(normalized(test.test, isSafe, keeps !== (fixed === test.yes)), inner(other));
  }
  return negated ? not(test) : test;
}

/** The parts of a normalized test that must all hold, in order. */
export function conjunctsOf(test: Expression): Expression[] {
  return test.kind === 'binary' && test.op === '&&' ? [...conjunctsOf(test.left), ...conjunctsOf(test.right)] : [test];
}

/**
 * A weaker predicate, made of the parts that `translate` can give. Where it is false, `test` is false too and does not
 * throw. So it never skips a part that could throw and then uses a later one.
 */
export function implied(
  test: Expression,
  translate: (part: Expression) => Expression | undefined,
  isSafe: (part: Expression) => boolean,
): Expression | undefined {
  const whole = translate(test);
  if (whole || test.kind !== 'binary' || (test.op !== '&&' && test.op !== '||')) return whole;
  const left = implied(test.left, translate, isSafe);
  const isReached = test.op === '||' ? left : isSafe(test.left) || translate(test.left);
  const right = isReached ? implied(test.right, translate, isSafe) : undefined;
  if (test.op === '||') return left && right && either(left, right);
  return left && right ? both(left, right) : (left ?? right);
}

/**
 * An expression with other values for the record's fields. There is none if one lacks a value, or if the expression
 * uses the record whole, or has code that is run as it is written, which may cost any amount.
 */
export function substituted(root: Expression, fieldValue: FieldValue, keepsLocals = true): Expression | undefined {
  const fields = new Map<string, Expression | undefined>();
  const made = new Map<Expression, Expression>();
  const next = (part: Expression) => made.get(part) as Expression;
  const isDropped = (part: Expression) => part.kind === 'after' && !keepsLocals;
  const operands = (part: Expression) => (isDropped(part) ? [resultOf(part)] : operandsOf(part));
  for (const part of inputsFirst([root], (each) => (fieldRead(each) === undefined ? operands(each) : []))) {
    const field = fieldRead(part);
    if (field !== undefined && !fields.has(field)) fields.set(field, fieldValue(field));
    const value = isDropped(part)
      ? next(resultOf(part))
      : field === undefined
        ? rebuilt(part, next)
        : fields.get(field);
    if (!value) return undefined;
    made.set(part, value);
  }
  return next(root);
}

/** A part with other operands, unless it is the record itself or code that is run as it is written. */
export function rebuilt(part: Expression, next: (operand: Expression) => Expression): Expression | undefined {
  switch (part.kind) {
    case 'constant':
    case 'regexp':
    case 'builtIn':
      return part;
    case 'captured':
      return part.type === 'function' || part.type === 'other' ? undefined : part;
    case 'parameter':
      return part.index > 0 ? part : undefined;
    case 'member':
    case 'unary':
      return { ...part, of: next(part.of) };
    case 'lookup':
      return { ...part, of: next(part.of), key: next(part.key) };
    case 'binary':
      return { ...part, left: next(part.left), right: next(part.right) };
    case 'conditional':
      return { ...part, test: next(part.test), yes: next(part.yes), no: next(part.no) };
    case 'array':
      return { ...part, items: part.items.map(next) };
    case 'template':
      return { ...part, parts: part.parts.map(next) };
    case 'method':
      return { ...part, of: next(part.of), args: part.args.map(next) };
    case 'call':
    case 'new':
      return part.callee.kind === 'builtIn' ? { ...part, args: part.args.map(next) } : undefined;
    case 'each':
      return { ...part, of: next(part.of), body: next(part.body) };
    case 'after':
      return { ...part, first: part.first.map(next), value: next(part.value) };
    default:
      return undefined;
  }
}
