import {
  describeOperator,
  isPlainObject,
  type Member,
  memberNamed,
  nodesOf,
  type SourceFacts,
  type UnseenField,
} from '@millrace/core';
import { keyedInputs, type Operator, selectorsOf } from '../operators.ts';
import type { RowTypes } from './row-types.ts';

const MOST_SAMPLED = 1000;

export type UnseenFields = ReadonlyMap<SourceFacts, readonly UnseenField[]>;

/** The fields and indexes that an operator takes from one of its inputs by name. */
export function membersNamed(operator: Operator, input: number): readonly Member[] {
  if (operator.kind === 'project' && operator.edit.kind !== 'derive') {
    return operator.edit.kind === 'rename' ? operator.edit.names.map(([from]) => from) : operator.edit.fields;
  }
  return selectorsOf(operator, input).flatMap((selector) => memberNamed(selector) ?? []);
}

/**
 * Where records may differ, a field that the sample lacks may still come, so the plan cannot refuse it as `checkFields`
 * does. The scan is told to watch for it, and the job fails once the whole source has shown that it never does.
 */
export function findUnseenFields(roots: readonly Operator[], types: RowTypes): UnseenFields {
  const sampledIn = new Map<SourceFacts, readonly string[]>();
  const unseen = new Map<SourceFacts, UnseenField[]>();
  for (const reader of nodesOf(roots)) {
    for (const [at, input] of keyedInputs(reader).entries()) {
      const { source, columns } = types.of(input);
      for (const field of membersNamed(reader, at)) {
        if (!source || source.sampleIsAll || typeof field !== 'string' || columns.has(field)) continue;
        const sampled = sampledIn.get(source) ?? sampledFields(source);
        sampledIn.set(source, sampled);
        const others = unseen.get(source) ?? [];
        if (sampled.length === 0 || sampled.includes(field) || others.some((other) => other.field === field)) continue;
        const operator = describeOperator(reader.site);
        unseen.set(source, [...others, { field, operator, source: source.description, sampled }]);
      }
    }
  }
  return unseen;
}

function sampledFields(source: SourceFacts): string[] {
  return [...new Set(source.sample().slice(0, MOST_SAMPLED).filter(isPlainObject).flatMap(Object.keys))];
}
