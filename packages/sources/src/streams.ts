// A stream that is read again gives the rest or nothing, so a second reading is an error.
import { statSync } from 'node:fs';
import { isErrored, isReadable, Readable } from 'node:stream';
import { type FileInfo, MillraceError } from '@millrace/core';
import { identityOf, isDevicePath } from '@millrace/files/platform';

export type Values = Iterable<unknown> | AsyncIterable<unknown>;

/** The streams and iterators that some job has begun to read, and the sources that have opened a named pipe. */
const spent = new WeakSet<object>();
/** Async iterables that have given a job records. */
const fruitful = new WeakSet<object>();
/** By identity, the pipes without a name that some job has opened, as `<(command)` makes them. */
const spentPipes = new Set<string>();

const isStream = (values: Values) => 'pipe' in values || 'getReader' in values || 'emit' in values;

/** An iterator or a stream, as opposed to a collection. */
export function isReadOnce(values: Values): boolean {
  return 'next' in values || !(Symbol.iterator in values);
}

function readTwice(operator: string): MillraceError {
  const message = `${operator} reads a stream or iterator that has already been read. Add cache(), or pass an array.`;
  return new MillraceError('INPUT_CHANGED', message, { operator });
}

function claim(stream: object, operator: string): void {
  if (spent.has(stream)) throw readTwice(operator);
  spent.add(stream);
}

/** The records of an iterable, unless it hands out an iterator that has been read before. */
export function iterateOnce(values: Iterable<unknown>, operator: string): Iterable<unknown> {
  const iterator = values[Symbol.iterator]();
  claim(iterator, operator);
  return { [Symbol.iterator]: () => iterator };
}

/** The same for an async iterable, which may also be a stream, or wrap one. */
export function streamOnce(values: AsyncIterable<unknown>, operator: string): AsyncIterable<unknown> {
  const stream = values as Readable;
  const isDrained = () => Readable.isDisturbed(stream) && isReadable(stream) === false && !isErrored(stream);
  if (isStream(values) && (spent.has(values) || isDrained())) throw readTwice(operator);
  const iterator = values[Symbol.asyncIterator]();
  claim(iterator, operator);
  if (isStream(values)) spent.add(values);
  return { [Symbol.asyncIterator]: () => iterator };
}

export function noteRecords(values: AsyncIterable<unknown>): void {
  fruitful.add(values);
}

/** For an async iterable that gave nothing. If it had records before, it wraps a stream. */
export function refuseIfDrained(values: AsyncIterable<unknown>, operator: string): void {
  if (fruitful.has(values)) throw readTwice(operator);
}

/**
 * Refuses the pipes among a source's files that have been read before. A named pipe may get a new writer, so another
 * source may read it in another job. `inThisJob` has the pipes of the job's other sources.
 */
export function claimPipes(source: object, files: readonly FileInfo[], inThisJob: Set<string>): void {
  const again = spent.has(source);
  for (const { path, size } of files) {
    if (size !== null || (path !== '-' && !statSync(path, { throwIfNoEntry: false })?.isFIFO())) continue;
    const identity = path === '-' ? path : identityOf(path);
    if (again || inThisJob.has(identity) || spentPipes.has(identity)) {
      const what = path === '-' ? 'Standard input' : `The pipe ${path}`;
      const message = `${what} has already been read. To use it more than once, read it in one place and add cache().`;
      throw new MillraceError('INPUT_CHANGED', message, { file: path });
    }
    spent.add(source);
    inThisJob.add(identity);
    if (isDevicePath(path) && !path.startsWith('/dev/shm/')) spentPipes.add(identity);
  }
}
