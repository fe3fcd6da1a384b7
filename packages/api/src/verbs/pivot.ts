/**
 * A pivot aggregates by key and column, then gathers each key's cells into a row. Without `values`, the columns are
 * found by the job itself and broadcast, so that no action has to run while the plan is built.
 */
import { type Grouped, isDate, keyNames, type LogicalNode, type Selector, type Site } from '@millrace/core';
import { type PlannedAggregator, toAggregator } from '../aggregators.ts';
import { badArgument, checkDistinct, checkOptions } from '../arguments.ts';
import { node, WHOLE_SET } from '../operators.ts';
import { toSelector } from '../selectors.ts';
import { expectingFields, type Fields } from './fields.ts';

/** A key's parts, and the result for each column that it has rows for. */
type Gathered = { parts: unknown[]; cells: Map<string, unknown> };
type Cell = { column: unknown; result: unknown };

const field = (name: string): Selector => ({ kind: 'field', name });

const columnName = (value: unknown): string => {
  if (isDate(value)) return value.toISOString();
  if (typeof value !== 'object' || value === null) return String(value);
  throw new TypeError('a column cannot be named after an array or an object; pivot on a function that gives text');
};

function gather(records: Iterable<Cell>, parts: unknown[]): Gathered {
  const cells = new Map<string, unknown>();
  for (const { column, result } of records) {
    const name = columnName(column);
    if (cells.has(name)) throw new Error(`two different values would both be the column '${name}'`);
    cells.set(name, result);
  }
  return { parts, cells };
}

function columnLister(keyFields: readonly string[]) {
  return (records: Iterable<Cell>) => {
    const names = new Set(keyFields);
    for (const { column } of records) {
      const name = columnName(column);
      if (names.has(name)) throw new Error(`two columns would both be called '${name}'`);
      names.add(name);
    }
    return [[...names].slice(keyFields.length)];
  };
}

/** An object lists names such as `2024` first, whatever their order. This one lists them as they are given. */
function inOrderOf(entries: unknown[][]): Fields {
  const row = Object.fromEntries(entries);
  const names = entries.map(([name]) => String(name));
  return Object.keys(row).every((name, i) => name === names[i]) ? row : new Proxy(row, { ownKeys: () => names });
}

function rowMaker(names: readonly string[] | null, single: boolean, given: string[] | null, empty: () => unknown) {
  return ({ parts, cells }: Gathered, sets?: { columns: string[][] }): Fields =>
    inOrderOf([
      ...(names === null ? [['key', single ? parts[0] : parts]] : names.map((name, i) => [name, parts[i]])),
      ...(given ?? sets?.columns[0] ?? []).map((name) => [name, cells.has(name) ? cells.get(name) : empty()]),
    ]);
}

/** Gives what the aggregator gives for no records. */
function emptyResult(aggregator: PlannedAggregator): () => unknown {
  if (aggregator.kind === 'count' || aggregator.kind === 'countDistinct') return () => 0;
  if (aggregator.kind !== 'custom') return () => null;
  const { init, finish } = aggregator;
  return finish === undefined ? init : () => finish(init());
}

export function pivotNode(
  site: Site,
  input: LogicalNode,
  { key, order, combine }: Grouped,
  selector: unknown,
  given: unknown,
  options: unknown,
): LogicalNode {
  const aggregator = toAggregator(site, given);
  const { values } = checkOptions(site, options, ['values']);
  if (values !== undefined && !(Array.isArray(values) && values.length > 0)) {
    throw badArgument(site, 'an array of one or more values for values', values);
  }
  const keyFields = keyNames(key) ?? ['key'];
  const columns = values?.map(columnName) ?? null;
  checkDistinct(site, [...keyFields, ...(columns ?? [])]);

  const partNames = key.parts.map((_, i) => `part${i}`);
  const parts = [...key.parts, toSelector(site, selector)];
  const byCell: Grouped = { key: { form: 'object', names: [...partNames, 'column'], parts }, order, combine };
  const cells = node(
    site,
    { kind: 'aggregate', grouped: byCell, aggregators: [{ name: 'result', aggregator }] },
    input,
  );
  const byKey: Grouped = { ...WHOLE_SET, key: { form: 'array', parts: partNames.map(field) } };
  const gathered = node(site, { kind: 'mapGroup', grouped: byKey, fn: gather }, cells);
  const fn = rowMaker(keyNames(key), key.form === 'single', columns, emptyResult(aggregator));
  const pivoted = [
    ...(keyNames(key) || key.form === 'single' ? keyFields.map((name, i) => [name, partNames[i]] as const) : []),
    ...(columns ?? []).map((name) => [name, 'result'] as const),
  ];

  if (columns !== null) {
    const rows = node(site, { kind: 'map', fn, broadcasts: [], pivoted }, gathered);
    // An object lists names such as `2024` first, whatever their order; this tells the plan the order that was meant.
    return node(site, { kind: 'project', edit: { kind: 'select', fields: [...keyFields, ...columns] } }, rows);
  }
  const byColumn = { form: 'single', parts: [field('column')] } as const;
  const distinct = node(site, { kind: 'distinct', key: byColumn, keep: 'first', keepOrder: false }, cells);
  const inOrder: Grouped = { ...WHOLE_SET, order: [{ by: field('column'), descending: false }] };
  const listed = node(site, { kind: 'reduceGroup', grouped: inOrder, fn: columnLister(keyFields) }, distinct);
  // The rows become columns here, which keep their order, so that no later function is given a proxy.
  return expectingFields(
    site,
    node(site, { kind: 'map', fn, broadcasts: ['columns'], pivoted }, gathered, listed),
    keyFields,
  );
}
