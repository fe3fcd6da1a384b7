/** A row near the top of a file. `start` and `end` are bytes, and `end` is after the line end. */
export interface HeadRow {
  readonly start: number;
  readonly end: number;
  /** Without quotes or padding, and with a character for each byte. */
  readonly cells: readonly string[];
  /** Whether there is text after a closing quote. */
  readonly malformed: boolean;
  /** Whether every cell has quotes. */
  readonly allQuoted: boolean;
  /** Whether it starts with `#`. */
  readonly hashed: boolean;
}

/** What sets cells apart. `quote` is empty if nothing is quoted. */
export interface Marks {
  readonly delimiter: string;
  readonly quote: string;
  readonly escape?: string;
}

/** The place of the quote that closes a cell, or -1, and the cell's text from `at` up to it. */
function quotedCell(text: string, at: number, quote: string, escaper = quote): [close: number, cell: string] {
  let cell = '';
  for (; at < text.length; at++) {
    const next = text[at + 1];
    if (text[at] === quote ? next === quote : text[at] === escaper && (next === quote || next === escaper)) at++;
    else if (text[at] === quote) return [at, cell];
    cell += text[at];
  }
  return [-1, cell];
}

function literally(character: string): string {
  return `\\x${character.charCodeAt(0).toString(16).padStart(2, '0')}`;
}

/**
 * The first `most` rows from `start` on that are not blank, by the same grammar as the kernels'. `text` has a character
 * for each byte. A line that starts with `#` ends at its line end, whatever quotes it opens.
 */
export function headRows(
  text: string,
  start: number,
  { delimiter, quote, escape: escaper }: Marks,
  most: number,
): HeadRow[] {
  const separator = new RegExp(`[${literally(delimiter)}\\r\\n]`, 'g');
  const rows: HeadRow[] = [];
  for (let at = start; at < text.length && rows.length < most; ) {
    const first = at;
    const hashed = text[at] === '#';
    const cells: string[] = [];
    let malformed = false;
    let blank = true;
    let allQuoted = true;
    do {
      while (text[at] === ' ' && delimiter !== ' ') at++;
      let quoted: string | undefined;
      if (text[at] === quote) {
        const [close, inside] = quotedCell(text, at + 1, quote, escaper);
        if (close < 0 && !hashed) return rows;
        if (close >= 0 && !(hashed && /[\r\n]/.test(inside))) [quoted, at] = [inside, close + 1];
      }
      separator.lastIndex = at;
      if (!separator.test(text)) return rows;
      let end = separator.lastIndex - 1;
      while (end > at && text[end - 1] === ' ') end--;
      malformed ||= quoted !== undefined && end > at;
      blank &&= quoted === undefined && end === at;
      allQuoted &&= quoted !== undefined;
      cells.push(quoted ?? text.slice(at, end));
      at = separator.lastIndex;
    } while (text[at - 1] === delimiter);
    if (text.startsWith('\r\n', at - 1)) at++;
    if (!blank) rows.push({ start: first, end: at, cells, malformed, allQuoted, hashed });
  }
  return rows;
}

/** The address after `count` lines from `start` on, or -1 if there are fewer. */
export function afterLines(text: string, start: number, count: number): number {
  const lineEnd = /\r\n?|\n/g;
  lineEnd.lastIndex = start;
  for (let line = 0; line < count; line++) if (!lineEnd.test(text)) return -1;
  return lineEnd.lastIndex;
}
