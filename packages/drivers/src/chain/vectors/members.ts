import { type Member, MISSING } from '@millrace/core';
import { isText, textOf } from './conversions.ts';
import { itemAt, listLengths } from './lists.ts';
import { textLengths, textMethod } from './text.ts';
import { mustCall, nullsOf, type Rows, type Vector } from './vector.ts';

/** A missing field is `undefined`, which no column can hold. */
export function present({ length }: Rows, vector: Vector | undefined): Vector {
  return !vector || nullsOf(vector)?.subarray(0, length).includes(MISSING) ? mustCall() : vector;
}

/** `of[name]` */
export function memberOf(rows: Rows, of: Vector, name: Member): Vector {
  if (of.kind === 'record' && of.shape.kind === 'object') {
    return present(rows, of.members[of.shape.fields.indexOf(String(name))]);
  }
  if (typeof name === 'number') {
    return isText(of)
      ? textMethod(rows, 'at', textOf(rows, of), [{ kind: 'constant', value: name }])
      : elementOf(rows, of, name);
  }
  if (name !== 'length') return mustCall();
  if (of.kind === 'record') return { kind: 'constant', value: of.members.length };
  return { kind: 'number', values: of.kind === 'list' ? listLengths(rows, of) : textLengths(rows, textOf(rows, of)) };
}

/** An element of an array. */
export function elementOf(rows: Rows, of: Vector, index: number): Vector {
  if (of.kind === 'list') return itemAt(rows, of, index);
  return of.kind === 'record' && of.shape.kind === 'array' ? present(rows, of.members.at(index)) : mustCall();
}

/** An object literal. An entry without a name is spread. */
export function objectOf(rows: Rows, entries: readonly { name?: string; value: Vector }[]): Vector {
  const named = entries.flatMap(({ name, value }): [string, Vector][] => {
    if (name !== undefined) return [[name, value]];
    if (value.kind !== 'record' || value.shape.kind !== 'object') return mustCall();
    return value.shape.fields.map((field, i) => [field, present(rows, value.members[i])]);
  });
  // A real object settles the order of the fields, and which of two with one name counts.
  const object = Object.fromEntries(named);
  return { kind: 'record', shape: { kind: 'object', fields: Object.keys(object) }, members: Object.values(object) };
}
