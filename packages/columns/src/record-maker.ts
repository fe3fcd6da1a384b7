import { generate, type Shape, setField } from '@millrace/core';

/** Makes a new record from one row of a batch's columns, which are given as JavaScript values. */
export type RecordMaker = (columns: readonly ArrayLike<unknown>[], row: number) => unknown;

const MOST_KEPT = 256;
const makers = new Map<string, RecordMaker>();

/**
 * Interns a name, as V8 does for property keys. A name from a file or another thread is not interned, so inline caches
 * miss it, and a store through it is several times slower.
 */
export function interned(name: string): string {
  return Object.keys({ [name]: null })[0];
}

/**
 * A constructor with the prototype of plain objects makes plain objects. It is as fast as a literal, and keeps names out
 * of the source. A literal with computed keys is not: it turns slow for good when a column of integers meets a fraction.
 */
function objectMaker<Maker>(fields: readonly string[], cell: (index: number) => string): Maker {
  const store = (field: string, i: number) =>
    field in Object.prototype ? `setField(this, field${i}, ${cell(i)});` : `this[field${i}] = ${cell(i)};`;
  return generate(
    `${fields.map((_, i) => `const field${i} = fields[${i}];`).join('\n')}
    function Row(values, at) {
      ${fields.map(store).join('\n')}
    }
    Row.prototype = Object.prototype;
    return (values, at) => new Row(values, at);`,
    { fields: fields.map(interned), setField },
  );
}

/** Makes a new object from the values of its fields, which lie side by side from `first` on. */
export type ObjectMaker = (values: readonly unknown[], first: number) => Record<string, unknown>;

export function newObjectMaker(fields: readonly string[]): ObjectMaker {
  return objectMaker(fields, (i) => `values[at + ${i}]`);
}

/** A maker that shares nothing with any other, so that V8 fits it to the columns of one caller. */
export function newRecordMaker(shape: Shape): RecordMaker {
  if (shape.kind === 'object') return objectMaker(shape.fields, (i) => `values[${i}][at]`);
  const cells = Array.from({ length: shape.kind === 'array' ? shape.length : 1 }, (_, i) => `columns[${i}][row]`);
  return generate(`return (columns, row) => ${shape.kind === 'array' ? `[${cells}]` : cells};`);
}

/** All records from one maker have one hidden class. */
export function recordMaker(shape: Shape): RecordMaker {
  const key = JSON.stringify(shape);
  let maker = makers.get(key);
  if (!maker) {
    if (makers.size === MOST_KEPT) makers.clear();
    maker = newRecordMaker(shape);
    makers.set(key, maker);
  }
  return maker;
}
