import type { BindContext, OutputFile, SkippedRow } from '@millrace/core';
import { gzipMember, isGzipPath } from '../gzip.ts';
import { excerpt } from '../messages.ts';
import type { ReadOptions } from './read-options.ts';
import type { PartReceipt } from './split.ts';

/** Enough to show what is odd about a folder of files, without a line for each. */
const MOST_NOTES = 20;

function csvLine(cells: readonly unknown[], delimiter: string): string {
  return `${cells.map((cell) => (typeof cell === 'string' ? `"${cell.replaceAll('"', '""')}"` : cell)).join(delimiter)}\n`;
}

/** What a source tells the user: its notes and skipped rows, each once however often it is read. */
export class BadRowLog {
  readonly #context: BindContext;
  readonly #path: string | undefined;
  readonly #notes = new Set<string>();
  /** For each file, a bit for each line that has been counted. */
  readonly #counted = new Map<string, Uint8Array>();
  #output: Promise<OutputFile> | undefined;

  constructor(context: BindContext, { onBadRow }: ReadOptions) {
    this.#context = context;
    this.#path = typeof onBadRow === 'object' ? onBadRow.writeTo : undefined;
  }

  note(text: string): void {
    if (this.#notes.has(text) || this.#notes.size >= MOST_NOTES) return;
    this.#notes.add(text);
    this.#context.note(text);
  }

  async add(file: string, linesAbove: number, { skippedLines, skipped }: PartReceipt): Promise<void> {
    if (skippedLines.length === 0) return;
    let bits = this.#counted.get(file) ?? new Uint8Array(0);
    const needed = (linesAbove + skippedLines[skippedLines.length - 1]) / 8 + 1;
    if (needed > bits.length) bits = Buffer.concat([bits], Math.ceil(needed * 2));
    this.#counted.set(file, bits);
    const isNew = (line: number) => (bits[Math.floor(line / 8)] & (1 << (line % 8))) === 0;
    const lines = skippedLines.map((line) => linesAbove + line).filter(isNew);
    const rows = skipped
      .map(({ line, column, reason, text }) => ({
        file,
        line: linesAbove + line,
        reason: column === undefined ? reason : `Column '${column}': ${reason}`,
        text,
      }))
      .filter(({ line }) => isNew(line));
    for (const line of lines) bits[Math.floor(line / 8)] |= 1 << (line % 8);
    if (lines.length === 0) return;
    this.#context.skipped(
      lines.length,
      rows.slice(0, 100).map((row) => ({ ...row, text: excerpt(row.text) })),
    );
    if (this.#path !== undefined) await (await this.#open(this.#path)).append(await this.#encode(this.#path, rows));
  }

  /** A job that succeeds leaves the file even if it is empty, so that no earlier run's rows are taken for this one's. */
  async close(succeeded: boolean): Promise<void> {
    if (this.#path === undefined) return;
    if (succeeded) await (await this.#open(this.#path)).commit();
    else await (await this.#output?.catch(() => undefined))?.abort();
  }

  #open(path: string): Promise<OutputFile> {
    this.#output ??= (async () => {
      const output = await this.#context.files.create(path);
      await output.append(await this.#encode(path, [], true));
      return output;
    })();
    return this.#output;
  }

  async #encode(path: string, rows: readonly SkippedRow[], header = false): Promise<Uint8Array> {
    const delimiter = /\.csv(\.gz)?$/i.test(path) ? ',' : /\.tsv(\.gz)?$/i.test(path) ? '\t' : undefined;
    const lines = rows.map((row) => (delimiter ? csvLine(Object.values(row), delimiter) : `${JSON.stringify(row)}\n`));
    if (header && delimiter) lines.unshift(csvLine(['file', 'line', 'reason', 'text'], delimiter));
    const bytes = Buffer.from(lines.join(''));
    return isGzipPath(path) ? gzipMember([bytes]) : bytes;
  }
}
