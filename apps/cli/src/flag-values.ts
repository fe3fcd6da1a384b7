import { InvalidArgumentError } from 'commander';
import { UsageError } from './failure.ts';

export const wholeNumber =
  (least: number) =>
  (text: string): number => {
    if (!/^\d+$/.test(text) || Number(text) < least) {
      throw new InvalidArgumentError(`It must be a whole number, ${least} or more.`);
    }
    return Number(text);
  };

/** For a flag that may be given several times. */
export function repeated(text: string, earlier: readonly string[] = []): string[] {
  return [...earlier, text];
}

/** For a flag that takes `a,b,c`, and may be given several times. `\,` is a comma within an item, as is that of `decimal(10,2)`. */
export function list(text: string, earlier: readonly string[] = []): string[] {
  return [...earlier, ...text.split(/(?<!\\|decimal\(\d+),/).map((item) => item.replaceAll('\\,', ','))];
}

/** A tab is hard to type in a shell, so `\t` and `tab` stand for it. */
export function character(text: string): string {
  if (text === '\\t' || text === 'tab') return '\t';
  if (text.length !== 1) throw new InvalidArgumentError('It must be one character, or tab.');
  return text;
}

/** Cuts `NAME=VALUE` at its first `=`. */
export function splitPair(text: string): [name: string, value: string] | undefined {
  const at = text.indexOf('=');
  return at < 1 ? undefined : [text.slice(0, at), text.slice(at + 1)];
}

/** One pattern for every column, or items such as `paid=DD/MM/YYYY`. */
export function dateFormatOf(items: readonly string[], flag: string): string | Record<string, string> {
  const pairs = items.flatMap((item) => (splitPair(item) ? [splitPair(item) as [string, string]] : []));
  if (pairs.length === items.length) return Object.fromEntries(pairs);
  if (items.length === 1) return items[0];
  throw new UsageError(
    `${flag} takes one pattern, or one for each column, as in ${flag} paid=DD/MM/YYYY ${flag} due=YYYYMMDD.`,
  );
}

/** Reads items such as `zip=string`. The format judges the types. */
export function typesOf(items: readonly string[], flag: string): Record<string, string> {
  return Object.fromEntries(
    items.map((item) => {
      const [, column, type] = /^(.+)[=:]([^=:]+)$/s.exec(item) ?? [];
      if (column === undefined)
        throw new UsageError(`${flag} has '${item}'. Write it like ${flag} zip=string,price=number.`);
      return [column, type];
    }),
  );
}
