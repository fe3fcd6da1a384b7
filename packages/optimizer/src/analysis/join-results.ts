import { type Expression, type FunctionFacts, inputsFirst, operandsOf, resultOf } from '@millrace/core';
import { readOf, rebuilt } from '../predicates/tests.ts';
import { isSafe } from './cannot-throw.ts';
import { columnOf, fieldsOf, type RowType, rowsOfShape } from './columns.ts';
import { ExpressionTypes } from './expression-types.ts';

type Source = Omit<FunctionFacts['forwards'][number], 'to'>;

export interface JoinResults extends Pick<FunctionFacts, 'returns' | 'forwards'> {
  readonly cannotThrow: boolean;
}

/** A join's function is compiled as one of a pair. This is the side that an expression is, if it is a whole one. */
export function sideOf(part: Expression): number | undefined {
  const isOfPair = part.kind === 'member' && part.of.kind === 'parameter' && part.of.index === 0;
  return isOfPair ? Number(part.name) : undefined;
}

/** What the function of an inner join makes, given the rows of its sides, whose fields show what a spread copies. */
export function joinResults(facts: FunctionFacts, sides: readonly RowType[]): JoinResults {
  const { compiled, returns, forwards, pure } = facts;
  const onlyCopies = pure && returns?.kind === 'object' && returns.fields.length === forwards.length;
  const byText = { returns, forwards, cannotThrow: onlyCopies };
  const fields = sides.map(fieldsOf);
  if (!('expression' in compiled) || !fields.every((names) => names !== null)) return byText;
  const { expression } = compiled;
  const result = resultOf(expression);
  if (result.kind !== 'object') return byText;

  const sourceOf = (part: Expression): Source | undefined => {
    if (part.kind !== 'member') return undefined;
    const input = sideOf(part.of);
    return input !== undefined && fields[input].includes(String(part.name))
      ? { input, from: String(part.name) }
      : undefined;
  };
  // Build a real object, so that JavaScript decides the order of fields and which duplicate wins.
  const sources: Record<string, Source | undefined> = Object.create(null);
  for (const { name, value } of result.entries) {
    const input = sideOf(value);
    if (name !== undefined) sources[name] = sourceOf(value);
    else if (input === undefined) return byText;
    else for (const from of fields[input]) sources[from] = { input, from };
  }

  const values = result.entries.flatMap(({ name, value }) => (name === undefined ? [] : value));
  for (let part = expression; part.kind === 'after'; part = part.value) values.push(...part.first);
  return {
    returns: { kind: 'object', fields: Object.keys(sources) },
    forwards: Object.entries(sources).flatMap(([to, source]) => (source ? { ...source, to } : [])),
    cannotThrow: onlyCopies || areSafe(values, sourceOf, sides),
  };
}

/** Judges the values as those of one record, which has the fields that they read of both sides. */
function areSafe(
  values: readonly Expression[],
  sourceOf: (part: Expression) => Source | undefined,
  sides: readonly RowType[],
): boolean {
  const read: Source[] = [];
  const made = new Map<Expression, Expression>();
  for (const part of inputsFirst(values, (each) => (sourceOf(each) ? [] : operandsOf(each)))) {
    const source = sourceOf(part);
    const value = source
      ? readOf(`field ${read.push(source)}`)
      : rebuilt(part, (operand) => made.get(operand) as Expression);
    if (!value) return false;
    made.set(part, value);
  }
  const shape = { kind: 'object', fields: read.map((_, at) => `field ${at + 1}`) } as const;
  const types = new ExpressionTypes(rowsOfShape(shape, (_, at) => columnOf(sides[read[at].input], read[at].from)));
  return values.every((value) => isSafe(made.get(value) as Expression, types));
}
