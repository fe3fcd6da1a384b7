import type { Report, RunOptions } from '@millrace/engine';
import { normalPath } from '@millrace/engine/internal';
import type { OutputFlags } from './flags.ts';
import { printNote } from './print.ts';
import { checkReportPath, notesOf, saveReport } from './report.ts';

export interface Watching {
  readonly flags: OutputFlags;
  /** Whether the result goes to standard output. */
  readonly printsResult: boolean;
  /** Puts the engine's words in the command's own terms. */
  readonly reword: (text: string) => string;
}

/** Runs an action with its progress display, and then writes its report, notes and closing line. */
export async function watch(
  { flags, printsResult, reword }: Watching,
  action: (listeners: Pick<RunOptions, 'onProgress' | 'onReport'>) => Promise<unknown>,
): Promise<Report | undefined> {
  const path = flags.report === undefined ? undefined : normalPath(flags.report);
  if (path !== undefined) checkReportPath(path);
  const terminal = process.stderr.isTTY && !flags.quiet ? await import('../progress/display.ts') : undefined;
  const display = terminal && new terminal.ProgressDisplay({ printsResult });
  let report: Report | undefined;
  const save = async () => report && path !== undefined && saveReport(path, report, reword);
  try {
    await action({
      onProgress: display && ((progress) => display.update(progress)),
      onReport(finished) {
        report = finished;
      },
    }).finally(() => display?.stop());
  } catch (error) {
    await save().catch((second: Error) => printNote(second.message));
    throw error;
  }
  await save();
  if (report === undefined || flags.quiet) return report;
  for (const note of notesOf(report)) printNote(reword(note));
  const closing = terminal?.closingLine(report);
  if (closing !== undefined) console.error(closing);
  return report;
}
