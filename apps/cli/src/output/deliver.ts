import { type DataSet, type Report, type Row, type RunOptions, writeAll } from '@millrace/engine';
import { type EngineFlags, runOptions } from '../engine-flags.ts';
import { UsageError } from '../failure.ts';
import { type OutputFlags, writeOptions } from './flags.ts';
import { printNote } from './print.ts';
import { checkReportPath, notesOf, saveReport } from './report.ts';

export const STANDARD_OUTPUT = '-';
const TABLE_ROWS = 100;

/** Runs a job, and sends each of its results to its path. `reword` puts a note in the command's own terms. */
export async function deliver(
  outputs: ReadonlyMap<string, DataSet<Row>>,
  flags: OutputFlags & EngineFlags,
  reword = (note: string) => note,
): Promise<void> {
  if (flags.report !== undefined) checkReportPath(flags.report);
  let report: Report | undefined;
  const run: RunOptions = {
    ...runOptions(flags),
    onReport: (finished) => {
      report = finished;
    },
  };

  const printed = outputs.get(STANDARD_OUTPUT);
  if (printed === undefined) await writeAll(Object.fromEntries(outputs), { ...writeOptions(flags), ...run });
  else if (outputs.size > 1) throw new UsageError('Only a job with one result can write it to standard output.');
  else if (flags.partitionBy !== undefined) throw new UsageError('--partition-by needs a folder, as in -o out/.');
  else if (showsTable(flags)) await printed.show({ rows: TABLE_ROWS, ...run });
  else await printed.write(STANDARD_OUTPUT, { ...writeOptions(flags), format: flags.to ?? 'jsonl', ...run });

  if (report === undefined) return;
  if (flags.report !== undefined) saveReport(flags.report, report);
  if (!flags.quiet) for (const note of notesOf(report)) printNote(reword(note));
}

export function showsTable(flags: OutputFlags): boolean {
  return process.stdout.isTTY && flags.to === undefined && flags.output === undefined;
}
