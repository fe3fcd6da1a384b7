import type { DataSet } from '@millrace/engine';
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
  return functionFrom(`(line) => {
    const hasValue = line.includes(${literal});
    const key = hasValue ? ${key} : line;
    return [key, hasValue ? line.slice(key.length + ${separator.length}) : ''];
  }`);
}

/** The separator is there even before an empty value, as it is in Hadoop. */
export function joiner(separator: string): (pair: Pair) => string {
  return functionFrom(`(pair) => pair[0] + ${JSON.stringify(separator)} + pair[1]`);
}

/** What cutting lines and joining them again makes of them. Usually that is the lines themselves. */
export function rejoined(lines: DataSet<string>, cut: Cut, separator: string): DataSet<string> {
  if (cut.fields > 1 || cut.separator !== separator) return lines.map(cutter(cut)).map(joiner(separator));
  const literal = JSON.stringify(separator);
  return lines.map(
    functionFrom<(line: string) => string>(`(line) => line + (line.includes(${literal}) ? '' : ${literal})`),
  );
}
