import { type Expression, MillraceError, matchColumn, nearestName, suggestNames } from '@millrace/core';
import { learnFromSample } from '../analysis/columns.ts';
import type { CheckedFunction } from './check-functions.ts';
import { asksKind, equatedWith, type Use } from './usage.ts';

/** Throws if a function reads a field that no record has, and does not allow for that. */
export function checkReads(checked: CheckedFunction): void {
  const { usage, name: operator } = checked;
  const asked = usage.parts.flatMap(nameAskedFor);
  for (const part of usage.parts) {
    if (part.kind !== 'member' || typeof part.name !== 'string') continue;
    const { name } = part;
    const known = fieldsOfHolder(part, checked);
    if (!known || known.fields.length === 0 || known.fields.includes(name)) continue;
    if (name in Object.prototype || asked.includes(name)) continue;
    const uses = usage.of(part);
    if (uses.some(hasDefault)) continue;

    // A field that is only tested may be one that some files have, as may any field of records that differ.
    const isTested = uses.some((use) => usage.isTruthTest(use) || isLooseNullTest(use));
    const isRequired = known.areDeclared && (!isTested || (checked.role === 'filter' && usage.root === part));
    if (!isRequired && !isSlipFor(name, known.fields)) continue;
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

/** As in `'tax' in row`. */
function nameAskedFor(part: Expression): unknown[] {
  const name =
    part.kind === 'binary' && part.op === 'in'
      ? part.left
      : part.kind === 'call' && part.callee.kind === 'builtIn' && part.callee.name === 'Object.hasOwn'
        ? part.args[1]
        : undefined;
  return name?.kind === 'constant' ? [name.value] : [];
}

/** Code that cannot be read gets the benefit of the doubt. */
function hasDefault(use: Use): boolean {
  const { user, position } = use;
  const other = equatedWith(use);
  if (asksKind(use) || (other?.kind === 'constant' && other.value === undefined)) return true;
  if (user?.kind === 'binary') return user.op === '??' || (user.op === '||' && position === 0);
  return (
    user?.kind === 'unknown' || user?.kind === 'closure' || (user?.kind === 'call' && user.callee.kind !== 'builtIn')
  );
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
