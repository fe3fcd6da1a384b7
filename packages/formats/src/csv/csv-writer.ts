import { type Arena, columnOf, nullColumn, recordsOf, type Scratch } from '@millrace/columns';
import {
  type Batch,
  type Block,
  type Column,
  type FormatWriter,
  fieldOf,
  isPlainObject,
  MISSING,
  MillraceError,
  unknownField,
} from '@millrace/core';
import type { DateOptions } from '../cells/dates.ts';
import { compressionOfPath } from '../compression.ts';
import { option } from '../messages.ts';
import {
  badOption,
  CHARACTER,
  type Checked,
  checkOptions,
  DECIMAL,
  FLAG,
  HEADER,
  NAMES,
  rule,
  wholeNumber,
} from '../options.ts';
import { blocksOfText, printBatches, refuseLoneSurrogates, WRITE_RULES } from '../writing/blocks.ts';
import { dateOptionsOf } from '../writing/date-printer.ts';
import { type CellStyle, csvCells, csvHeader, csvRows } from './csv-printer.ts';

const DIGITS = wholeNumber(0, 100);
const RULES = {
  delimiter: CHARACTER,
  header: HEADER,
  columns: NAMES,
  decimal: DECIMAL,
  decimals: rule<Record<string, number>>(
    `${DIGITS.expected} for some columns`,
    (value) => isPlainObject(value) && Object.values(value).every(DIGITS.accepts),
  ),
  bom: FLAG,
  escapeFormulas: FLAG,
  ...WRITE_RULES,
};

/** The column that records which are neither objects nor arrays go in. */
const VALUE_COLUMN = 'value';

interface Settings extends CellStyle, Pick<Checked<typeof RULES>, 'decimals'> {
  readonly path: string;
  readonly dates: DateOptions | undefined;
  /** Null until the plan or the first task with records has said. Arrays have no names. */
  readonly fields: readonly string[] | null;
  /** Set if the user chose the fields, so others are left out on purpose. */
  readonly chosen: boolean;
}

interface Receipt {
  /** The fields that it wrote, or null if it had no records. */
  readonly written: readonly string[] | null;
  /** Every field that it saw. If there are more than it wrote, its blocks are incomplete. */
  readonly met: readonly string[];
}

/** Rows that can be printed together: named columns, or those of arrays of one length. */
interface Table {
  readonly length: number;
  readonly named: ReadonlyMap<string, Column> | null;
  readonly columns: readonly Column[];
}

function tablesOf(scratch: Scratch, batch: Batch): Table[] {
  const { shape, columns, length } = batch;
  if (shape.kind === 'array') return [{ length, named: null, columns }];
  if (shape.kind === 'object' || columns[0].kind !== 'encoded') {
    const fields = shape.kind === 'object' ? shape.fields : [VALUE_COLUMN];
    const isAbsent = ({ nulls }: Column) =>
      shape.kind === 'object' && nulls?.subarray(0, length).every((state) => state === MISSING);
    const entries = fields.map((field, i) => [field, columns[i]] as const).filter(([, column]) => !isAbsent(column));
    return [{ length, named: new Map(entries), columns }];
  }
  const runs: unknown[][] = [];
  const widthOf = (record: unknown) => (Array.isArray(record) ? record.length : -1);
  for (const record of recordsOf(scratch.arena, batch)) {
    const row = Array.isArray(record) || isPlainObject(record) ? record : { [VALUE_COLUMN]: record };
    if (runs.length > 0 && widthOf(runs[runs.length - 1][0]) === widthOf(row)) runs[runs.length - 1].push(row);
    else runs.push([row]);
  }
  return runs.map((rows) => {
    const column = (member: string | number) =>
      columnOf(
        scratch,
        rows.map((row) => fieldOf(row, member)),
        'Writing CSV',
      );
    if (Array.isArray(rows[0]))
      return { length: rows.length, named: null, columns: Array.from(rows[0].keys(), column) };
    const fields = [...new Set(rows.flatMap((row) => Object.keys(row as object)))];
    return { length: rows.length, named: new Map(fields.map((field) => [field, column(field)])), columns: [] };
  });
}

function firstNotIn(among: readonly string[], names: readonly string[]): string | undefined {
  const known = new Set(among);
  return names.find((name) => !known.has(name));
}

function lateField(path: string, field: string, fields: readonly string[]): MillraceError {
  const message = `A record for ${path} has the field '${field}', which the first records lack, and the header is already written. Name all the columns with ${option('columns', [...fields, field])}, or write JSON Lines.`;
  return new MillraceError('BAD_VALUE', message, { file: path, column: field });
}

/**
 * If the plan does not know the fields, each task guesses them from its first batch. The first task with records fixes
 * them for the file, and a task that guessed otherwise runs again.
 */
export function csvWriter(name: string, usualDelimiter: string): FormatWriter<Settings, Receipt, Arena> {
  return {
    assemble(path, given, known) {
      const checked = checkOptions(given, RULES, `Writing ${name}`);
      const dates = dateOptionsOf(checked, known);
      const {
        delimiter = usualDelimiter,
        header = true,
        columns,
        bom,
        decimal,
        decimals,
        escapeFormulas = bom,
      } = checked;
      if (delimiter === '"') throw badOption('delimiter', delimiter, 'another character than the quote');
      const compression = compressionOfPath(path);
      const style = { delimiter, decimal, escapeFormulas };
      const check = (names: readonly string[], among: readonly string[], asker: string) => {
        const unknown = firstNotIn(among, names);
        if (unknown !== undefined) throw unknownField(unknown, among, option(asker));
      };
      if (known && columns) check(columns, known, 'columns');
      let fields = columns ?? known;
      let begun = false;
      let outgrown: Set<string> | undefined;
      const begin = () => {
        const names = typeof header === 'boolean' ? (header && fields) || [] : header;
        if (fields?.length && names.length > 0 && names.length !== fields.length)
          throw badOption('header', header, `${fields.length} names, one for each column`);
        if (fields?.length) check(Object.keys(decimals ?? {}), fields, 'decimals');
        begun = true;
        return blocksOfText((bom ? '\ufeff' : '') + (names.length > 0 ? csvHeader(names, style) : ''), compression);
      };
      return {
        settings: () => ({ decimals, dates, path, fields, chosen: columns !== undefined, ...style }),
        ...(known && { begin }),
        accept({ written, met }) {
          if (written === null) return [];
          const settled = fields ?? met;
          fields = settled;
          if (columns && !known && !begun && met.length > 0 && !columns.some((column) => met.includes(column)))
            check(columns, met, 'columns');
          const late = columns ? undefined : firstNotIn(settled, met);
          if (late !== undefined) {
            outgrown = new Set([...(outgrown ?? settled), ...met]);
            throw lateField(path, late, settled);
          }
          if (written.length !== settled.length || written.some((field, i) => field !== settled[i])) return 'redo';
          return begun ? [] : begin();
        },
        outgrownBy: () => outgrown && [...outgrown],
        finish: () => (begun ? [] : begin()),
      };
    },

    isFinal: ({ fields }) => fields !== null,

    async *encode(input, settings, workspace) {
      const { path, delimiter, chosen } = settings;
      const digits = new Map(Object.entries(settings.decimals ?? {}));
      const met = new Set<string>();
      let written: readonly string[] | null = null;
      let fieldSet = new Set<string>();
      let whole = true;

      function print(scratch: Scratch, { length, named, columns }: Table): Block[] {
        for (const field of named?.keys() ?? []) met.add(field);
        if (written === null) {
          written = settings.fields ?? [...met];
          fieldSet = new Set(written);
        }
        const late = chosen ? undefined : [...(named?.keys() ?? [])].find((field) => !fieldSet.has(field));
        whole &&= late === undefined;
        if (!whole) return [];
        const fields = written;
        const row = named ? fields.map((field) => named.get(field) ?? nullColumn(scratch, length)) : columns;
        // With the spread first, V8 would make a hidden class for each batch.
        const style = { alone: row.length === 1, ...settings };
        const cells = row.map((column, i) =>
          csvCells(scratch, column, length, style, digits.get(fields[i] ?? String(i))),
        );
        return [refuseLoneSurrogates(csvRows(scratch, cells, length, delimiter), path)];
      }

      yield* printBatches(
        input,
        workspace,
        { compression: compressionOfPath(path), dates: settings.dates },
        (scratch) => (batch) => tablesOf(scratch, batch).flatMap((table) => print(scratch, table)),
      );
      return { written, met: [...met] };
    },
  };
}
