import { type Constant, type Expression, resultOf } from '@millrace/core';

/** Its message is the reason that `explain` gives for calling a function. */
export class OutsideSubset extends Error {}

export function constant(value: Constant): Expression {
  return { kind: 'constant', value };
}

export function after(first: readonly Expression[], value: Expression): Expression {
  return first.length === 0 ? value : { kind: 'after', first, value };
}

const words = (list: string) => list.trim().split(/\s+/);

const GIVE_PRIMITIVES = new Set(
  words(`
    charAt charCodeAt codePointAt endsWith every findIndex findLastIndex getDate getDay getFullYear getHours
    getMilliseconds getMinutes getMonth getSeconds getTime getTimezoneOffset getUTCDate getUTCDay getUTCFullYear
    getUTCHours getUTCMilliseconds getUTCMinutes getUTCMonth getUTCSeconds has includes indexOf join lastIndexOf
    localeCompare normalize padEnd padStart repeat replace replaceAll search some startsWith substr substring test
    toFixed toISOString toJSON toLowerCase toPrecision toString toUpperCase trim trimEnd trimStart`),
);

/** Methods that change nothing on any receiver, and return nothing stateful. */
export const READING_METHODS: ReadonlySet<string> = new Set([
  ...GIVE_PRIMITIVES,
  ...words(`
    at concat exec filter find findLast flat flatMap get map match reduce reduceRight slice split toReversed toSorted
    valueOf`),
]);

/** Methods that start a global regular expression afresh, so that all rows can share one. */
export const RESET_REGEXPS: ReadonlySet<string> = new Set(words('match replace replaceAll search split'));

/** Whether calling a built-in leaves its arguments as they were. */
export function onlyReads(builtIn: string): boolean {
  return !/^(Reflect\.|Object\.(?!(keys|values|entries|fromEntries|hasOwn|is)$))/.test(builtIn);
}

/**
 * Whether a pure function cannot change a value: it is a primitive, or belongs to the record or to the outside. It may
 * well change an object that it has made.
 */
export function isUnchangeable(given: Expression): boolean {
  const expression = resultOf(given);
  switch (expression.kind) {
    case 'parameter':
    case 'broadcasts':
    case 'constant':
    case 'captured':
    case 'builtIn':
    case 'unary':
    case 'template':
      return true;
    case 'member':
    case 'element':
    case 'lookup':
      return isUnchangeable(expression.of);
    case 'binary':
      return !['&&', '||', '??'].includes(expression.op) || [expression.left, expression.right].every(isUnchangeable);
    case 'conditional':
      return [expression.yes, expression.no].every(isUnchangeable);
    case 'method':
      return GIVE_PRIMITIVES.has(expression.name);
    default:
      return false;
  }
}
