import type { BatchBuilder } from '@millrace/columns';
import type { Shape } from '@millrace/core';
import { generate } from '@millrace/core';

/** Adds a record to a builder of one shape, as `push` would. Returns false, having done nothing, if it may not fit. */
export type RecordCopier = (builder: BatchBuilder, record: unknown) => boolean;

const FITS = {
  // An object that is the first record is refused, so that the batch can take its shape.
  value: `if (record === undefined || (builder.length === 0 && typeof record === 'object')) return false;`,
  array: 'if (!Array.isArray(record) || record.length !== members.length) return false;',
  // Reading a field first tells V8 the hidden class, from which it knows the prototype without asking.
  object: `
    if (typeof record !== 'object' || record === null) return false;
    if (record[members[0]] === undefined || Object.getPrototypeOf(record) !== Object.prototype) return false;
    let count = 0;
    for (const field in record) if (field !== members[count++]) return false;
    if (count !== members.length) return false;`,
};

/** With `proven`, every record is known to have `shape`, and none is checked. */
export function recordCopier(shape: Shape, proven: boolean): RecordCopier {
  const members = shape.kind === 'object' ? shape.fields : [...Array(shape.kind === 'array' ? shape.length : 1).keys()];
  const cell = (i: number) => ({ value: 'record', array: `record[${i}]`, object: `record[member${i}]` })[shape.kind];
  return generate(
    `${members.map((_, i) => `const member${i} = members[${i}];`).join('\n')}
    return (builder, record) => {
      ${proven ? '' : FITS[shape.kind]}
      const { columns } = builder;
      let bytes = 0;
      ${members.map((_, i) => `const column${i} = columns[${i}]; column${i}.push(${cell(i)}); bytes += column${i}.bytes;`).join('\n')}
      builder.added(bytes);
      return true;
    };`,
    { members },
  );
}
