import type { Arena } from '@millrace/columns';
import type { FormatWriter } from '@millrace/core';
import { compressionOfPath } from '../compression.ts';
import { checkOptions, rule } from '../options.ts';
import { blocksOfText, type Printing, printBatches, WRITE_RULES } from '../writing/blocks.ts';
import { dateOptionsOf } from '../writing/date-printer.ts';
import { jsonPrinter, type NonFinite } from './json-printer.ts';

const RULES = {
  ...WRITE_RULES,
  nonFinite: rule<NonFinite['nonFinite']>("'null' or 'literal'", (value) => value === 'null' || value === 'literal'),
};

type Settings = Printing & NonFinite;

function settingsOf(path: string, given: object, known: readonly string[] | null, activity: string): Settings {
  const { nonFinite, ...options } = checkOptions(given, RULES, activity);
  return { path, nonFinite, compression: compressionOfPath(path), dates: dateOptionsOf(options, known) };
}

export const jsonLinesWriter: FormatWriter<Settings, void, Arena> = {
  assemble(path, options, known) {
    const settings = settingsOf(path, options, known, 'Writing JSON Lines');
    const { compression } = settings;
    return {
      settings: () => settings,
      begin: () => [],
      accept: () => [],
      finish: () => blocksOfText('', compression),
    };
  },

  isFinal: () => true,

  encode: (input, settings, workspace) =>
    printBatches(input, workspace, settings, (scratch) => {
      const print = jsonPrinter(scratch, '\n', settings);
      return (batch) => [print(batch)];
    }),
};

const BETWEEN = ',\n';

/** One array, with a record on each line. A task's receipt says whether it had any. */
export const jsonArrayWriter: FormatWriter<Settings, boolean, Arena> = {
  assemble(path, options, known) {
    const settings = settingsOf(path, options, known, 'Writing JSON');
    const { compression } = settings;
    let begun = false;
    return {
      settings: () => settings,
      accept(hadRecords) {
        if (!hadRecords) return [];
        const before = begun ? BETWEEN : '[\n';
        begun = true;
        return blocksOfText(before, compression);
      },
      finish: () => blocksOfText(begun ? '\n]\n' : '[]\n', compression),
    };
  },

  isFinal: () => true,

  async *encode(input, settings, workspace) {
    let begun = false;
    yield* printBatches(input, workspace, settings, (scratch) => {
      const print = jsonPrinter(scratch, BETWEEN, settings);
      return (batch) => {
        const before = begun ? [Buffer.from(BETWEEN)] : [];
        begun = true;
        return [...before, print(batch).subarray(0, -BETWEEN.length)];
      };
    });
    return begun;
  },
};
