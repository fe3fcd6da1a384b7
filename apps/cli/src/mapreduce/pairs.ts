import { functionFrom } from '../files/self-contained.ts';

/** A line, cut into its key and its value. */
export type Pair = [key: string, value: string];

/** A key ends at the separator that follows its `fields` fields. A line with fewer is all key. */
export interface Cut {
  readonly separator: string;
  readonly fields: number;
}

/** The usual case is written in the subset that the engine compiles, so that lines stay bytes. */
export function cutter({ separator, fields }: Cut): (line: string) => Pair {
  const literal = JSON.stringify(separator);
  const key = fields === 1 ? `line.split(${literal})[0]` : `line.split(${literal}, ${fields}).join(${literal})`;
  return functionFrom(`(line) => { const key = ${key}; return [key, line.slice(key.length + ${separator.length})]; }`);
}

/** The separator is there even before an empty value, as it is in Hadoop. */
export function joiner(separator: string): (pair: Pair) => string {
  return functionFrom(`(pair) => pair[0] + ${JSON.stringify(separator)} + pair[1]`);
}

/** What cutting a line and joining it again makes of it. Usually that is the line itself. */
export function rejoiner(cut: Cut, separator: string): (line: string) => string {
  const literal = JSON.stringify(separator);
  return cut.fields === 1 && cut.separator === separator
    ? functionFrom(`(line) => line + (line.includes(${literal}) ? '' : ${literal})`)
    : functionFrom(`(line) => (${joiner(separator)})((${cutter(cut)})(line))`);
}
