import type { DataType, Row } from '@millrace/engine';
import { isPlainObject } from '@millrace/engine/internal';

/** What an input says of one of its columns, or of a field within one. */
export interface ColumnDetails {
  readonly type?: DataType;
  /** Whether its type comes from a sample, and a later cell may change it. */
  readonly isGuess: boolean;
  /** What its text was inferred to spell, from more cells than these. */
  readonly spelled?: DataType;
  /** By the statistics of its file, some of its values are past 2^53. */
  isLong?(): boolean;
  /** Its values in the sample. */
  cells(): readonly unknown[];
}

/** A column, and the fields to follow from it. */
export type Path = readonly string[];

/** The fields of a column of objects, by its type or else by its sample. */
export function fieldsOf({ type, cells }: ColumnDetails): Map<string, ColumnDetails> {
  const records = () => cells().filter(isPlainObject);
  const field = (name: string, own?: DataType): [string, ColumnDetails] => [
    name,
    { type: own, isGuess: false, cells: () => records().map((row) => (Object.hasOwn(row, name) ? row[name] : null)) },
  ];
  if (type?.kind === 'struct') return new Map(type.fields.map((each) => field(each.name, each.type)));
  return new Map([...new Set(records().flatMap(Object.keys))].map((name) => field(name)));
}

/** The items of a column of lists. */
export function itemsOf({ type, cells, isGuess }: ColumnDetails): ColumnDetails {
  return { type: type?.kind === 'list' ? type.item : type, isGuess, cells: () => cells().flat() };
}

/** Everything in a column that is not an object with fields. */
export function leavesOf(path: Path, details: ColumnDetails): [Path, ColumnDetails][] {
  const fields = [...fieldsOf(details)];
  return fields.length === 0 ? [[path, details]] : fields.flatMap(([name, own]) => leavesOf([...path, name], own));
}

/** The code that reads a path of `row`, which gives null where a part of it is missing. */
export function pathCode(path: Path): string {
  const read = (owner: string, name: string) => {
    const key = JSON.stringify(name);
    return name in Object.prototype
      ? `Object.getOwnPropertyDescriptor(${owner} ?? 0, ${key})?.value`
      : `${owner}?.[${key}]`;
  };
  return `(${path.reduce(read, 'row')} ?? null)`;
}

/** A selector for a path. */
export function readerOf(path: Path): string | ((row: Row) => unknown) {
  return path.length === 1 ? path[0] : new Function(`'use strict'; return (row) => ${pathCode(path)};`)();
}
