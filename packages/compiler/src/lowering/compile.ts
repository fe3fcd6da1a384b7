import {
  type Expression,
  type FunctionFacts,
  type FunctionRole,
  inputsFirst,
  type Member,
  operandsOf,
  resultOf,
} from '@millrace/core';
import { unknownIn } from './lower.ts';
import { Reads } from './member-reads.ts';

/** A plan is printed as a tree, in which a shared node counts each time that it is used. */
const MOST_PRINTED_NODES = 20_000;

function printedSize(expression: Expression): number {
  const sizes = new Map<Expression, number>();
  for (const part of inputsFirst([expression], operandsOf)) {
    sizes.set(
      part,
      operandsOf(part).reduce((sum, operand) => sum + (sizes.get(operand) as number), 1),
    );
  }
  return sizes.get(expression) as number;
}

/** Whether the record goes straight to code that must be called, so that compiling would gain nothing. */
function onlyCalls(expression: Expression, role: FunctionRole): string | undefined {
  const result = resultOf(expression);
  if (result.kind !== 'call' && result.kind !== 'new' && result.kind !== 'closure') return undefined;
  const takesRecord = operandsOf(result).some(({ kind }) => kind === 'parameter');
  if (!takesRecord || (role !== 'map' && role !== 'flatMap')) return undefined;
  const callee = result.kind === 'closure' ? undefined : result.callee;
  return callee && 'name' in callee ? `all that it does is call ${callee.name}()` : 'no part of it can run on columns';
}

/** A call of the function itself with just one field, which is all that it reads. */
function callWith(field: string): Expression {
  const reads = new Reads();
  const record: Expression = { kind: 'object', entries: [{ name: field, value: reads.member(reads.record, field) }] };
  return { kind: 'call', callee: { kind: 'self' }, args: [record, { kind: 'broadcasts' }] };
}

/** Whether a function's meaning is to run in its place. */
export function compiled(
  expression: Expression,
  role: FunctionRole,
  { pure, reads }: { pure: boolean; reads: readonly Member[] | null },
): FunctionFacts['compiled'] {
  let whyNot = unknownIn(expression)?.why;
  if (!pure) return { whyNot: whyNot ?? 'it may have effects' };
  whyNot ??= printedSize(expression) > MOST_PRINTED_NODES ? 'it is too long' : onlyCalls(expression, role);
  if (whyNot === undefined) return { expression };
  const [field] = reads?.length === 1 ? reads : [];
  return typeof field === 'string' && field !== '__proto__' ? { whyNot, perEntry: callWith(field) } : { whyNot };
}
