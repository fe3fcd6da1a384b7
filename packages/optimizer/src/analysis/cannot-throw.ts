import { type Expression, type ExpressionOf, type FunctionFacts, operandsOf } from '@millrace/core';
import { fieldsOf, type RowType } from './columns.ts';
import { CONNECTIVES, ExpressionTypes, fieldRead, isArithmetic } from './expression-types.ts';

/**
 * Whether the function gives a result for every record of this type, so it is safe to call on rows that it was never
 * meant to see.
 */
export function cannotThrow({ compiled, derived }: FunctionFacts, rows: RowType): boolean {
  return derived?.lenient || ('expression' in compiled && isSafe(compiled.expression, new ExpressionTypes(rows)));
}

/**
 * The same for a part of a function. A method is safe only on a value that is never null, by the source's footers or by
 * a test before it, and arithmetic only where no bigint can meet a number. `present` are the values so tested.
 */
export function isSafe(part: Expression, types: ExpressionTypes, present: readonly Expression[] = []): boolean {
  const safe = (operand: Expression, more: readonly Expression[] = []) => isSafe(operand, types, [...present, ...more]);
  const plain = (operand: Expression) => safe(operand) && types.isPlain(operand);
  const isThere = (holder: Expression) => safe(holder) && (present.includes(holder) || isNeverNull(holder, types));
  switch (part.kind) {
    case 'constant':
    case 'captured':
    case 'regexp':
    case 'builtIn':
      return true;
    case 'parameter':
      return fieldsOf(types.rows) !== null;
    case 'member':
      return fieldRead(part) === undefined ? isThere(part.of) && types.of(part.of).kind !== 'any' : safe(part.of);
    case 'lookup':
      return part.of.kind === 'captured' && safe(part.key) && types.kind(part.key) !== 'unknown';
    case 'unary':
      return part.op === '!' || part.op === 'typeof' ? safe(part.of) : plain(part.of);
    case 'binary': {
      const { op, left, right } = part;
      if (op === '&&' || op === '||') return safe(left) && safe(right, notNullIf(left, op === '&&'));
      if (op === 'in') return right.kind === 'captured' && safe(left) && types.kind(left) !== 'unknown';
      return (
        op !== 'instanceof' && [left, right].every((operand) => (isArithmetic(op) ? plain(operand) : safe(operand)))
      );
    }
    case 'conditional':
      return (
        safe(part.test) && safe(part.yes, notNullIf(part.test, true)) && safe(part.no, notNullIf(part.test, false))
      );
    case 'template':
      return part.parts.every((operand) => safe(operand) && types.kind(operand) !== 'unknown');
    case 'array':
    case 'object':
    case 'after':
      return operandsOf(part).every((operand) => safe(operand));
    case 'method':
      if (looksUp(part)) return operandsOf(part).every((operand) => safe(operand));
      if (part.name === 'test' && isRegExp(part.of)) return part.args.every(plain);
      return types.of(part).kind !== 'any' && isThere(part.of) && part.args.every(plain);
    case 'call':
    case 'new':
      return types.of(part).kind !== 'any' && part.args.every(plain);
    default:
      return false;
  }
}

function isRegExp(part: Expression): boolean {
  return part.kind === 'regexp' || (part.kind === 'captured' && part.type === 'regexp');
}

/** Whether a call looks up one value in a constant array, `Set` or `Map`. */
export function looksUp({ of, name, args }: ExpressionOf<'method'>): boolean {
  const type = of.kind === 'captured' ? of.type : of.kind;
  const names =
    type === 'array' ? ['includes', 'indexOf'] : type === 'map' ? ['has', 'get'] : type === 'set' ? ['has'] : [];
  return args.length === 1 && names.includes(name);
}

function isNeverNull(part: Expression, types: ExpressionTypes): boolean {
  const column = types.column(part);
  if (column)
    return (
      !!column.origin && !column.hasGaps && !!column.origin.source.statistics?.(column.origin.member)?.isNeverNull?.()
    );
  switch (part.kind) {
    case 'constant':
      return (part.value ?? null) !== null;
    case 'binary':
      if (!CONNECTIVES.includes(part.op)) return true;
      return isNeverNull(part.right, types) && (part.op !== '&&' || isNeverNull(part.left, types));
    case 'after':
      return isNeverNull(part.value, types);
    default:
      return ['captured', 'template', 'method', 'call', 'new'].includes(part.kind) && types.of(part).kind !== 'any';
  }
}

/** The values that are not null wherever a test has this outcome. */
function notNullIf(test: Expression, outcome: boolean): Expression[] {
  if (test.kind === 'unary' && test.op === '!') return notNullIf(test.of, !outcome);
  if (test.kind !== 'binary') return outcome ? [test] : [];
  const { op, left, right } = test;
  if (op === (outcome ? '&&' : '||')) return [...notNullIf(left, outcome), ...notNullIf(right, outcome)];
  const isUnequal = (outcome ? ['!==', '!='] : ['===', '==']).includes(op);
  return isUnequal && right.kind === 'constant' && right.value === null ? [left] : [];
}
