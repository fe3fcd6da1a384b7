import { type Shape, setField } from '@millrace/core';
import { generate } from './generate.ts';

/** Makes a new record from one row of a batch's columns, which are given as JavaScript values. */
export type RecordMaker = (columns: readonly ArrayLike<unknown>[], row: number) => unknown;

const MOST_KEPT = 256;
const makers = new Map<string, RecordMaker>();

/**
 * The same name as V8 holds it in objects. A name that was read from a file or came from another thread is a copy, and
 * inline caches do not recognize a copy: a store through one is several times slower.
 */
function interned(name: string): string {
  return Object.keys({ [name]: null })[0];
}

/**
 * A constructor with the prototype of plain objects makes plain objects. It is as fast as a literal, and keeps names out
 * of the source. A literal with computed keys is not: it turns slow for good when a column of integers meets a fraction.
 */
function objectMaker(fields: readonly string[]): RecordMaker {
  const store = (field: string, i: number) =>
    field in Object.prototype
      ? `setField(this, field${i}, columns[${i}][row]);`
      : `this[field${i}] = columns[${i}][row];`;
  return generate(
    `${fields.map((_, i) => `const field${i} = fields[${i}];`).join('\n')}
    function Row(columns, row) {
      ${fields.map(store).join('\n')}
    }
    Row.prototype = Object.prototype;
    return (columns, row) => new Row(columns, row);`,
    { fields: fields.map(interned), setField },
  );
}

/** A maker that shares nothing with any other, so that V8 fits it to the columns of one caller. */
export function newRecordMaker(shape: Shape): RecordMaker {
  if (shape.kind === 'object') return objectMaker(shape.fields);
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
