import { compose, type LogicalNode, type Site } from '@millrace/core';
import { badArgument, checkChoice, checkDistinct, checkOptions, checkText } from '../arguments.ts';
import { callingNode, checkFields } from '../operators.ts';
import { asFields, copy, expectingFields, type Fields, type Put, put, type Read } from './portable.ts';

function exploder(field: string, keepEmpty: boolean, fieldsOf: typeof asFields, copyOf: Read, set: Put) {
  return function* (record: unknown) {
    const row = fieldsOf(record);
    const value = Object.hasOwn(row, field) ? (row[field] ?? []) : [];
    const elements = Array.isArray(value) || value instanceof Set ? [...value] : [value];
    if (elements.length === 0 && keepEmpty) elements.push(null);
    const others: Fields = {};
    for (const name of Object.keys(row)) set(others, name, name === field ? null : row[name]);
    for (const element of elements) {
      const exploded = copyOf(others) as Fields;
      set(exploded, field, element ?? null);
      yield exploded;
    }
  };
}

export function explodeNode(site: Site, input: LogicalNode, field: unknown, options: unknown): LogicalNode {
  const name = checkText(site, field, 'the field name');
  const { keepEmpty = false } = checkOptions(site, options, ['keepEmpty']);
  const fn = compose(exploder, name, checkChoice(site, keepEmpty, 'keepEmpty', [true, false]), asFields, copy, put);
  return callingNode(site, 'flatMap', expectingFields(site, input, [name]), fn);
}

function flattener(fieldsOf: typeof asFields, set: Put) {
  const gather = (object: Fields, prefix: string, flat: Fields) => {
    for (const field of Object.keys(object)) {
      const [name, value] = [prefix + field, object[field]];
      const nested = typeof value === 'object' && value !== null && Object.getPrototypeOf(value) === Object.prototype;
      // An empty object has no leaves to stand for it, so it stays.
      if (nested && Object.keys(value).length > 0) gather(value as Fields, `${name}.`, flat);
      else if (Object.hasOwn(flat, name))
        throw new Error(`two fields would both be called '${name}'; rename one first`);
      else set(flat, name, value);
    }
    return flat;
  };
  return (record: unknown) => gather(fieldsOf(record), '', {});
}

export function flattenNode(site: Site, input: LogicalNode): LogicalNode {
  return callingNode(site, 'map', input, compose(flattener, asFields, put));
}

function unpivoter(fields: string[], name: string, value: string, fieldsOf: typeof asFields, copyOf: Read, set: Put) {
  const folded = new Set(fields);
  return function* (record: unknown) {
    const row = fieldsOf(record);
    const others: Fields = {};
    for (const field of Object.keys(row)) if (!folded.has(field)) set(others, field, row[field]);
    const taken = [name, value].find((field) => Object.hasOwn(others, field));
    if (taken !== undefined) {
      throw new Error(`the record already has a field '${taken}'; choose other names with the options name and value`);
    }
    for (const field of fields) {
      const unfolded = copyOf(others) as Fields;
      set(unfolded, name, field);
      set(unfolded, value, Object.hasOwn(row, field) ? (row[field] ?? null) : null);
      yield unfolded;
    }
  };
}

export function unpivotNode(site: Site, input: LogicalNode, given: unknown, options: unknown): LogicalNode {
  if (!Array.isArray(given)) throw badArgument(site, 'an array of field names', given);
  const fields = checkFields(site, given);
  const { name = 'name', value = 'value' } = checkOptions(site, options, ['name', 'value']);
  checkDistinct(site, [name, value]);
  const fn = compose(
    unpivoter,
    fields,
    checkText(site, name, 'name'),
    checkText(site, value, 'value'),
    asFields,
    copy,
    put,
  );
  return callingNode(site, 'flatMap', expectingFields(site, input, fields), fn);
}
