import { inputsFirst, isPlainObject, type SourceFacts, StrictMap } from '@millrace/core';
import { givesLeftRecords, isJoin, type Operator } from '../operators.ts';
import { fieldsOf } from './columns.ts';
import { mergedNames, type RowTypes } from './row-types.ts';

/** Operators whose records are some of their first input's. */
const PASSING = new Set<Operator['kind']>([
  ...(['filter', 'limit', 'sample', 'distinct', 'best', 'first', 'sort', 'sortPartition', 'topK'] as const),
  ...(['partitionByHash', 'partitionByRange', 'partitionCustom', 'rebalance', 'sortByPlace'] as const),
]);

function sampledFields({ schema, expectedFields, sample }: SourceFacts): readonly string[] {
  if (schema) return [];
  return expectedFields ?? [...new Set(sample().filter(isPlainObject).flatMap(Object.keys))];
}

/**
 * The fields that a set is assumed to have, whichever of its records remain. If records differ, as in JSON Lines, they
 * are the sample's fields, followed through the operators. Records may have others too.
 */
export function expectedFields(top: Operator, types: RowTypes): readonly string[] {
  const known = (operator: Operator) => fieldsOf(types.of(operator));
  const inputsOf = (operator: Operator) => {
    const { kind, inputs } = operator;
    if (known(operator)) return [];
    if (PASSING.has(kind) || (kind === 'join' && givesLeftRecords(operator))) return inputs.slice(0, 1);
    return kind === 'union' || kind === 'project' || (isJoin(operator) && !operator.fn) ? inputs : [];
  };
  const found = new StrictMap<Operator, readonly string[]>();
  for (const operator of inputsFirst([top], inputsOf)) {
    const inputs = inputsOf(operator).map((input) => found.of(input));
    found.set(operator, known(operator) ?? [...new Set(fieldsAfter(operator, inputs))]);
  }
  return found.of(top);
}

function fieldsAfter(operator: Operator, inputs: readonly (readonly string[])[]): readonly string[] {
  const [fields = [], right] = inputs;
  if (operator.kind === 'scan') return sampledFields(operator.facts);
  if (isJoin(operator) && right) return [...fields, ...mergedNames(operator, fields, right).values()];
  if (operator.kind !== 'project') return inputs.flat();
  const { edit } = operator;
  switch (edit.kind) {
    case 'select':
      return [];
    case 'drop':
      return fields.filter((field) => !edit.fields.includes(field));
    case 'rename':
      return fields.map((field) => edit.names.find(([from]) => from === field)?.[1] ?? field);
    case 'derive':
      return [...fields, ...edit.fields.map(([name]) => name)];
  }
}
