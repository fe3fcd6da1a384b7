import { isSet, isVector, type LogicalNode, prototypeOf, type Site, setField } from '@millrace/core';
import { badArgument, checkChoice, checkDistinct, checkOptions, checkText } from '../arguments.ts';
import { callingNode, checkFields, node } from '../operators.ts';
import { asFields, copy, expectingFields, type Fields } from './fields.ts';

function exploder(field: string, keepEmpty: boolean) {
  return function* (record: unknown) {
    const row = asFields(record);
    const value = Object.hasOwn(row, field) ? (row[field] ?? []) : [];
    const elements = Array.isArray(value) || isVector(value) || isSet(value) ? [...value] : [value];
    if (elements.length === 0 && keepEmpty) elements.push(null);
    const others: Fields = {};
    for (const name of Object.keys(row)) setField(others, name, name === field ? null : row[name]);
    for (const element of elements) {
      const exploded = copy(others) as Fields;
      setField(exploded, field, element ?? null);
      yield exploded;
    }
  };
}

export function explodeNode(site: Site, input: LogicalNode, field: unknown, options: unknown): LogicalNode {
  const name = checkText(site, field, 'the field name');
  const { keepEmpty = false } = checkOptions(site, options, ['keepEmpty']);
  const fn = exploder(name, checkChoice(site, keepEmpty, 'keepEmpty', [true, false]));
  return node(
    site,
    { kind: 'flatMap', fn, broadcasts: [], refills: [[name, [name]]] },
    expectingFields(site, input, [name]),
  );
}

function gather(object: Fields, prefix: string, flat: Fields): Fields {
  for (const field of Object.keys(object)) {
    const [name, value] = [prefix + field, object[field]];
    const nested = typeof value === 'object' && value !== null && prototypeOf(value) === Object.prototype;
    // An empty object has no leaves to stand for it, so it stays.
    if (nested && Object.keys(value).length > 0) gather(value as Fields, `${name}.`, flat);
    else if (Object.hasOwn(flat, name)) throw new Error(`two fields would both be called '${name}'; rename one first`);
    else setField(flat, name, value);
  }
  return flat;
}

export function flattenNode(site: Site, input: LogicalNode): LogicalNode {
  return callingNode(site, 'map', input, (record: unknown) => gather(asFields(record), '', {}));
}

function unpivoter(fields: string[], name: string, value: string) {
  const folded = new Set(fields);
  return function* (record: unknown) {
    const row = asFields(record);
    const others: Fields = {};
    for (const field of Object.keys(row)) if (!folded.has(field)) setField(others, field, row[field]);
    const taken = [name, value].find((field) => Object.hasOwn(others, field));
    if (taken !== undefined) {
      throw new Error(`the record already has a field '${taken}'; choose other names with the options name and value`);
    }
    for (const field of fields) {
      const unfolded = copy(others) as Fields;
      setField(unfolded, name, field);
      setField(unfolded, value, Object.hasOwn(row, field) ? (row[field] ?? null) : null);
      yield unfolded;
    }
  };
}

export function unpivotNode(site: Site, input: LogicalNode, given: unknown, options: unknown): LogicalNode {
  if (!Array.isArray(given)) throw badArgument(site, 'an array of field names', given);
  const fields = checkFields(site, given);
  const { name = 'name', value = 'value' } = checkOptions(site, options, ['name', 'value']);
  checkDistinct(site, [name, value]);
  const [nameField, valueField] = [checkText(site, name, 'name'), checkText(site, value, 'value')];
  const fn = unpivoter(fields, nameField, valueField);
  const refills = [...[...fields, nameField].map((field) => [field, []] as const), [valueField, fields] as const];
  return node(site, { kind: 'flatMap', fn, broadcasts: [], refills }, expectingFields(site, input, fields));
}
