import { statSync } from 'node:fs';
import { isMillraceError } from '@millrace/core';
import type { Destination } from './outputs.ts';

const TYPED_FORMATS = ['parquet', 'arrow'];

/** What a failed attempt wrote to a file is thrown away, but a pipe has passed it on. */
function canBeTakenBack({ path }: Destination): boolean {
  const stats = statSync(path, { throwIfNoEntry: false });
  return path !== '-' && !path.startsWith('/dev/') && (stats === undefined || stats.isFile() || stats.isDirectory());
}

/**
 * Columns that look like whole numbers are written to typed files as integers. A CSV column only looks so in its
 * sample, and the writer refuses a later fraction rather than round it. The job then runs again, with floats there.
 */
export class WholeNumbers {
  readonly #destinations: readonly Destination[];
  readonly #guessed = new Set<string>();
  readonly #disproved = new Set<string>();

  constructor(destinations: readonly Destination[]) {
    this.#destinations = destinations;
  }

  /** The destination with these columns as integers, but for those that the user has given a type. */
  typed(destination: Destination, columns: readonly string[] = []): Destination {
    if (!TYPED_FORMATS.includes(destination.format)) return destination;
    const { types = {} } = destination.options as { types?: object };
    const guessed = columns.filter((name) => !Object.hasOwn(types, name) && !this.#disproved.has(name));
    for (const name of guessed) this.#guessed.add(name);
    const options = {
      ...destination.options,
      types: { ...Object.fromEntries(guessed.map((name) => [name, 'bigint'])), ...types },
    };
    return { ...destination, options };
  }

  /** Whether `error` shows a guess to be wrong, which the next attempt will then not make. */
  learnFrom(error: unknown): boolean {
    const column = isMillraceError(error) && error.code === 'BAD_VALUE' ? error.place.column : undefined;
    if (column === undefined || !this.#guessed.delete(column)) return false;
    this.#disproved.add(column);
    return this.#destinations.every(canBeTakenBack);
  }
}
