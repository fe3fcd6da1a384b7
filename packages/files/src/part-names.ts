// The names in a folder of parts, format version 2:
//
//   out/y=2024/zip=0150/part-20260131T085741123-1f9c04ab-00000-c0_float64-c3_string.parquet
//                            └───────── the run ────────┘  task  └ a tag for each folder ┘
//
// The folders hold the partition values, and the files do not. A tag gives its field's place in the record and its
// type. They are in the name because that works for every format, and costs no request. A file beside the parts
// would make Polars refuse the folder.

import { type DataType, describeType, MillraceError } from '@millrace/core';
import { parseScalar, type Scalar, typeOfTag, typeTag } from './partition-values.ts';

/** What Hive, Spark and DuckDB call the folder of the rows that have no value. */
const NULL_FOLDER = '__HIVE_DEFAULT_PARTITION__';

/** What a part's name says of one partition field. */
export interface PartTag {
  /** The field's index in the whole record. */
  readonly position: number;
  readonly type: DataType;
}

/** A field that all records of a part have, and that its path holds. */
export interface PartitionValue extends PartTag {
  readonly name: string;
  /** Exact, so a decimal is a `Decimal`. */
  readonly value: Scalar | null;
}

const RUN_PART = /(?:^|\/)part-\d{8}T\d{9}-[\da-f]{8}-\d+((?:-c\d+_\w+)*)(?:\.[^/]*)?$/;

/** Whether a path is that of a part with a run's name. */
export const isRunPart = (path: string): boolean => RUN_PART.test(path);

/** Whether a path is that of a part whose run's name ends in one of `marks`. */
export const isMarked = (path: string, marks: readonly string[]): boolean =>
  isRunPart(path) && marks.includes(path.slice(path.lastIndexOf('/') + 1).split('-')[2]);

/** What a part's name says of its contents: its tags and its extension. */
export const partKindOf = (path: string): string => path.replace(/^(.*\/)?part-\d{8}T\d{9}-[\da-f]{8}-\d+/, '');

/** A name that no other run has, and that sorts after those of earlier runs. `mark` is eight hexadecimal digits. */
export function newRunName(mark?: string): string {
  const random = Math.floor(Math.random() * 2 ** 32);
  return `${new Date().toISOString().replace(/[-:.Z]/g, '')}-${mark ?? random.toString(16).padStart(8, '0')}`;
}

/** A part's name without its extension. Tags need a `run`. `repeat` tells apart a task's parts that would have one name. */
export function partName(number: number, run?: string, tags: readonly PartTag[] = [], repeat = 0): string {
  const digits = String(number).padStart(5, '0') + (repeat > 0 ? String(repeat).padStart(6, '0') : '');
  const tagTexts = tags.map(({ position, type }) => `c${position}_${typeTag(type)}`);
  return ['part', ...(run === undefined ? [] : [run]), digits, ...tagTexts].join('-');
}

export function percentEncoded(text: string): string {
  return Buffer.from(text).toString('hex').toUpperCase().replace(/../g, '%$&');
}

/** Text in which a `%` begins no escape is taken as it is. */
function percentDecoded(text: string): string {
  try {
    return decodeURIComponent(text);
  } catch {
    return text;
  }
}

/**
 * The folder for a field's value. Only ASCII is escaped, since Spark decodes each escape as a character of its own.
 * Readers pass over a name that begins with `.` or `_`, and Windows drops a final dot. DuckDB and Polars do not
 * decode a field's name, so that is escaped only where it must be.
 */
export function partitionFolder(field: string, text: string | null): string {
  const name = field.replace(/^[._]|["%*/:<=>?\\|]|[^ -~\u0080-\uffff]/g, percentEncoded);
  if (text === null) return `${name}=${NULL_FOLDER}`;
  const spellsNull = [NULL_FOLDER, 'NULL'].includes(text.toUpperCase());
  return `${name}=${text.replace(spellsNull ? /^./ : /\.$|[^\w.~\-\u0080-\uffff]/g, percentEncoded)}`;
}

/** The field and the text that a `name=value` folder stands for. */
export function parsePartitionFolder(folder: string): { name: string; text: string | null } | undefined {
  const at = folder.indexOf('=');
  if (at < 1) return undefined;
  const text = folder.slice(at + 1);
  return { name: percentDecoded(folder.slice(0, at)), text: text === NULL_FOLDER ? null : percentDecoded(text) };
}

/**
 * The partition fields of a part of format 2, outermost folder first. Any other file has none, and nor has a part that
 * was moved out of its folders.
 */
export function partitionValuesOf(path: string): PartitionValue[] | undefined {
  const names = path.split('/');
  const tags = [...(RUN_PART.exec(names.pop() as string)?.[1] ?? '').matchAll(/-c(\d+)_(\w+)/g)];
  if (tags.length === 0) return undefined;
  const values: PartitionValue[] = [];
  for (const [i, [, position, tag]] of tags.entries()) {
    const folder = parsePartitionFolder(names.at(i - tags.length) ?? '');
    const type = typeOfTag(tag);
    if (!folder || !type) return undefined;
    const value = folder.text === null ? null : parseScalar(folder.text, type);
    if (value === undefined) {
      const message = `${path} was written with '${folder.name}' as ${describeType(type)}, which its folder's '${folder.text}' is not. Give the folder its name back.`;
      throw new MillraceError('BAD_VALUE', message, { file: path, column: folder.name });
    }
    values.push({ name: folder.name, value, type, position: Number(position) });
  }
  return values;
}
