import { accessSync, constants, writeFileSync } from 'node:fs';
import { basename, dirname } from 'node:path';
import { MillraceError, type Report } from '@millrace/engine';
import { UsageError } from '../failure.ts';

/** Refuses a bad `--report` before the job runs, rather than after its output is written. */
export function checkReportPath(path: string): void {
  if (!/\.(html|json)$/.test(path))
    throw new UsageError(`--report is '${path}', but its name must end in .html or .json.`);
  try {
    accessSync(dirname(path), constants.W_OK);
  } catch {
    throw new UsageError(`--report is '${path}', but '${dirname(path)}' is not a folder that can be written to.`);
  }
}

/** The fields of a report that hold the engine's words, and not the user's data. */
const WORDED = new Set(['name', 'operator', 'pinned', 'message', 'reason']);

export async function saveReport(path: string, report: Report, reword: (text: string) => string): Promise<void> {
  const replace = (key: string, value: unknown) =>
    typeof value === 'string' && WORDED.has(key) ? reword(value) : value;
  const json = JSON.stringify({ ...report, notes: report.notes.map((note) => reword(note)) }, replace, 2);
  // A page gets passed around, so its title stops short of the job's arguments.
  const words = process.argv.slice(2, 4).filter((word) => !word.startsWith('-'));
  const title = ['millrace', ...words.map((word) => basename(word))].join(' ');
  const text = path.endsWith('.json')
    ? `${json}\n`
    : (await import('../report/page.ts')).reportPage(JSON.parse(json), title);
  try {
    writeFileSync(path, text);
  } catch (cause) {
    const message = `The report could not be written to ${path}: ${(cause as Error).message}`;
    throw new MillraceError('IO_FAILED', message, { cause });
  }
}

/** The notes to print after a job that succeeded. */
export function notesOf({ notes, skipped }: Report): string[] {
  const [first] = skipped.rows;
  if (first === undefined) return [...notes];
  const rows = skipped.count === 1 ? '1 bad row' : `${skipped.count} bad rows, the first`;
  return [...notes, `Skipped ${rows} at ${first.file}:${first.line}: ${first.reason}`];
}
