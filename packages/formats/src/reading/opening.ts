import { type FileInfo, type FileSystem, formatSize, type InputFile, KiB, MillraceError } from '@millrace/core';
import { refuseArchiveInput } from '../archives.ts';
import { excerpt, fileName, option } from '../messages.ts';
import { type TextSource, textSource } from './byte-source.ts';
import type { Head, Syntax } from './syntax.ts';
import type { Window } from './window.ts';

/** How much of a file binding looks at first. */
export const HEAD_BYTES = 128 * KiB;

export function tooLong(window: Window): string {
  const limit = `The record that starts here is longer than ${formatSize(window.maxRecordSize)}.`;
  const quoted = window.end > window.at ? ` It may have a quote that is never closed: see ${option('quote')}.` : '';
  return `${limit}${quoted} If it really is that long, raise ${option('maxRecordSize')}.`;
}

export function tooLongError(window: Window, file: string, line: number): MillraceError {
  const text = excerpt(window.rest.toString('utf8', 0, 1000));
  return new MillraceError('LIMIT_EXCEEDED', `${fileName(file)}, line ${line}: ${tooLong(window)}\n  ${text}`, {
    file,
    line,
  });
}

/** UTF-16 that is mostly ASCII is valid UTF-8 too, so the check of each line would not catch it. */
export function refuseUtf16(first: Uint8Array, file: string): void {
  const marked = first[0] + first[1] === 0xfe + 0xff;
  const zeroAt = (at: number) => first[at] === 0 && first[at + 2] === 0 && first[1 - at] > 0 && first[3 - at] > 0;
  if (!marked && !zeroAt(0) && !zeroAt(1)) return;
  const encoding = first[0] === 0xfe || first[0] === 0 ? 'utf-16be' : 'utf-16le';
  const message = `${fileName(file)} is not UTF-8, and looks like UTF-16. If it is, set ${option('encoding', encoding)}.`;
  throw new MillraceError('BAD_ENCODING', message, { file, line: 1 });
}

/** How files start that people take for text, and what to do with each. */
const SIGNATURES = [
  ['\xd0\xcf\x11\xe0', 'a spreadsheet. Save it as CSV'],
  ['PAR1\x15', `Parquet. Set ${option('format', 'parquet')}`],
  ['ARROW1\0', `Arrow. Set ${option('format', 'arrow')}`],
];

function refuseBinary(first: Buffer, file: string): void {
  const start = first.toString('latin1', 0, 16);
  refuseArchiveInput(file, start);
  const [, what] = SIGNATURES.find(([signature]) => start.startsWith(signature)) ?? [];
  if (what) throw new MillraceError('BAD_ENCODING', `${fileName(file)} is not text, but ${what}.`, { file, line: 1 });
}

/** A file that is being read from its start, through a window. */
export class OpenFile {
  readonly file: FileInfo;
  readonly window: Window;
  readonly input: InputFile;
  readonly source: TextSource;
  #closed = false;

  private constructor(file: FileInfo, window: Window, input: InputFile, source: TextSource) {
    this.file = file;
    this.window = window;
    this.input = input;
    this.source = source;
  }

  /** Leaves the window on the file's first `wanted` bytes, after any byte order mark. */
  static async open(
    files: FileSystem,
    file: FileInfo,
    encoding: string,
    syntax: Pick<Syntax<unknown, unknown>, 'recoding'>,
    window: Window,
    wanted?: number,
  ): Promise<OpenFile> {
    const input = await files.open(file);
    let source: TextSource | undefined;
    try {
      source = await textSource(input, file, encoding, syntax, window.arena);
      window.open(source, 0);
      await window.fill(wanted);
      const first = window.rest;
      if (encoding === 'utf-8') refuseBinary(first, file.path);
      refuseUtf16(first, file.path);
      if (first[0] === 0xef && first[1] === 0xbb && first[2] === 0xbf) window.at += 3;
      window.end = Math.max(window.end, window.at);
      // The mark alone is no line.
      if (window.done && window.position === 3 && window.rest.length === 1) window.at = window.end;
      return new OpenFile(file, window, input, source);
    } catch (error) {
      await source?.close();
      await input.close();
      throw error;
    }
  }

  /** It is lent until the window next moves. */
  get head(): Head {
    return { path: this.file.path, bytes: this.window.wholeLines, isAll: this.window.done };
  }

  /** Shows `judge` a longer and longer head, until it gives an answer. */
  async study<Answer>(judge: (head: Head) => Answer | null | Promise<Answer | null>): Promise<Answer> {
    do {
      const answer = await judge(this.head);
      if (answer !== null) return answer;
    } while (!this.window.done && (await this.window.fill()));
    const answer = this.head.bytes.length > 0 ? await judge({ ...this.head, isAll: true }) : null;
    if (answer === null) throw tooLongError(this.window, this.file.path, 1);
    return answer;
  }

  /** Moves the window to the first record. */
  async skipPreamble<Settings, FileSettings>(syntax: Syntax<Settings, FileSettings>, settings: Settings) {
    const { window } = this;
    const { bytes, fileSettings, notes = [] } = await this.study((head) => syntax.preamble(settings, head));
    const lines = window.countLines(window.at, window.at + bytes);
    window.at += bytes;
    return { fileSettings, lines, notes };
  }

  async close(): Promise<void> {
    if (this.#closed) return;
    this.#closed = true;
    await this.source.close();
    await this.input.close();
  }
}

/** Whether the head has no whole record yet, because the first is longer than it. */
export function isBlankSoFar({ bytes, isAll }: Head): boolean {
  return !isAll && bytes.every((byte) => byte <= 0x20);
}
