import type { Row } from '@millrace/engine';
import { isMillraceError, startWorkers } from '@millrace/engine/internal';
import { Argument, type Command } from 'commander';
import { given, runOptions } from '../engine-flags.ts';
import { UsageError } from '../failure.ts';
import { deliver, STANDARD_OUTPUT, showsTable } from '../output/deliver.ts';
import { print } from '../output/print.ts';
import { areSmallFiles } from '../small-files.ts';
import { inFlagTerms, withoutCallSites } from './flag-names.ts';
import { addFileFlags, type FileFlags } from './flags.ts';
import { type Input, isDelimited, openInput } from './input.ts';
import { csvLike, extensionOf, outputFormat } from './output-form.ts';
import { type Result, withNamed } from './table.ts';

export const FILES = new Argument('[files...]', 'files, folders or quoted globs; with none, or -, standard input');

interface OpenOptions {
  /** Set if the command itself names no column, so lines of text can stay the strings that they are. */
  readonly wholeLines?: boolean;
  /** The CSV reader's option of that name. */
  readonly strict?: boolean;
}

export type Open = (paths: readonly string[], options?: OpenOptions) => Promise<Input>;

/** Gives `command` all that the file commands share: `build` only has to turn its inputs into a result. */
export function fileCommand<Flags extends FileFlags>(
  command: Command,
  build: (open: Open, flags: Flags) => Promise<Result>,
): Command {
  return addFileFlags(command).action(async () => {
    const flags = command.opts<Flags>();
    const isPiped = command.args.length === 0 || command.args.includes('-');
    if (!isPiped && !areSmallFiles(command.args) && !flags.explain && (flags.executor ?? 'threads') === 'threads')
      startWorkers(flags);
    try {
      await carryOut(build, flags);
    } catch (error) {
      if (!isMillraceError(error)) throw error;
      const file = error.place.file ?? '';
      const isOutput = flags.output?.includes(file) && !command.args.includes(file);
      error.message = inFlagTerms(error.message, isOutput ? 'output' : 'input');
      throw error;
    }
  });
}

async function carryOut<Flags extends FileFlags>(build: (open: Open, flags: Flags) => Promise<Result>, flags: Flags) {
  const [path = STANDARD_OUTPUT, another] = flags.output ?? [];
  if (another !== undefined) throw new UsageError('-o is given twice, but there is only one result.');

  const inputs: Input[] = [];
  let areStrings = false;
  const result = await build(async (paths, { wholeLines = false, strict } = {}) => {
    const input = await openInput(paths.length === 0 ? ['-'] : paths, flags, strict);
    inputs.push(input);
    const namesColumns =
      flags.where ??
      flags.derive ??
      flags.select ??
      flags.partitionBy ??
      flags.fileColumn ??
      flags.explode ??
      flags.flatten;
    areStrings = wholeLines && !namesColumns && input.source.format === 'text' && outputFormat(input, flags) === 'text';
    return areStrings ? { ...input, rows: input.records } : input;
  }, flags);

  const partitioned = withNamed(result, flags.partitionBy ?? [], '--partition-by');
  const selected = withNamed(partitioned, flags.select ?? [], '--select');
  const columns = flags.select ? selected.names : selected.columns.names;
  let format = outputFormat(inputs[0], flags);
  // A header must name every field, and JSON's are known ahead only if the sample was all of it.
  const isRagged = inputs.some(({ source }) => source.schema === null);
  const settlesHeader =
    isDelimited(format) && isRagged && !flags.flatten && !result.columns.onUnseen && columns.length > 0;
  let rows = flags.select || settlesHeader ? selected.rows.select(...columns) : selected.rows;
  if (flags.limit !== undefined) rows = rows.limit(flags.limit);

  // Lines of text come out as lines while they are the only column, and as TSV once there are more.
  if (format === 'text' && !areStrings) {
    if (columns.length === 1 && !showsTable(flags)) rows = rows.map(cellAsLine(columns[0]));
    else if (flags.to === undefined && flags.output === undefined) format = 'tsv';
  }

  if (flags.explain) return print(withoutCallSites(await rows.explain(runOptions(flags))));
  const written: FileFlags = {
    ...(isDelimited(format) && csvLike(inputs[0], result, flags)),
    ...(['parquet', 'arrow'].includes(format) && {
      outTypes: result.mixed?.filter((name) => columns.includes(name)).map((name) => `${name}=string`),
    }),
    ...flags,
    // The engine goes by the extension, where there is one.
    to: flags.to ?? (showsTable(flags) || extensionOf(path) !== '' ? undefined : format),
    ...given({ decimals: ofColumns(flags.decimals, result), outTypes: ofColumns(flags.outTypes, result) }),
    partitionBy: flags.partitionBy && partitioned.names,
  };
  await deliver(new Map([[path, rows]]), written, inFlagTerms);
}

/** `NAME=VALUE` settings, with each name as the result spells it. The writer refuses one that it lacks. */
function ofColumns(settings: readonly string[] | undefined, { columns }: Result): string[] | undefined {
  return settings?.map((text) => text.replace(/^[^=]+/, (name) => columns.find(name) ?? name));
}

function cellAsLine(column: string): (row: Row) => Row {
  return (row) => row[column] ?? '';
}
