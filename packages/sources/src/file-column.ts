// The option `fileColumn`, for any format that says which file it is reading. Objects get one more field and arrays one
// more item. Any other record becomes an object: `{ line, file }` for text, and otherwise `{ value, file }`.
import { type Arena, columnOf, constantColumn, recordsOf, Scratch } from '@millrace/columns';
import type { JobSource } from '@millrace/core';
import {
  type Batch,
  type BoundSource,
  type FileInfo,
  type Format,
  isPlainObject,
  MISSING,
  MillraceError,
  membersOf,
  type ReadContext,
  type ScanRequest,
  type Schema,
  type Shape,
  type SourceFacts,
  TYPES,
} from '@millrace/core';

/** A prefix for a reader's name, which selects the variant that adds the file's name to each record. */
export const WITH_FILE = '(with file) ';

interface Names {
  readonly name: string;
  /** The field for a record that is neither an object nor an array. */
  readonly bare: string;
}

interface FileSplit extends Names {
  readonly split: unknown;
  /** What the reader is asked for. */
  readonly request: ScanRequest;
}

function clash(file: string, name: string): MillraceError {
  const message = `${file} has a column '${name}' already. Give \`fileColumn\` another name.`;
  return new MillraceError('FIELD_CLASH', message, { file, column: name });
}

function shapeWith(shape: Shape, { name, bare }: Names): Shape {
  if (shape.kind === 'array') return { kind: 'array', length: shape.length + 1 };
  return { kind: 'object', fields: [...(shape.kind === 'object' ? shape.fields : [bare]), name] };
}

function recordWith(record: unknown, path: string, { name, bare }: Names): unknown {
  if (Array.isArray(record)) return [...record, path];
  if (!isPlainObject(record)) return { [bare]: record, [name]: path };
  if (Object.hasOwn(record, name)) throw clash(path, name);
  return { ...record, [name]: path };
}

function factsWith(facts: SourceFacts, path: string, names: Names): SourceFacts {
  const { schema } = facts;
  if (schema && [...membersOf(schema.shape), schema.shape.kind === 'value' && names.bare].includes(names.name))
    throw clash(path, names.name);
  const extended: Schema | null = schema && {
    shape: shapeWith(schema.shape, names),
    types: [...schema.types, TYPES.string],
  };
  let sample: unknown[] | undefined;
  return {
    ...facts,
    schema: extended,
    sample() {
      sample ??= facts.sample().map((record) => recordWith(record, path, names));
      return sample;
    },
  };
}

/** The same source, whose records have the name of their file in `name`. `first` is its first file. */
export function withFileColumn(source: JobSource, name: string, first: string): JobSource {
  const { bound, format, reader = format } = source;
  const names = { name, bare: format === 'text' ? 'line' : 'value' };
  const shape = bound.facts.schema?.shape;

  function requestFor<Request extends ScanRequest>(given: Request): Request {
    // With no schema, the reader is asked for the field too, to see that no record has it.
    const own = shape?.kind === 'array' ? shape.length : shape ? name : undefined;
    const isBare = shape?.kind === 'value' || (!shape && given.members?.includes(names.bare));
    const members = isBare ? null : (given.members?.filter((member) => String(member) !== String(own)) ?? null);
    return { ...given, members, conditions: given.conditions.filter(({ field }) => field !== name) };
  }
  const wrapper =
    ({ members, paths, conditions }: ScanRequest) =>
    (split: unknown): FileSplit => ({ ...names, split, request: { members, paths, conditions } });

  const extended: BoundSource<FileSplit> = {
    facts: factsWith(bound.facts, first, names),
    scan(given) {
      const request = requestFor(given);
      const [scan, wrap] = [bound.scan(request), wrapper(request)];
      async function* splits() {
        for await (const split of scan.splits) yield wrap(split);
      }
      return {
        splits: splits(),
        identify({ split, ...rest }) {
          const own = scan.identify?.(split);
          return own === undefined ? undefined : [own, rest];
        },
        async settle({ split }, receipt) {
          const verdict = await scan.settle?.(split, receipt);
          return verdict && 'redo' in verdict ? { redo: wrap(verdict.redo) } : verdict;
        },
      };
    },
    pieces:
      bound.pieces &&
      (async (given, count, bytes) => {
        const request = requestFor(given);
        return ((await bound.pieces?.(request, count, bytes)) ?? []).map(wrapper(request));
      }),
    close: (succeeded) => bound.close?.(succeeded),
  };
  return { ...source, reader: WITH_FILE + reader, bound: extended };
}

/** Adds the file's name to a batch. It returns plain records instead if the batch's records may be of any kind. */
function batchWith(scratch: Scratch, batch: Batch, path: string, names: Names): Batch | unknown[] {
  const { length } = batch;
  let { shape, columns } = batch;
  if (shape.kind === 'value' && ['any', 'struct', 'list'].includes(columns[0].type.kind))
    return recordsOf(scratch.arena, batch, 'exact').map((record) => recordWith(record, path, names));
  const own = shape.kind === 'object' ? shape.fields.indexOf(names.name) : -1;
  if (shape.kind === 'object' && own >= 0) {
    if (!columns[own].nulls?.subarray(0, length).every((state) => state === MISSING)) throw clash(path, names.name);
    [shape, columns] = [{ kind: 'object', fields: shape.fields.toSpliced(own, 1) }, columns.toSpliced(own, 1)];
  }
  const file = constantColumn(scratch, columnOf(scratch, [path], 'fileColumn'), length);
  return { ...batch, shape: shapeWith(shape, names), columns: [...columns, file] };
}

type Reader = Pick<Format<unknown, unknown, Arena>, 'read'>;

export function fileColumnReader(reader: Reader): Reader {
  async function* read(split: FileSplit, _request: ScanRequest, context: ReadContext<unknown, Arena>) {
    const scratch = new Scratch(context.arena.child());
    let path = '';
    const extend = (record: unknown) => recordWith(record, path, split);
    const { check } = context;
    const inner = {
      ...context,
      check: check && ((record: unknown) => check(extend(record))),
      beginFile(file: FileInfo) {
        path = file.path;
      },
    };
    try {
      for await (const piece of reader.read(split.split, split.request, inner)) {
        scratch.reset();
        if (check) yield piece;
        else yield 'columns' in piece ? batchWith(scratch, piece, path, split) : piece.map(extend);
      }
    } finally {
      scratch.arena.close();
    }
  }
  return { read };
}
