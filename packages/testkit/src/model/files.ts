/** The model's files: whole, local, UTF-8 and well formed. It refuses any option that it would not honour. */
import { readFileSync, writeFileSync } from 'node:fs';
import { extname } from 'node:path';
import { MillraceError, type Source } from '@millrace/core';

interface CsvOptions {
  readonly delimiter?: string;
  readonly header?: readonly string[];
  readonly columns?: Record<string, string>;
}

function unsupported(what: string): MillraceError {
  return new MillraceError('UNSUPPORTED', `The naive model does not support ${what}.`);
}

function formatOf(path: string): string {
  return extname(path) === '.txt' ? 'text' : extname(path).slice(1);
}

function linesOf(text: string): string[] {
  return text === '' ? [] : text.replace(/\r?\n$/, '').split(/\r?\n/);
}

/** Rows of cells as they were written, with their quotes. */
function cellsOf(text: string, delimiter: string): string[][] {
  const escaped = `\\u${delimiter.charCodeAt(0).toString(16).padStart(4, '0')}`;
  const cell = new RegExp(`("[^"]*(?:""[^"]*)*"|[^${escaped}\\r\\n]*)(${escaped}|\\r?\\n)`, 'gy');
  const rows: string[][] = [[]];
  for (const [, written, end] of (text.endsWith('\n') ? text : `${text}\n`).matchAll(cell)) {
    rows[rows.length - 1].push(written);
    if (end !== delimiter) rows.push([]);
  }
  return rows.slice(0, -1);
}

function cellValue(written: string, type: string): unknown {
  if (written === '' && type.endsWith('?')) return null;
  const text = written.startsWith('"') ? written.slice(1, -1).replaceAll('""', '"') : written;
  if (type.startsWith('number')) return Number(text);
  if (type.startsWith('bigint')) return BigInt(text);
  if (type.startsWith('boolean')) return text === 'true';
  return type.startsWith('date') ? new Date(text) : text;
}

function readCsv(text: string, { delimiter = ',', header, columns }: CsvOptions): unknown[] {
  if (columns === undefined) throw unsupported('CSV without `columns`');
  const rows = cellsOf(text, delimiter);
  const names = header ?? (rows.shift() ?? []).map((written) => cellValue(written, 'string'));
  return rows.map((row) =>
    Object.fromEntries(
      Object.entries(columns).map(([name, type]) => [name, cellValue(row[names.indexOf(name)], type)]),
    ),
  );
}

export function readFiles({ format, paths, options, check }: Extract<Source, { kind: 'files' }>): unknown[] {
  const other = Object.keys(options).find((name) => !['delimiter', 'header', 'columns'].includes(name));
  if (other !== undefined) throw unsupported(`the option ${other}`);
  if (check) throw unsupported('the option schema');
  return paths.flatMap((path) => {
    const text = readFileSync(path, 'utf8');
    const chosen = format ?? formatOf(path);
    if (chosen === 'text') return linesOf(text);
    if (chosen === 'jsonl') return linesOf(text).map((line) => JSON.parse(line));
    if (chosen === 'csv') return readCsv(text, options);
    throw unsupported(`reading ${chosen}`);
  });
}

/** Gives the number of bytes written. */
export function writeFile(path: string, records: readonly unknown[], format = formatOf(path)): number {
  if (format !== 'text' && format !== 'jsonl') throw unsupported(`writing ${format}`);
  const text = records.map((record) => `${format === 'text' ? record : JSON.stringify(record)}\n`).join('');
  writeFileSync(path, text);
  return Buffer.byteLength(text);
}

export function pipeText(records: readonly unknown[], run: (input: string) => string): string[] {
  return linesOf(
    run(records.map((record) => `${typeof record === 'string' ? record : JSON.stringify(record)}\n`).join('')),
  );
}
