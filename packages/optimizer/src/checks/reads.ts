import {
  type Expression,
  inputsFirst,
  MillraceError,
  matchColumn,
  nearestName,
  operandsOf,
  resultOf,
  suggestNames,
  TYPES,
} from '@millrace/core';
import { learnFromSample } from '../analysis/columns.ts';
import type { CheckedFunction } from './check-functions.ts';
import { cellsReaching } from './reaching-cells.ts';
import { asksKind, equatedWith, type Usage, type Use } from './usage.ts';

/** Throws if a function reads a field that no record has, and does not allow for that. */
export function checkReads(checked: CheckedFunction): void {
  const { usage, name: operator } = checked;
  const asked = usage.parts.flatMap(nameAskedFor);
  const read = usage.parts.flatMap((part) => (part.kind === 'member' ? String(part.name) : []));
  for (const part of usage.parts) {
    if (part.kind !== 'member' || typeof part.name !== 'string') continue;
    const { name } = part;
    const known = fieldsOfHolder(part, checked);
    if (!known || known.fields.length === 0 || known.fields.includes(name)) continue;
    if (name in Object.prototype || asked.includes(name)) continue;
    const uses = usage.of(part);
    if (uses.some((use) => hasDefault(use, usage)) || isNumberWithDefault(part, usage)) continue;
    if (uses.some((use) => isOtherSpelling(name, use))) continue;
    if (isBehindMissingField(part, known.fields, usage) || isBehindUnreadTest(part, usage)) continue;

    // A field that is only tested may be one that some files have, as may any field of records that differ.
    const isTested = uses.some((use) => usage.isTruthTest(use) || isLooseNullTest(use) || isOptOut(use));
    const isRequired = known.areDeclared && (!isTested || (checked.role === 'filter' && usage.root === part));
    // `r.Zip ? r.Zip : r.zip` knows both spellings.
    const unread = isTested ? known.fields.filter((field) => !read.includes(field)) : known.fields;
    if (!isRequired && !isSlipFor(name, unread)) continue;
    if (!known.areDeclared && isNeverReached(part, checked)) continue;
    const message =
      `The function of ${operator} reads the field '${name}', which does not exist. ` +
      `${suggestNames(name, known.fields, 'fields')} If it may be missing, give it a default with ??.`;
    throw new MillraceError('UNKNOWN_FIELD', message, { operator, column: name });
  }
}

function fieldsOfHolder(part: Expression & { kind: 'member' }, { types }: CheckedFunction) {
  const rows = types.rowsAt(part.of);
  if (!rows) {
    const holder = types.of(part.of);
    return holder.kind === 'struct' ? { fields: holder.fields.map(({ name }) => name), areDeclared: true } : undefined;
  }
  const { shape, columns, closed } = learnFromSample(rows);
  const fields = [...columns.keys()];
  const areObjects = shape ? shape.kind === 'object' : fields.every((field) => typeof field === 'string');
  return closed && areObjects ? { fields: fields.map(String), areDeclared: shape !== null } : undefined;
}

/** As in `'tax' in row`, `Object.hasOwn(row, 'tax')` and `Object.keys(row).includes('tax')`. */
function nameAskedFor(part: Expression): unknown[] {
  const isAsking = part.kind === 'binary' ? part.op === 'in' : ['call', 'method', 'unknown'].includes(part.kind);
  return isAsking ? operandsOf(part).flatMap((name) => (name.kind === 'constant' ? [name.value] : [])) : [];
}

/** In `row.tax ? row.tax * row.rate : 0`, the rate is read only where there is a tax. */
function isBehindMissingField(read: Expression & { kind: 'member' }, fields: readonly string[], usage: Usage): boolean {
  const namesIn = (test: Expression): unknown[] => {
    if (test.kind === 'member') return resultOf(test.of) === resultOf(read.of) ? [test.name] : [];
    if (test.kind === 'binary' && test.op === '&&') return operandsOf(test).map(resultOf).flatMap(namesIn);
    return nameAskedFor(test).filter(() => inputsFirst([test], operandsOf).every(({ kind }) => kind !== 'member'));
  };
  const names = usage.guardsOf(read).map(resultOf).flatMap(namesIn);
  return names.some((name) => name !== read.name && !fields.includes(name as string));
}

/** A test that is handed the whole record, as `row.hasOwnProperty(name)` is, may ask for the field. */
function isBehindUnreadTest(read: Expression & { kind: 'member' }, usage: Usage): boolean {
  const takesRecord = (part: Expression) =>
    ['closure', 'unknown', 'method'].includes(part.kind) && operandsOf(part).map(resultOf).includes(resultOf(read.of));
  return inputsFirst(usage.guardsOf(read), operandsOf).some(takesRecord);
}

/** A field of one kind of record is no slip on a day that has none of that kind. */
function isNeverReached(read: Expression & { kind: 'member' }, checked: CheckedFunction): boolean {
  const source = checked.types.rowsAt(read.of)?.source;
  const column = source && { type: TYPES.any, origin: { source, member: read.name } };
  return column !== undefined && cellsReaching(read, column, read, checked).cells.length === 0;
}

/** Code that cannot be read gets the benefit of the doubt. */
function hasDefault(use: Use, usage: Usage): boolean {
  const { user, position } = use;
  const other = equatedWith(use);
  if (asksKind(use) || (other?.kind === 'constant' && other.value === undefined)) return true;
  if (user && isLooseNullTest(use)) return usage.of(user).some(isOptionalChain);
  if (user?.kind === 'binary' && user.op === '||')
    return position === 0 || usage.of(user).some((next) => next.user?.kind === 'binary' && hasDefault(next, usage));
  if (user?.kind === 'binary') return user.op === '??';
  if (user?.kind === 'array')
    return usage
      .of(user)
      .some(
        ({ user: next }) =>
          (next?.kind === 'method' && next.name === 'filter') || (next?.kind === 'each' && next.op === 'filter'),
      );
  return (
    user?.kind === 'unknown' || user?.kind === 'closure' || (user?.kind === 'call' && user.callee.kind !== 'builtIn')
  );
}

/** As the second name in `row.name || row.Name` is. */
function isOtherSpelling(name: string, { user }: Use): boolean {
  const first = user?.kind === 'binary' && user.op === '||' ? resultOf(user.left) : undefined;
  return first?.kind === 'member' && isSlipFor(name, [String(first.name)]);
}

/** As in `Number(row.tax) || 0`. */
const isNumberWithDefault = (read: Expression, usage: Usage) =>
  usage.of(read).some(({ user }) => (user?.kind === 'call' || user?.kind === 'unary') && usage.catchesNaN(read));

const isOptionalChain = ({ user, position }: Use) =>
  user?.kind === 'conditional' && position === 0 && user.yes.kind === 'constant' && user.yes.value === undefined;

/** `row.deleted !== true`, which says what `!row.deleted` does. */
function isOptOut(use: Use): boolean {
  const other = equatedWith(use);
  const isUnequal = use.user?.kind === 'binary' && use.user.op.startsWith('!');
  return isUnequal && other?.kind === 'constant' && typeof other.value === 'boolean';
}

/** `== null`, which is also what `?.` makes. */
function isLooseNullTest(use: Use): boolean {
  const other = equatedWith(use);
  return use.user?.kind === 'binary' && use.user.op.length === 2 && other?.kind === 'constant' && other.value === null;
}

/** Whether a name looks like a typo: it differs from a field only in spelling, or by one letter of several. */
function isSlipFor(name: string, fields: readonly string[]): boolean {
  return (
    matchColumn(name, fields) !== undefined ||
    (name.length > 3 && !/\d$/.test(name) && nearestName(name, fields, 1) !== undefined)
  );
}
