import {
  type BindContext,
  commonType,
  type DataType,
  declaredType,
  describeType,
  type FileInfo,
  MillraceError,
  type ScanRequest,
  type SourceFacts,
  suggestNames,
  TYPES,
} from '@millrace/core';
import { heldType } from './held-type.ts';
import { RangeReader, type TableFile, tableFileOf } from './table-file.ts';
import { unreadable } from './unreadable.ts';

/** What a file's own description says of it. */
export interface TableMetadata {
  readonly file: TableFile;
  readonly columns: ReadonlyMap<string, DataType>;
  readonly rows: number;
  /** The size of its values when they are decoded, about. */
  readonly bytes: number;
  /** For each leaf of a column's type, depth first: whether the file is known to have only nulls there. */
  emptyLeaves(column: string): readonly boolean[];
}

export interface TableFacts extends SourceFacts {
  readonly fields: readonly string[];
  /** The types that columns are cast to: those in the options, and those that overrule a file which has only nulls. */
  readonly declared: ReadonlyMap<string, DataType>;
  /**
   * The fields that a scan has to give, in the source's order. It throws if the files do not agree on one of them. With
   * `unionByName` a file may lack some, which are then null.
   */
  wanted(request: ScanRequest): string[];
}

/** Enough to hide a store's latency, and few enough for a low limit on open files. */
const FILES_AT_ONCE = 16;

/** Runs `outline` on each file, several at a time. If some fail, the error is that of the first in order. */
export async function readMetadata<Metadata>(
  files: readonly FileInfo[],
  format: string,
  context: BindContext,
  outline: (reader: RangeReader, file: TableFile) => Promise<Metadata>,
): Promise<Metadata[]> {
  async function readOne(info: FileInfo): Promise<Metadata> {
    context.signal.throwIfAborted();
    const file = await tableFileOf(info, context);
    const reader = await RangeReader.open(context.files, file);
    try {
      return await outline(reader, file);
    } catch (error) {
      throw unreadable(file.name, format, error);
    } finally {
      await reader.close();
    }
  }
  const readings: Promise<Metadata>[] = [];
  async function work(): Promise<void> {
    for (let going = true; going && readings.length < files.length; ) {
      const reading = readOne(files[readings.length]);
      readings.push(reading);
      going = await reading.then(Boolean, () => false);
    }
  }
  await Promise.all(Array.from({ length: FILES_AT_ONCE }, work));
  return Promise.all(readings);
}

/** A typed file has no bad rows and no text to keep, so the last two are harmless. */
const TABLE_OPTIONS = ['columns', 'types', 'unionByName', 'onBadRow', 'keepText'];

type TypeNames = Readonly<Record<string, string>>;

interface TableOptions {
  readonly columns?: readonly string[] | TypeNames;
  readonly types?: TypeNames | 'string';
  readonly unionByName?: boolean;
}

function lacks({ file }: TableMetadata, column: string, cure: string): MillraceError {
  return new MillraceError('UNKNOWN_FIELD', `${file.name} has no column '${column}'. ${cure}`, {
    file: file.name,
    column,
  });
}

/** Whether values of some part of a type have nothing in common. */
function isMixed(type: DataType): boolean {
  if (type.kind === 'list') return isMixed(type.item);
  if (type.kind === 'map') return isMixed(type.key) || isMixed(type.value);
  return type.kind === 'struct' ? type.fields.some((field) => isMixed(field.type)) : type.kind === 'any';
}

const storedType = ({ columns }: TableMetadata, column: string): DataType => columns.get(column) ?? TYPES.null;

const typeOfValues = (outline: TableMetadata, column: string): DataType =>
  heldType(storedType(outline, column), outline.emptyLeaves(column));

/** The type that holds a column's values from all the files, and the error for the first file that there is none for. */
function unite(
  outlines: readonly TableMetadata[],
  column: string,
  typeIn = storedType,
): { type: DataType; clash?: MillraceError } {
  let type: DataType = TYPES.null;
  for (const outline of outlines) {
    const { file } = outline;
    const own = typeIn(outline, column);
    const common = commonType(type, own);
    if (common !== type && isMixed(common) && !isMixed(own)) {
      const problem = `The column '${column}' is ${describeType(own)} in ${file.name}, but ${describeType(type)} in the files before it.`;
      const cure = `Give it one type, as in types: { ${JSON.stringify(column)}: 'string' }.`;
      return {
        type: TYPES.any,
        clash: new MillraceError('TYPE_MISMATCH', `${problem} ${cure}`, { file: file.name, column }),
      };
    }
    type = common;
  }
  return { type };
}

/** The columns of a source, which are matched by name: those in `options.columns`, or all that any file has. */
export function tableFacts(outlines: readonly TableMetadata[], options: object): TableFacts {
  const foreign = Object.keys(options).find((name) => !TABLE_OPTIONS.includes(name));
  if (foreign !== undefined) {
    const message = `\`${foreign}\` does not apply to ${outlines[0]?.file.name}, whose columns have their own names and types.`;
    throw new MillraceError('BAD_OPTION', message);
  }
  const { columns, types = {}, unionByName = false } = options as TableOptions;
  const chosen = Array.isArray(columns) ? (columns as string[]) : columns && Object.keys(columns);
  const all = new Set(outlines.flatMap((outline) => [...outline.columns.keys()]));
  const fields = [...new Set(chosen ?? all)];
  const typeNames = [
    ...(columns && !Array.isArray(columns) ? Object.entries(columns) : []),
    ...(typeof types === 'string' ? fields.map((field) => [field, types]) : Object.entries(types)),
  ];
  const declared = new Map(typeNames.map(([field, name]) => [field, declaredType(name.replace(/\?$/, ''), field)]));
  const unknown = [...fields, ...declared.keys()].find((name) => !all.has(name));
  if (unknown !== undefined && outlines.length > 0)
    throw lacks(outlines[0], unknown, suggestNames(unknown, [...all], 'columns'));
  const united = fields.map((field) => {
    if (declared.has(field)) return { type: declared.get(field) as DataType };
    const stored = unite(outlines, field);
    if (!stored.clash) return stored;
    const held = unite(outlines, field, typeOfValues);
    if (!held.clash) declared.set(field, held.type);
    return held;
  });

  function wanted({ members }: ScanRequest): string[] {
    const asked = members && new Set(members.map(String));
    return fields.filter((field, i) => {
      if (asked && !asked.has(field)) return false;
      const lacking = unionByName ? undefined : outlines.find((outline) => !outline.columns.has(field));
      if (lacking) throw lacks(lacking, field, 'Other files have it. Set unionByName to read it as null there.');
      if (united[i].clash) throw united[i].clash;
      return true;
    });
  }
  const more = outlines.length > 1 ? ` and ${outlines.length - 1} more` : '';
  const rows = outlines.reduce((sum, outline) => sum + outline.rows, 0);
  return {
    fields,
    declared,
    wanted,
    description: `${outlines[0]?.file.name ?? 'no files'}${more}`,
    schema: { shape: { kind: 'object', fields }, types: united.map(({ type }) => type) },
    bytes: outlines.reduce((sum, outline) => sum + outline.bytes, 0),
    rows,
    sample: () => [],
    sampleIsAll: rows === 0,
    seekable: true,
    once: false,
  };
}
