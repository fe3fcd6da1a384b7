import {
  describeOperator,
  describePart,
  type FieldType,
  fieldOf,
  inputOf,
  type Member,
  MillraceError,
  memberAt,
  nodesOf,
  type Selector,
  unknownField,
} from '@millrace/core';
import { givesLeftRecords, type Operator, type OperatorOf, selectorsOf } from '../operators.ts';
import { type ColumnType, fieldsOf, learnFromSample, type RowType } from './columns.ts';
import { describeOrigin } from './origins.ts';
import { mergedNames, type RowTypes } from './row-types.ts';

/** Throws for what is sure to be a mistake, before any rule moves an operator away from where the user wrote it. */
export function checkFields(roots: readonly Operator[], types: RowTypes): void {
  for (const operator of nodesOf(roots)) {
    for (const [at, input] of operator.inputs.slice(0, 'left' in operator ? 2 : 1).entries()) {
      for (const member of membersNamed(operator, at)) checkMember(operator, types.of(input), member);
    }
    if (operator.kind !== 'join') continue;
    checkKeyTypes(operator, types);
    if (!operator.fn && !givesLeftRecords(operator)) checkClashes(operator, types);
  }
}

/** The fields and indexes that an operator takes from one of its inputs by name. */
export function membersNamed(operator: Operator, input: number): readonly Member[] {
  if (operator.kind === 'project' && operator.edit.kind !== 'derive') {
    return operator.edit.kind === 'rename' ? operator.edit.names.map(([from]) => from) : operator.edit.fields;
  }
  return selectorsOf(operator, input).flatMap((selector) => memberAt(selector) ?? []);
}

function checkMember({ site }: Operator, rows: RowType, member: Member): void {
  const { columns, closed } = learnFromSample(rows);
  if (!closed || columns.has(member)) return;
  const name = (known: Member) => (typeof known === 'number' ? `[${known}]` : known);
  throw unknownField(name(member), [...columns.keys()].map(name), describeOperator(site));
}

const PLURALS: Record<FieldType, string | undefined> = {
  string: 'text',
  number: 'numbers',
  bigint: 'numbers',
  boolean: 'booleans',
  date: 'dates',
  unknown: undefined,
};

function checkKeyTypes(join: OperatorOf<'join'>, types: RowTypes): void {
  for (const [at, leftPart] of join.left.parts.entries()) {
    const parts = [leftPart, join.right.parts[at] as Selector];
    const columns = parts.map((part, side) => types.selected(types.of(inputOf(join, side)), part));
    const [left, right] = columns.map(({ type }) => PLURALS[type]);
    if (!left || !right || left === right || !columns.every(hasValues)) continue;
    const [leftKey, rightKey] = parts.map((part) => (part.kind === 'function' ? 'the key' : `'${describePart(part)}'`));
    const operator = describeOperator(join.site);
    const message =
      `The keys of ${operator} can never match: ${leftKey} is ${left} in ${describeOrigin(inputOf(join, 0))}, ` +
      `and ${rightKey} is ${right} in ${describeOrigin(inputOf(join, 1))}. ` +
      `Read both as one type with the 'types' option, or convert one in a key function.`;
    throw new MillraceError('KEY_TYPE_MISMATCH', message, { operator });
  }
}

/** A type that was inferred from nothing but empty cells proves nothing. */
function hasValues({ origin }: ColumnType): boolean {
  return !origin || origin.source.sample().some((record) => fieldOf(record, origin.member) !== null);
}

function checkClashes(join: OperatorOf<'join'>, types: RowTypes): void {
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
