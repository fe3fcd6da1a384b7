import type { DataSet } from '@millrace/engine';

/** A line, cut into its key and its value. */
export type Pair = [key: string, value: string];

/** A key ends at the separator that follows its `fields` fields. A line with fewer is all key. */
export interface Cut {
  readonly separator: string;
  readonly fields: number;
}

/** The usual case is written in the subset that the engine compiles, so that lines stay bytes. */
export function cutter({ separator, fields }: Cut): (line: string) => Pair {
  const keyOf =
    fields === 1
      ? (line: string) => line.split(separator)[0]
      : (line: string) => line.split(separator, fields).join(separator);
  const { length } = separator;
  return (line) => {
    const hasValue = line.includes(separator);
    const key = hasValue ? keyOf(line) : line;
    return [key, hasValue ? line.slice(key.length + length) : ''];
  };
}

/** The separator is there even before an empty value, as it is in Hadoop. */
export function joiner(separator: string): (pair: Pair) => string {
  return (pair) => pair[0] + separator + pair[1];
}

/** The lines after they are cut into key and value and joined again. Usually they are unchanged. */
export function rejoined(lines: DataSet<string>, cut: Cut, separator: string): DataSet<string> {
  if (cut.fields > 1 || cut.separator !== separator) return lines.map(cutter(cut)).map(joiner(separator));
  return lines.map((line) => line + (line.includes(separator) ? '' : separator));
}
