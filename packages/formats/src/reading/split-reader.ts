import { isUtf8 } from 'node:buffer';
import { type Arena, recordsOf } from '@millrace/columns';
import { type Batch, KiB, type ReadContext, type Reservation, type ScanRequest } from '@millrace/core';
import { excerpt, option } from '../messages.ts';
import { FEW_ROWS } from './batch-size.ts';
import { bytesSource, fileSource } from './byte-source.ts';
import { OpenFile, tooLong } from './opening.ts';
import { PremiseWatch } from './premises.ts';
import {
  type BadRow,
  badRowError,
  endsFile,
  MOST_KEPT,
  type Part,
  type PartReceipt,
  type Receipt,
  type Split,
} from './split.ts';
import type { Fault, Parsed, Parser, Syntax } from './syntax.ts';
import { Window } from './window.ts';

/** How far past a range to read at first, for the record that crosses its end. */
const OVERRUN = 4 * KiB;
const EXCERPT_BYTES = 800;
const LONGEST_REASON = 600;
const NOT_UTF8 = `The text is not UTF-8. Name the file's encoding, such as ${option('encoding', 'windows-1252')}.`;
const UNCLOSED = `A quote is never closed. If one within quotes is written \\", set ${option('escape', '\\')}. If quotes are ordinary text in this file, set ${option('quote', false)}.`;

/** Runs in a task: slides a window over each part of a split, and has the syntax's parser make batches of it. */
export class SplitReader<Settings, FileSettings> {
  readonly #syntax: Syntax<Settings, FileSettings>;
  readonly #split: Split<Settings, FileSettings>;
  readonly #context: ReadContext<Receipt, Arena>;
  readonly #arena: Arena;
  readonly #reservation: Reservation;
  readonly #window: Window;
  readonly #parser: Parser<FileSettings>;
  readonly #watches: readonly PremiseWatch[];
  readonly #receipts: PartReceipt[] = [];
  #kept = 0;

  constructor(
    syntax: Syntax<Settings, FileSettings>,
    split: Split<Settings, FileSettings>,
    { members, paths }: ScanRequest,
    context: ReadContext<Receipt, Arena>,
  ) {
    this.#syntax = syntax;
    this.#split = split;
    this.#context = context;
    this.#arena = context.arena.child();
    this.#reservation = context.memory.reserve(`reading ${syntax.name}`);
    this.#window = new Window(this.#arena, syntax, split.options.maxRecordSize, context.memory.share);
    this.#parser = syntax.parser(this.#arena, split.settings, members, paths);
    this.#watches = split.premises?.map((premise) => new PremiseWatch(premise)) ?? [];
  }

  async *batches(): AsyncGenerator<Batch | unknown[]> {
    const { files } = this.#context;
    const { options, settings, parts } = this.#split;
    const window = this.#window;
    try {
      for (const part of parts) {
        const receipt: PartReceipt = { lines: 0, emptyRows: 0, skippedAt: [], skipped: [], notes: [] };
        this.#receipts.push(receipt);
        // The receipt is one array that is updated in place, so the runtime has the latest even if it never resumes
        // this generator.
        this.#context.receipt(this.#receipts);
        let opened: { close(): unknown } | undefined;
        try {
          let fileSettings: FileSettings;
          if (part.kind === 'file') {
            const file = await OpenFile.open(files, part.file, options.encoding, this.#syntax, window);
            opened = file;
            const preamble = await file.skipPreamble(this.#syntax, settings);
            fileSettings = preamble.fileSettings;
            this.#context.advance(window.position);
            receipt.lines = preamble.lines;
            receipt.notes.push(...preamble.notes);
          } else if (part.kind === 'bytes') {
            fileSettings = part.fileSettings;
            window.open(bytesSource(part.bytes), part.from);
          } else {
            fileSettings = part.fileSettings;
            const input = await files.open(part.file);
            opened = input;
            const from = part.guess ? part.from - 1 : part.from;
            input.willRead?.(from, part.to + OVERRUN);
            window.open(fileSource(input, part.file.size, from), from);
            if (part.guess) await window.skipLine(part.to, Math.max(0, part.to - from) + OVERRUN);
            receipt.start = window.position;
          }
          this.#context.beginFile?.(part.file);
          this.#parser.begin(fileSettings, part.file.path);
          yield* this.#records(part, fileSettings, receipt);
        } finally {
          await opened?.close();
        }
      }
    } finally {
      this.#arena.close();
      this.#reservation.close();
    }
  }

  async *#records(
    part: Part<FileSettings>,
    fileSettings: FileSettings,
    receipt: PartReceipt,
  ): AsyncGenerator<Batch | unknown[]> {
    const window = this.#window;
    const to = part.kind === 'range' ? part.to : Number.POSITIVE_INFINITY;
    let lastLine = '';
    for (;;) {
      const first = window.at;
      const stop = window.addressOf(to);
      let valid = this.#endOfValid();
      while (window.at < stop) {
        const { at } = window;
        const parsed = this.#parser.parse(at, Math.min(stop, valid), valid);
        if (parsed.next > at) {
          if (parsed.next < stop) window.fitStepsTo(parsed.next - at);
          else if (parsed.batch && parsed.batch.columns.length > FEW_ROWS)
            window.widenTo(((parsed.next - at) / parsed.batch.length) * FEW_ROWS);
          receipt.emptyRows += parsed.emptyRows;
          const checked = this.#check(at, parsed);
          this.#consume(part, receipt, checked ?? this.#withBreach(at, parsed));
          if (parsed.batch) yield checked?.records ?? parsed.batch;
          continue;
        }
        if (valid === window.end) break;
        const end =
          this.#syntax.skipRecords?.(this.#arena, fileSettings, at, at + 1, window.end) ?? window.afterLine(at);
        if (end === at) break;
        const fault: Fault = { start: at, end, reason: NOT_UTF8, code: 'BAD_ENCODING' };
        this.#consume(part, receipt, { next: end, lines: -1, faults: [fault] });
        valid = this.#endOfValid();
      }
      this.#context.advance(window.at - first);
      if (this.#syntax.remarkOnLast) lastLine = window.lastLine(first) || lastLine;
      if (window.position >= to || window.done) break;
      if (!(await window.fill(to - window.position + OVERRUN))) {
        const end = window.at + Math.min(window.rest.length, EXCERPT_BYTES);
        const fault: Fault = { start: window.at, end, reason: tooLong(window), code: 'LIMIT_EXCEEDED', fatal: true };
        this.#consume(part, receipt, { next: end, lines: 0, faults: [fault] });
        return;
      }
      this.#reservation.resize(this.#arena.bytes);
    }
    if (window.at < window.addressOf(to)) {
      const fatal = window.afterLine(window.at) < window.end;
      const fault: Fault = { start: window.at, end: window.end, reason: UNCLOSED, fatal };
      this.#consume(part, receipt, { next: window.end, lines: -1, faults: [fault] });
    }
    receipt.end = window.position;
    const remark = endsFile(part) ? this.#syntax.remarkOnLast?.(fileSettings, lastLine) : undefined;
    if (remark) receipt.notes.push(`${part.file.path} ${remark}`);
  }

  /** Adds a fault for a row that breaks a premise of the plan, if there is one. */
  #withBreach(at: number, parsed: Parsed): Parsed {
    for (const watch of this.#watches) {
      const [breach] = parsed.batch ? watch.breaches(this.#arena, parsed.batch) : [];
      if (!breach) continue;
      const { member, isFatal } = watch.premise;
      const fault: Fault = {
        ...this.#parser.locate(at, parsed)[breach[0]],
        reason: watch.reasonFor(breach[1]),
        column: String(member),
        fatal: true,
        ...(isFatal ? { code: 'TYPE_MISMATCH' } : { guessed: true }),
      };
      return { ...parsed, faults: [...parsed.faults, fault].sort((a, b) => a.start - b.start) };
    }
    return parsed;
  }

  /** Applies the job's record check to a batch, if it has one. Rejected records are added to the faults. */
  #check(at: number, parsed: Parsed): (Parsed & { records: unknown[] }) | undefined {
    const { check } = this.#context;
    if (!check || !parsed.batch) return undefined;
    const records: unknown[] = [];
    const faults = [...parsed.faults];
    let places: { start: number; end: number }[] | undefined;
    for (const [row, record] of recordsOf(this.#arena, parsed.batch).entries()) {
      const verdict = check(record);
      if ('value' in verdict) {
        records.push(verdict.value ?? null);
        continue;
      }
      places ??= this.#parser.locate(at, parsed);
      faults.push({ ...places[row], reason: excerpt(verdict.reason, LONGEST_REASON) });
    }
    return { ...parsed, records, faults: faults.sort((a, b) => a.start - b.start) };
  }

  /** The start of the window's first line that is not UTF-8, or its end. */
  #endOfValid(): number {
    const window = this.#window;
    if (isUtf8(window.wholeLines)) return window.end;
    for (let at = window.at, next = at; ; at = next) {
      next = window.afterLine(at);
      if (!isUtf8(this.#arena.heap.bytes.subarray(at, next))) return at;
    }
  }

  #consume(
    part: Part<FileSettings>,
    receipt: PartReceipt,
    { next, lines, faults, currencies = [] }: Omit<Parsed, 'batch' | 'emptyRows'>,
  ): void {
    const window = this.#window;
    const { options, sample } = this.#split;
    let counted = window.at;
    let line = receipt.lines + 1;
    for (const { start, end, code = 'BAD_ROW', ...fault } of sample ? [] : faults) {
      line += window.countLines(counted, start);
      counted = start;
      const fails = fault.fatal || options.onBadRow === 'fail';
      const whole = !fails && options.onBadRow !== 'skip';
      const text = this.#arena.heap.bytes.toString('utf8', start, whole ? end : Math.min(end, start + EXCERPT_BYTES));
      const row: BadRow = {
        ...fault,
        code,
        line,
        position: window.position + start - window.at,
        text: text.replace(/\r?\n$|\r$/, ''),
      };
      if (fails) {
        receipt.failure = row;
        const above = part.kind === 'file' ? 0 : part.linesAbove;
        throw badRowError(part.file.path, above === undefined ? undefined : above + line, row);
      }
      receipt.skippedAt.push(row.position);
      if (whole || this.#kept++ < MOST_KEPT) receipt.skipped.push(row);
    }
    for (const { start, column, sign } of currencies) {
      receipt.currencies ??= [];
      if (receipt.currencies.some((known) => known.column === column && known.sign === sign)) continue;
      receipt.currencies.push({ line: receipt.lines + 1 + window.countLines(window.at, start), column, sign });
    }
    receipt.lines += lines < 0 || this.#syntax.recoding ? window.countLines(window.at, next) : lines;
    window.at = next;
  }
}
