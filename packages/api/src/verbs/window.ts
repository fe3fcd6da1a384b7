/** A window is a `reduceGroup` that walks each group once, and holds only the rows that `lead` has to look past. */
import { compose, type Grouped, type LogicalNode, memberNamed, type Selector, type Site } from '@millrace/core';
import { badArgument, checkEntries } from '../arguments.ts';
import { node } from '../operators.ts';
import {
  asFields,
  type Compare,
  compare,
  copy,
  expectingFields,
  type Fields,
  type Put,
  put,
  type Read,
  readerOf,
} from './portable.ts';
import { runningScan, type Scan } from './running.ts';
import type { PlannedWindow } from './window-functions.ts';

/** A new field. What its scan gives for a record goes into the row `back` places before that record's. */
interface Column {
  readonly name: string;
  readonly scan: Scan;
  readonly back: number;
}

const numbering: Scan = () => {
  let place = 0;
  return () => ++place;
};

function ranking(reads: Read[], order: Compare, copyOf: Read): Scan {
  return () => {
    let [place, rank] = [0, 0];
    let previous: unknown = null;
    return (record) => {
      const key = reads.map((read) => copyOf(read(record)));
      place++;
      if (order(key, previous) !== 0) rank = place;
      previous = key;
      return rank;
    };
  };
}

function delaying(read: Read, offset: number, copyOf: Read): Scan {
  return () => {
    const ring: unknown[] = [];
    let place = 0;
    return (record) => {
      const value = copyOf(read(record));
      if (offset === 0) return value;
      const slot = place++ % offset;
      const earlier = ring[slot] ?? null;
      ring[slot] = value;
      return earlier;
    };
  };
}

function scanOf(planned: PlannedWindow, { order }: Grouped): Scan {
  switch (planned.kind) {
    case 'rowNumber':
      return numbering;
    case 'rank':
      return compose(
        ranking,
        order.map(({ by }) => readerOf(by)),
        compare,
        copy,
      );
    case 'lag':
    case 'lead':
      return compose(delaying, readerOf(planned.of), planned.kind === 'lag' ? planned.offset : 0, copy);
    case 'running':
      return runningScan(planned.aggregator);
  }
}

function walker(columns: Column[], fieldsOf: typeof asFields, copyOf: Read, set: Put) {
  const held = Math.max(...columns.map(({ back }) => back)) + 1;
  return function* (records: Iterable<unknown>) {
    const scans = columns.map(({ scan }) => scan());
    const ring: Fields[] = [];
    let place = 0;
    for (const record of records) {
      const row = copyOf(fieldsOf(record)) as Fields;
      ring[place % held] = row;
      for (let c = 0; c < columns.length; c++) {
        const { name, back } = columns[c];
        const result = scans[c](record);
        if (back > 0) set(row, name, null);
        if (place >= back) set(ring[(place - back) % held], name, result);
      }
      if (++place >= held) yield ring[place % held];
    }
    for (let rest = Math.max(0, place - held + 1); rest < place; rest++) yield ring[rest % held];
  };
}

function selectorOf(planned: PlannedWindow): Selector | undefined {
  const reader = planned.kind === 'running' ? planned.aggregator : planned;
  return 'of' in reader ? reader.of : undefined;
}

export function windowNode(site: Site, input: LogicalNode, grouped: Grouped, functions: unknown): LogicalNode {
  const fields: string[] = [];
  const columns = checkEntries(site, functions, '{ n: rowNumber() }').map(([name, given]): Column => {
    const planned = (given as { window?: PlannedWindow } | null | undefined)?.window;
    if (planned === undefined) {
      throw badArgument(site, `rowNumber(), rank(), lag(…), lead(…) or running(aggregator) for '${name}'`, given);
    }
    const selectors = planned.kind === 'rank' ? grouped.order.map(({ by }) => by) : [selectorOf(planned)];
    const named = selectors.map((selector) => selector && memberNamed(selector));
    fields.push(...named.filter((member) => typeof member === 'string'));
    return { name, scan: scanOf(planned, grouped), back: planned.kind === 'lead' ? planned.offset : 0 };
  });
  const fn = compose(walker, columns, asFields, copy, put);
  return node(site, { kind: 'reduceGroup', grouped, fn }, expectingFields(site, input, fields));
}
