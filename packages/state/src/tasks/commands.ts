import { readFileSync, statSync } from 'node:fs';
import { delimiter, resolve } from 'node:path';
import { MiB, type NodeOf } from '@millrace/core';

/** A longer file is not taken for a script. */
const LONGEST_SCRIPT = MiB;
/** Programs such as `sort` and `wc` read these without naming them. */
const LOCALE_VARIABLE = /^(LANG|LANGUAGE|LC_\w+)$/;

type Stamp = [path: string, size: number, modified: number, changed: number];

function stampOf(path: string): Stamp | undefined {
  try {
    const stats = statSync(path);
    return stats.isFile() ? [path, stats.size, stats.mtimeMs, stats.ctimeMs] : undefined;
  } catch {
    return undefined;
  }
}

/** It is empty for a file that is binary, long or unreadable. */
function scriptIn([path, size]: Stamp): string {
  try {
    const text = size <= LONGEST_SCRIPT ? readFileSync(path, 'latin1') : '';
    return text.includes('\0') ? '' : text;
  } catch {
    return '';
  }
}

/**
 * What can be seen of a `pipe`'s command: the programs and files that its words name, and the variables that the words
 * or those scripts name. An argument may be a shell's whole command line, or `-fFILE`, so each is also taken apart.
 */
function surroundingsOf({ command, args, how }: NodeOf<'pipe'>): unknown {
  const line = [command, ...args];
  const parts = line.flatMap((arg) => arg.split(/[\s'"=;|&<>()]+/));
  const attached = parts.flatMap((part) => part.replace(/^-\w/, '').split(/[,:@]/));
  const words = [...new Set([...line, ...parts, ...attached])].filter(Boolean);
  const folders = (how?.env?.PATH ?? process.env.PATH ?? '').split(delimiter);
  const files = words.flatMap((word) =>
    ['.', ...folders]
      .map((folder) => stampOf(resolve(how?.cwd ?? '.', folder, word)))
      .filter((stamp) => stamp !== undefined),
  );
  const names = new Set([...line, ...files.map(scriptIn)].flatMap((text) => text.match(/\w+/g) ?? []));
  // The shell sets it to the last command, and scripts use that name for much else.
  names.delete('_');
  const variables = Object.entries(process.env).filter(([name]) => names.has(name) || LOCALE_VARIABLE.test(name));
  return { files, variables: variables.sort() };
}

/** What stands for a `pipe`'s command, arguments and options in a fingerprint. */
export function fingerprintCommand(node: NodeOf<'pipe'>): Record<'command' | 'args' | 'how', unknown> {
  const { command, args, how } = node;
  if (how?.fingerprint === undefined) return { command: [command, surroundingsOf(node)], args, how };
  return { command: null, args: null, how: { ...how, env: null, taskVariables: null, cwd: null } };
}
