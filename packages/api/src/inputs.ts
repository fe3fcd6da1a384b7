import { types } from 'node:util';
import type { Contents, Site } from '@millrace/core';
import { badArgument, badCall } from './arguments.ts';
import { toPath } from './run-options.ts';

const ignore = () => {};

function toContents(given: unknown): Contents | undefined {
  if (typeof given !== 'object' || given === null) return undefined;
  if (ArrayBuffer.isView(given)) return new Uint8Array(given.buffer, given.byteOffset, given.byteLength);
  if (types.isAnyArrayBuffer(given)) return new Uint8Array(given);
  if (given instanceof Blob) return given;
  if (!(Symbol.asyncIterator in given)) return undefined;
  // An unhandled error before the job reads the stream would end the process. The job gets that error when it reads.
  (given as Partial<NodeJS.EventEmitter>).on?.('error', ignore);
  return given as Contents;
}

/** What a reader was given, with a name for each input that is no path. */
export function toInputs(site: Site, given: unknown): { paths: string[]; contents?: Map<string, Contents> } {
  const inputs: unknown[] = Array.isArray(given) ? given : [given];
  if (inputs.length === 0) throw badCall(site, 'needs at least one path, but got none.');
  const contents = new Map<string, Contents>();
  const paths = inputs.map((input, i) => {
    if (typeof input === 'string' || input instanceof URL) return toPath(site, input);
    const held = toContents(input);
    if (!held) throw badArgument(site, 'a path, a stream or bytes', input);
    const name = `<${Symbol.asyncIterator in held ? 'stream' : 'bytes'}${inputs.length > 1 ? ` ${i + 1}` : ''}>`;
    contents.set(name, held);
    return name;
  });
  return { paths, ...(contents.size > 0 && { contents }) };
}
