import type { Arena } from '@millrace/columns';
import type { Format } from '@millrace/core';
import { csvSyntax } from './csv/csv-syntax.ts';
import { csvWriter } from './csv/csv-writer.ts';
import { jsonLinesSyntax, jsonSyntax } from './json/json-syntax.ts';
import { jsonArrayWriter, jsonLinesWriter } from './json/json-writer.ts';
import { bindSource } from './reading/binding.ts';
import type { Receipt, Split } from './reading/split.ts';
import { SplitReader } from './reading/split-reader.ts';
import type { Syntax } from './reading/syntax.ts';
import { textSyntax } from './text/text-syntax.ts';
import { textWriter } from './text/text-writer.ts';

/** The name of a built-in format. */
export type FormatName = 'text' | 'csv' | 'tsv' | 'jsonl' | 'json';

type AnyFormat = Format<unknown, unknown, Arena>;

function formatOf<Settings, FileSettings>(
  syntax: Syntax<Settings, FileSettings>,
  writer: AnyFormat['writer'],
): AnyFormat {
  const format: Format<Split<Settings, FileSettings>, Receipt, Arena> = {
    bind: (files, options, context) => bindSource(syntax, files, options, context),
    read: (split, request, context) => new SplitReader(syntax, split, request, context).batches(),
    namesFiles: true,
    writer,
  };
  return format;
}

/** The text formats, each with its reader and its writer. All of them read gzip and Zstandard, and write them by a path's ending. */
export const formats: Readonly<Record<FormatName, AnyFormat>> = {
  text: formatOf(textSyntax, textWriter),
  csv: formatOf(csvSyntax('CSV'), csvWriter('CSV', ',')),
  tsv: formatOf(csvSyntax('TSV', '\t'), csvWriter('TSV', '\t')),
  jsonl: formatOf(jsonLinesSyntax, jsonLinesWriter),
  json: formatOf(jsonSyntax, jsonArrayWriter),
};

const EXTENSIONS = new Map<string, FormatName>([
  ['txt', 'text'],
  ['text', 'text'],
  ['log', 'text'],
  ['csv', 'csv'],
  ['tsv', 'tsv'],
  ['tab', 'tsv'],
  ['jsonl', 'jsonl'],
  ['ndjson', 'jsonl'],
  ['json', 'json'],
]);

/** The format that a path's extension stands for, with or without `.gz` or `.zst` after it. */
export function formatOfPath(path: string): FormatName | undefined {
  return EXTENSIONS.get(/\.(\w+?)(\.gz|\.zst)?$/.exec(path.toLowerCase())?.[1] ?? '');
}
