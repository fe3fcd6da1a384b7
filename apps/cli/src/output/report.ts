import { accessSync, constants, writeFileSync } from 'node:fs';
import { dirname } from 'node:path';
import type { Report } from '@millrace/engine';
import { UsageError } from '../failure.ts';

/** Refuses a bad `--report` before the job runs, rather than after its output is written. */
export function checkReportPath(path: string): void {
  if (!path.endsWith('.json')) throw new UsageError(`--report is '${path}', but its name must end in .json.`);
  try {
    accessSync(dirname(path), constants.W_OK);
  } catch {
    throw new UsageError(`--report is '${path}', but '${dirname(path)}' is not a folder that can be written to.`);
  }
}

export function saveReport(path: string, report: Report): void {
  writeFileSync(path, `${JSON.stringify(report, null, 2)}\n`);
}

/** What a user should hear of a job that succeeded. */
export function notesOf({ notes, skipped }: Report): string[] {
  const [first] = skipped.rows;
  if (first === undefined) return [...notes];
  const rows = skipped.count === 1 ? '1 bad row' : `${skipped.count} bad rows, the first`;
  return [...notes, `Skipped ${rows} at ${first.file}:${first.line}: ${first.reason}`];
}
