import { type FileSystem, isPlainObject, type OutputFile, type SkippedRow, type Source } from '@millrace/core';
import { badRowsBytes } from '@millrace/formats';
import type { Pending } from '@millrace/runtime';
import { canonicalPath } from './canonical-path.ts';

function onBadRowOf(source: Source): unknown {
  return source.kind === 'files' ? (source.options as { onBadRow?: unknown }).onBadRow : undefined;
}

export function skipsRows(source: Source): boolean {
  return (onBadRowOf(source) ?? 'fail') !== 'fail';
}

/** The path in a source's `onBadRow: { writeTo }`. */
export function badRowsPathOf(source: Source): string | undefined {
  const onBadRow = onBadRowOf(source);
  return isPlainObject(onBadRow) && typeof onBadRow.writeTo === 'string' ? onBadRow.writeTo : undefined;
}

/** A job's files of bad rows. Sources that name one path share its file. */
export class BadRowFiles {
  readonly #files: FileSystem;
  /** The open files, by resolved path. `written` resolves once the rows so far are in the file. */
  readonly #open = new Map<string, { path: string; created: Promise<OutputFile>; written: Promise<unknown> }>();

  constructor(files: FileSystem) {
    this.#files = files;
  }

  /** With no rows this still makes the file, so that no earlier run's rows are taken for this one's. */
  async add(path: string, rows: readonly SkippedRow[]): Promise<void> {
    const place = canonicalPath(path);
    const earlier = this.#open.get(place);
    const file = earlier ?? { path, created: (async () => this.#files.create(path))(), written: Promise.resolve() };
    this.#open.set(place, file);
    if (earlier && rows.length === 0) return;
    file.written = Promise.all([file.created, file.written, badRowsBytes(file.path, rows, !earlier)]).then(
      ([output, , bytes]) => output.append(bytes),
    );
    await file.written;
  }

  /** Hands the files over to be committed. */
  async finish(): Promise<Pending[]> {
    const pending: Pending[] = [];
    for (const [place, { created, written }] of this.#open) {
      await written;
      pending.push({ place, output: await created });
    }
    this.#open.clear();
    return pending;
  }

  async abort(): Promise<void> {
    await Promise.allSettled([...this.#open.values()].map(async ({ created }) => (await created).abort()));
    this.#open.clear();
  }
}
