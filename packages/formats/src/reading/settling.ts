import { MillraceError } from '@millrace/core';
import { fileName, option } from '../messages.ts';
import type { BadRowLog } from './bad-row-log.ts';
import { fileSource } from './byte-source.ts';
import { walkRecords } from './cutting.ts';
import type { Source } from './source.ts';
import { badRowError, endsFile, type PartReceipt, type Range, type Receipt, type Split } from './split.ts';
import { Window } from './window.ts';

/** How far into a file the checked tasks have come. `position` is always the start of a record. */
interface Progress {
  readonly position: number;
  readonly lines: number;
  readonly emptyRows: number;
}

const START: Progress = { position: 0, lines: 0, emptyRows: 0 };

/**
 * Checks one scan's tasks, in order. A task that guessed where its first record starts was right only if the previous
 * task ended there. Adding up their lines on the way gives each bad row its true number.
 */
export class Settler<Settings, FileSettings> {
  readonly #source: Source<Settings, FileSettings>;
  readonly #log: BadRowLog;
  /**
   * A split is checked again when its task is redone or retried, so the state before it is kept until the next split
   * comes.
   */
  #index = -1;
  #before = START;
  #after = START;
  /** By decimal column, the first currency that it has had. */
  readonly #currencies = new Map<string, { readonly sign: string; readonly where: string }>();

  constructor(source: Source<Settings, FileSettings>, log: BadRowLog) {
    this.#source = source;
    this.#log = log;
  }

  async settle(
    split: Split<Settings, FileSettings>,
    receipts: Receipt | undefined,
  ): Promise<{ redo: Split<Settings, FileSettings> } | { fail: MillraceError } | undefined> {
    if (split.sample) return undefined;
    if (split.index !== this.#index) [this.#index, this.#before] = [split.index, this.#after];
    for (const [i, part] of split.parts.entries()) {
      const receipt = receipts?.[i];
      const { path } = part.file;
      if (part.kind === 'file') this.#before = START;
      else if (part.kind === 'bytes') this.#before = { ...this.#before, lines: part.linesAbove };
      else if (part.linesAbove !== undefined) this.#before = { ...START, position: part.from, lines: part.linesAbove };
      else if (this.#before.position < part.from) this.#before = await this.#catchUp(part);
      const before = this.#before;
      this.#after = before;
      if (!receipt) break;
      if (
        part.kind === 'range' &&
        Math.min(receipt.start ?? before.position, part.to) !== Math.min(before.position, part.to)
      ) {
        return { redo: { ...split, parts: [{ ...part, from: before.position, guess: false }] } };
      }
      if (receipt.failure) return { fail: badRowError(path, before.lines + receipt.failure.line, receipt.failure) };
      const fail = this.#secondCurrency(path, before.lines, receipt);
      if (fail) return { fail };
      await this.#log.add(part.file, before.lines, receipt);
      for (const note of receipt.notes) this.#log.note(note);
      if (receipt.end === undefined) break;
      const emptyRows = before.emptyRows + receipt.emptyRows;
      const position = part.kind === 'range' && before.position >= part.to ? before.position : receipt.end;
      this.#after = endsFile(part) ? START : { position, lines: before.lines + receipt.lines, emptyRows };
      if (emptyRows > 0 && endsFile(part)) {
        const rows = emptyRows === 1 ? '1 row' : `${emptyRows} rows`;
        this.#log.note(
          `${path}: left out ${rows} with only empty cells. To keep such rows, set ${option('keepEmptyRows', true)}.`,
        );
      }
    }
    return undefined;
  }

  /** A decimal keeps no currency, so amounts in two would add up. No one row is to blame, and none is skipped for it. */
  #secondCurrency(file: string, linesAbove: number, { currencies = [] }: PartReceipt): MillraceError | undefined {
    for (const { column, sign, line: within } of currencies) {
      const line = linesAbove + within;
      const where = `${fileName(file)}, line ${line}`;
      const first = this.#currencies.get(column) ?? { sign, where };
      this.#currencies.set(column, first);
      if (first.sign === sign) continue;
      const cure = `Set ${option('types', { [column]: 'string' })}, and derive the currency and the amount from the text.`;
      const message = `${where}, column '${column}': The amount is in ${sign}, but that of ${first.where} is in ${first.sign}, and a decimal keeps no currency. ${cure}`;
      return new MillraceError('AMBIGUOUS_INPUT', message, { file, line, column });
    }
    return undefined;
  }

  /** Finds where the previous task's records end, if it stopped early, as under a `limit`. */
  async #catchUp({ file, fileSettings, from }: Range<FileSettings>): Promise<Progress> {
    const { syntax, options, context } = this.#source;
    let { position, lines, emptyRows } = this.#before;
    const input = await context.files.open(file);
    const arena = this.#source.arena.child();
    try {
      const window = new Window(arena, syntax, options.maxRecordSize);
      window.open(fileSource(input, file.size, position), position);
      await walkRecords(syntax, fileSettings, window, from, (start, end) => {
        lines += window.countLines(start, end);
      });
      return { position: window.position, lines, emptyRows };
    } finally {
      arena.close();
      await input.close();
    }
  }
}
