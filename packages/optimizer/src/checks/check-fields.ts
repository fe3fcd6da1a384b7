import { describeOperator, type Member, MillraceError, nodesOf, unknownField } from '@millrace/core';
import { fieldsOf, learnFromSample, type RowType } from '../analysis/columns.ts';
import { mergedNames, type RowTypes } from '../analysis/row-types.ts';
import { membersNamed } from '../analysis/unseen-fields.ts';
import { type AnyJoin, givesLeftRecords, isJoin, keyedInputs, type Operator } from '../operators.ts';

/** Throws for what is sure to be a mistake, before any rule moves an operator away from where the user wrote it. */
export function checkFields(roots: readonly Operator[], types: RowTypes): void {
  for (const operator of nodesOf(roots)) {
    for (const [at, input] of keyedInputs(operator).entries()) {
      for (const member of membersNamed(operator, at)) checkMember(operator, types.of(input), member);
    }
    if (isJoin(operator) && !operator.fn && !givesLeftRecords(operator)) checkClashes(operator, types);
  }
}

function checkMember({ site }: Operator, rows: RowType, member: Member): void {
  const { columns, closed } = learnFromSample(rows);
  if (!closed || columns.has(member)) return;
  const name = (known: Member) => (typeof known === 'number' ? `[${known}]` : known);
  throw unknownField(name(member), [...columns.keys()].map(name), describeOperator(site));
}

function checkClashes(join: AnyJoin, types: RowTypes): void {
  const [left, right] = join.inputs.map((input) => fieldsOf(types.of(input)));
  if (!left || !right) return;
  const taken = new Set(left);
  for (const name of mergedNames(join, left, right).values()) {
    if (taken.has(name)) {
      const operator = describeOperator(join.site);
      const message = `${operator} would give two fields the name '${name}'. Pass another 'suffix', or rename one first.`;
      throw new MillraceError('FIELD_CLASH', message, { operator, column: name });
    }
    taken.add(name);
  }
}
