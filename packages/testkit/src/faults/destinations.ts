import { existsSync, mkdirSync, readdirSync, readFileSync, renameSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { DataSet } from '@millrace/api';
import { isPlainObject, type RunOptions } from '@millrace/core';

/** Where a job's result goes, and what is there before it runs. */
export interface Destination {
  run(set: DataSet, options: RunOptions): Promise<unknown>;
  /** The records that are there now. */
  records(): unknown[];
}

export const EARLIER_RESULT = ['an earlier result'];

/** The records as they read back from JSON, or null if JSON has no one way to hold them. */
export function throughJson(records: readonly unknown[]): unknown[] | null {
  const fits = (value: unknown): boolean =>
    Array.isArray(value) || isPlainObject(value)
      ? Object.values(value).every(fits)
      : value === null || ['string', 'boolean'].includes(typeof value) || Number.isFinite(value);
  return fits(records) ? JSON.parse(JSON.stringify(records)) : null;
}

const earlierText = EARLIER_RESULT.map((record) => `${JSON.stringify(record)}\n`).join('');
const recordsIn = (path: string) =>
  readFileSync(path, 'utf8')
    .split('\n')
    .slice(0, -1)
    .map((line): unknown => JSON.parse(line));

export const DESTINATIONS = {
  array(): Destination {
    let records: unknown[] = EARLIER_RESULT;
    return {
      async run(set, options) {
        records = await set.collect(options);
      },
      records: () => records,
    };
  },
  file(folder: string): Destination {
    const path = join(folder, 'result');
    writeFileSync(path, earlierText);
    return { run: (set, options) => set.write(path, { ...options, format: 'jsonl' }), records: () => recordsIn(path) };
  },
  folder(folder: string): Destination {
    const path = join(folder, 'result');
    mkdirSync(path);
    writeFileSync(join(path, 'part-00000.jsonl'), earlierText);
    writeFileSync(join(path, '_SUCCESS'), '');
    return {
      run: (set, options) => set.write(`${path}/`, options),
      records() {
        // If putting the old folder back failed too, it is whole beside its place.
        const aside = readdirSync(folder).find((name) => name.endsWith('.old'));
        if (aside !== undefined && !existsSync(path)) renameSync(join(folder, aside), path);
        const [marker, ...parts] = readdirSync(path).sort();
        if (marker !== '_SUCCESS') throw new Error('The folder has no _SUCCESS.');
        return parts.flatMap((name) => recordsIn(join(path, name)));
      },
    };
  },
};
