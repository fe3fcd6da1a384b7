// The fields that `name=value` folders give to the records beneath them. millrace's own parts say in their names what
// type each has, and where in the record it was. For other files the type is declared, or inferred from the folders.
import { posix } from 'node:path';
import {
  type DataType,
  declaredType,
  describeType,
  eitherType,
  type FileInfo,
  isPlainObject,
  MillraceError,
  TYPES,
} from '@millrace/core';
import { parsePartitionFolder, parseScalar, partitionValuesOf, type Scalar } from '@millrace/files';

/** A path, a folder or a glob, and the files that it names. */
export interface Listing {
  readonly pattern: string;
  readonly files: readonly FileInfo[];
}

/** It is cloneable. */
export interface PartitionField {
  readonly name: string;
  /** Its index in a record, if a part has said so. Otherwise it goes last. */
  readonly position?: number;
  /** The type to parse a folder's text as, if the user declares one or the part's name gives none. */
  readonly textType: DataType;
  readonly declared: boolean;
  /** The type of all its values. */
  readonly type: DataType;
}

/** One file's value for a partition field. */
export interface TypedValue {
  readonly value: Scalar | null;
  readonly type: DataType;
}

/** The text of each `name=value` folder among these, by name. Older versions of DuckDB write null as `NULL`. */
function textsOf(folders: readonly string[]): Map<string, string | null> {
  const texts = new Map<string, string | null>();
  for (const folder of folders) {
    const parsed = parsePartitionFolder(folder);
    if (parsed) texts.set(parsed.name, folder.endsWith('=NULL') ? null : parsed.text);
  }
  return texts;
}

const foldersOf = (path: string) => path.split('/').slice(0, -1);

/** The folders on the way to a file, from the first that `pattern` does not spell out. */
function foldersBeneath(pattern: readonly string[], path: string): string[] {
  const folders = foldersOf(posix.normalize(path));
  const first = folders.findIndex((folder, depth) => folder !== pattern[depth]);
  return first < 0 ? [] : folders.slice(first);
}

/** Numbers, if each is written as a number prints. So `0150` is text, and `1.1` and `1.10` are never one value. */
function inferredType(texts: readonly string[]): DataType {
  const written = texts.filter((text) => text !== '');
  if (written.length === 0) return TYPES.string;
  const isInteger = (text: string) => String(parseScalar(text, TYPES.int64) ?? '') === text;
  if (written.every(isInteger)) return TYPES.int64;
  // Java and Python print a whole float as `2.0`.
  const isFloat = (text: string) => Number.isFinite(Number(text)) && String(Number(text)) === text.replace(/\.0$/, '');
  return written.every(isFloat) && new Set(written.map(Number)).size === written.length ? TYPES.float64 : TYPES.string;
}

/** Undefined if the text is not of that type. Other writers put a space between a date and its time. */
function parsed(text: string, type: DataType): Scalar | null | undefined {
  if (type.kind === 'string') return text;
  return text === '' ? null : parseScalar(type.kind === 'timestamp' ? text.replace(' ', 'T') : text, type);
}

/** What the reader's `types` or `columns` says of a field. */
function typeDeclaredFor(name: string, { types, columns }: { types?: unknown; columns?: unknown }) {
  if (types === 'string') return TYPES.string;
  const given = [types, columns].filter(isPlainObject).find((each) => Object.hasOwn(each, name))?.[name];
  return typeof given === 'string' ? declaredType(given.replace(/\?$/, ''), name) : undefined;
}

/** The partition fields of a source, outermost folder first. */
export function partitionFieldsOf(listings: readonly Listing[], options: object): PartitionField[] {
  const found = new Map<string, { position?: number; type: DataType }>();
  const untagged = new Set<string>();
  for (const { pattern, files } of listings) {
    const named = posix.normalize(pattern).split('/');
    for (const { path } of files.filter(({ path }) => path.includes('='))) {
      const tagged = partitionValuesOf(path);
      for (const { name, position, type } of tagged ?? []) {
        const known = found.get(name);
        found.set(name, { position: known?.position ?? position, type: eitherType(known?.type ?? TYPES.null, type) });
      }
      // A part's own folders may lie in other `name=value` folders.
      const others = foldersOf(path).slice(0, tagged ? -tagged.length : undefined);
      untagged.add(others.join('/'));
      for (const name of textsOf(foldersBeneath(named, path)).keys()) {
        if (!found.has(name)) found.set(name, { type: TYPES.null });
      }
    }
  }
  const allTexts = Array.from(untagged, (folder) => textsOf(folder.split('/')));
  return Array.from(found, ([name, { position, type }]) => {
    const declared = typeDeclaredFor(name, options);
    if (declared) return { name, position, textType: declared, declared: true, type: declared };
    const texts = [...new Set(allTexts.flatMap((texts) => texts.get(name) ?? []))];
    const textType = type.kind === 'string' ? type : inferredType(texts);
    const isUsed = texts.length > 0 || type.kind === 'null';
    return { name, position, textType, declared: false, type: isUsed ? eitherType(type, textType) : type };
  });
}

/** A file's value for each of `fields`. It is null where the file has no such folder above it. */
export function valuesOf(path: string, fields: readonly PartitionField[]): TypedValue[] {
  const tagged = partitionValuesOf(path);
  const texts = textsOf(foldersOf(path));
  return fields.map(({ name, textType: type, declared }) => {
    const own = declared ? undefined : tagged?.find((each) => each.name === name);
    if (own) return own;
    const text = texts.get(name) ?? null;
    const value = text === null ? null : parsed(text, type);
    if (value !== undefined) return { value, type };
    const message = `${path} is in a folder whose ${name} is '${text}', which is not of the type ${describeType(type)}. Declare '${name}' as a string.`;
    throw new MillraceError('BAD_VALUE', message, { file: path, column: name });
  });
}

/** `names` with the partition fields that they lack, each at its position. */
export function withPartitionFields(names: readonly string[], fields: readonly PartitionField[]): string[] {
  const all = [...names];
  const last = Number.MAX_SAFE_INTEGER;
  for (const { name, position = last } of fields.toSorted((a, b) => (a.position ?? last) - (b.position ?? last))) {
    if (!names.includes(name)) all.splice(position, 0, name);
  }
  return all;
}

/** A record with its file's values. A field that it has itself stays as it is. */
export function extended(record: unknown, fields: readonly PartitionField[], values: readonly TypedValue[]): unknown {
  if (!isPlainObject(record)) return record;
  const valueFor = (name: string) =>
    Object.hasOwn(record, name) ? record[name] : values[fields.findIndex((field) => field.name === name)].value;
  return Object.fromEntries(withPartitionFields(Object.keys(record), fields).map((name) => [name, valueFor(name)]));
}
