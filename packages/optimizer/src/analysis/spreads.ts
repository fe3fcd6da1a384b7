import { type Expression, type FunctionFacts, inputsFirst, type Member, operandsOf, resultOf } from '@millrace/core';
import { sideOf } from './join-results.ts';

/**
 * The members that a function such as `(r) => ({ ...r, total: r.qty * r.price })` reads, if all else that it does with
 * its record is to spread it into its result. For a join's function, `side` says which record.
 */
export function readsBesideSpread({ compiled }: FunctionFacts, side?: number): Member[] | undefined {
  if (!('expression' in compiled)) return undefined;
  const result = resultOf(compiled.expression);
  if (result.kind !== 'object') return undefined;
  const isArgument = (part: Expression) => part.kind === 'parameter' && part.index === 0;
  const isRecord = (part: Expression) => (side === undefined ? isArgument(part) : sideOf(part) === side);
  const isCopy = (part: Expression) => isRecord(part.kind === 'rest' ? part.of : part);

  const used = result.entries.flatMap(({ name, value }) => (name === undefined && isCopy(value) ? [] : value));
  for (let part = compiled.expression; part.kind === 'after'; part = part.value)
    used.push(...part.first.filter((local) => !isCopy(local)));
  const isRead = (part: Expression) => part.kind === 'member' && isRecord(part.of);
  const isSide = (part: Expression) => side !== undefined && sideOf(part) !== undefined;
  const parts = inputsFirst(used, (part) => (isRead(part) || isSide(part) ? [] : operandsOf(part)));
  if (parts.some((part) => isRecord(part) || isArgument(part))) return undefined;
  return parts.flatMap((part) => (part.kind === 'member' && isRead(part) ? part.name : []));
}
