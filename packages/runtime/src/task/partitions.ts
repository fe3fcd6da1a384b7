import { type Arena, BatchBuilder, columnsAt, columnValues, recordsOf, Scratch, sliceBatch } from '@millrace/columns';
import {
  type Batch,
  type Batches,
  type DataType,
  Decimal,
  describeType,
  isDate,
  isPlainObject,
  MillraceError,
  nanosOfDate,
  type Partitioning,
  TYPES,
} from '@millrace/core';
import {
  type PartTag,
  parseScalar,
  partitionFolder,
  type Scalar,
  scalarText,
  typeOfScalar,
  typeOfTag,
  typeTag,
} from '@millrace/files';

/** A partition field's value, as its folder and its tag spell it. */
interface Spelling {
  readonly text: string | null;
  readonly type: DataType;
}

/** Neighbouring rows of one partition. */
interface Run {
  readonly values: readonly Spelling[];
  readonly batch: Batch;
}

function badValue(field: string, what: string): MillraceError {
  return new MillraceError('BAD_VALUE', `\`partitionBy\` names '${field}', which holds ${what}.`, { column: field });
}

function spell(field: string, value: unknown, ofColumn: DataType, declared: DataType | undefined): Spelling {
  if (value === null || value === undefined) return { text: null, type: declared ?? ofColumn };
  if (typeof value === 'object' && !(isDate(value) || value instanceof Decimal)) {
    throw badValue(field, 'a nested value. Derive a text, number or date from it');
  }
  const text = scalarText(value as Scalar);
  if (text !== null && /\p{Surrogate}/u.test(text)) {
    throw badValue(field, 'a lone surrogate, which no folder can be named for. Mend it with toWellFormed()');
  }
  const type = declared ?? (ofColumn.kind === 'null' ? typeOfScalar(value as Scalar) : ofColumn);
  if (text === null || !declared) return { text, type };
  const converted = parseScalar(text, type);
  if (converted === undefined)
    throw badValue(field, `'${text}'. That is no ${describeType(type)}, so change \`types\``);
  return { text: scalarText(converted), type };
}

const sameValues = (a: readonly Spelling[], b: readonly Spelling[]) =>
  a.every(({ text, type }, i) => text === b[i].text && (text === null || typeTag(type) === typeTag(b[i].type)));

const isRepeat = (a: unknown, b: unknown) =>
  a === b || (isDate(a) && isDate(b) && a.getTime() === b.getTime() && nanosOfDate(a) === nanosOfDate(b));

/** Cuts batches wherever the value of one of the fields changes. */
async function* runsOf(input: Batches, { fields, declared }: Partitioning, arena: Arena): AsyncGenerator<Run, void> {
  const scratch = new Scratch(arena);
  const refs = fields.map((name) => ({ kind: 'field', name }) as const);
  for await (const batch of input) {
    scratch.reset();
    const columns = columnsAt(scratch, batch, refs);
    // In a column of any other type, each value has to say what it is.
    const types = columns.map(({ type }) => typeOfTag(typeTag(type)) ?? TYPES.null);
    const cells = columns.map((column) => columnValues(arena, column, batch.length, 'exact'));
    const valuesAt = (row: number) => fields.map((field, i) => spell(field, cells[i][row], types[i], declared[i]));
    const repeats = (row: number) => cells.every((column) => isRepeat(column[row], column[row - 1]));
    for (let from = 0, to = 1; from < batch.length; from = to++) {
      const values = valuesAt(from);
      while (to < batch.length && (repeats(to) || sameValues(values, valuesAt(to)))) to++;
      yield { values, batch: sliceBatch(batch, from, to) };
    }
  }
}

/** The fields of a batch's first record. */
function firstFields(arena: Arena, batch: Batch): readonly string[] {
  if (batch.shape.kind === 'object') return batch.shape.fields;
  const [record] = recordsOf(arena, sliceBatch(batch, 0, 1));
  return isPlainObject(record) ? Object.keys(record) : [];
}

function without(fields: readonly string[], batch: Batch, arena: Arena, builder: BatchBuilder): Iterable<Batch> {
  const { shape, columns } = batch;
  const stays = (name: string) => !fields.includes(name);
  if (shape.kind === 'object') {
    const rest = columns.filter((_, i) => stays(shape.fields[i]));
    return [{ ...batch, shape: { kind: 'object', fields: shape.fields.filter(stays) }, columns: rest }];
  }
  const reduce = (record: unknown) =>
    isPlainObject(record) ? Object.fromEntries(Object.entries(record).filter(([name]) => stays(name))) : record;
  return builder.batches(recordsOf(arena, batch, 'exact').map(reduce));
}

/** Splits rows that are sorted by the partition fields into partitions. The rows of each are lent until the next is asked for. */
export async function* partitionsOf(
  input: Batches,
  partitioning: Partitioning,
  arena: Arena,
): AsyncGenerator<{ folder: string; tags: PartTag[]; rows: Batches }> {
  const { fields, keepsFields, order } = partitioning;
  const runs = runsOf(input, partitioning, arena);
  const builder = new BatchBuilder(arena, 'partitionBy');
  let run = await runs.next();
  while (!run.done) {
    const { values } = run.value;
    const whole = [...new Set([...(order ?? firstFields(arena, run.value.batch)), ...fields])];
    // A file with no columns could not say how many rows it has.
    const keeps = keepsFields || whole.length === fields.length;
    const rows = async function* (): AsyncGenerator<Batch> {
      for (; !run.done && sameValues(run.value.values, values); run = await runs.next()) {
        yield* keeps ? [run.value.batch] : without(fields, run.value.batch, arena, builder);
      }
    };
    yield {
      folder: fields.map((field, i) => partitionFolder(field, values[i].text)).join('/'),
      tags: fields.map((field, i) => ({ position: whole.indexOf(field), type: values[i].type })),
      rows: rows(),
    };
    // A writer that knows its file has to be made again may stop early.
    for await (const _batch of rows());
  }
}
