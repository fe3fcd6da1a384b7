import type { WriteOptions } from '@millrace/engine';
import { normalPath } from '@millrace/engine/internal';
import { type Command, Option } from 'commander';
import { given } from '../engine-flags.ts';
import { UsageError } from '../failure.ts';
import { character, dateFormatOf, list, repeated, splitPair, typesOf } from '../flag-values.ts';

/** The flags that say where results go, and in what form. */
export interface OutputFlags {
  readonly output?: readonly string[];
  readonly to?: string;
  readonly partitionBy?: readonly string[];
  readonly mode?: WriteOptions['mode'];
  /** Only a command sets this. */
  readonly partExtension?: string;
  readonly outDelimiter?: string;
  readonly outHeader?: boolean;
  readonly outDecimal?: string;
  readonly decimals?: readonly string[];
  readonly outDateFormat?: readonly string[];
  readonly outTimeZone?: string;
  readonly nonFinite?: WriteOptions['nonFinite'];
  readonly outTypes?: readonly string[];
  readonly compression?: WriteOptions['compression'];
  readonly bom?: boolean;
  readonly escapeFormulas?: boolean;
  readonly report?: string;
  readonly quiet?: boolean;
}

const repeatedPath = (path: string, earlier?: string[]) => repeated(normalPath(path), earlier);

export function addOutputFlags(command: Command): Command {
  return command
    .optionsGroup('Output:')
    .option('-o, --output <path>', 'the file to write, or with a final / the folder', repeatedPath)
    .option('--to <format>', 'csv, tsv, jsonl, json, text, parquet, arrow or table (default: by extension)')
    .option('--partition-by <column,…>', 'write a folder for each value of these columns', list)
    .addOption(
      new Option('--mode <mode>', 'what becomes of the data that a folder holds').choices([
        'append',
        'replace-partitions',
        'replace',
      ]),
    )
    .option('--out-delimiter <char>', 'what to write between CSV cells', character)
    .option('--out-header', 'write a CSV header, even if the input has none')
    .option('--no-out-header', 'write no CSV header')
    .addOption(new Option('--out-decimal <char>', 'the decimal mark to write in CSV').choices(['.', ',']))
    .option('--decimals <column=n,…>', 'digits to write after the decimal mark in CSV', list)
    .option('--out-date-format <[column=]pattern>', 'how to write dates; may be repeated (default: ISO 8601)', repeated)
    .option('--out-time-zone <name>', 'the zone to write instants in (default: UTC)')
    .addOption(
      new Option('--non-finite <how>', 'how to write NaN and Infinity in JSON (default: null, and an error)').choices([
        'null',
        'literal',
      ]),
    )
    .option('--out-types <column=type,…>', 'the types to write in Parquet and Arrow (default: inferred)', list)
    .option('--compression <codec>', 'snappy, zstd, gzip, brotli or none for Parquet; zstd or none for Arrow')
    .option('--bom', 'begin CSV with a byte order mark, for Excel')
    .option('--escape-formulas', 'keep spreadsheets from running CSV cells as formulas (default: with --bom)')
    .option('--no-escape-formulas', 'leave such cells as they are')
    .option('--report <file>', 'write what the job did and what took the time, as .html or .json')
    .option('-q, --quiet', 'print no progress and no notes');
}

export function writeOptions(flags: OutputFlags): WriteOptions {
  return given({
    format: flags.to,
    partitionBy: flags.partitionBy,
    mode: flags.mode,
    partExtension: flags.partExtension,
    delimiter: flags.outDelimiter,
    header: flags.outHeader,
    decimal: flags.outDecimal,
    decimals: flags.decimals && Object.fromEntries(flags.decimals.map(digitsOfColumn)),
    types: flags.outTypes && (typesOf(flags.outTypes, '--out-types') as WriteOptions['types']),
    dateFormat: flags.outDateFormat && dateFormatOf(flags.outDateFormat, '--out-date-format'),
    timeZone: flags.outTimeZone,
    nonFinite: flags.nonFinite,
    compression: flags.compression,
    bom: flags.bom,
    escapeFormulas: flags.escapeFormulas,
  });
}

function digitsOfColumn(text: string): [string, number] {
  const [column, digits = ''] = splitPair(text) ?? [];
  if (column === undefined || !/^\d+$/.test(digits)) {
    throw new UsageError(`--decimals has '${text}'. Write it like --decimals price=2,rate=4.`);
  }
  return [column, Number(digits)];
}
