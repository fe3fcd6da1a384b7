import { MillraceError } from '@millrace/core';
import type * as Client from '@platformatic/kafka';
import { unsnappy } from './snappy.ts';

export type Library = typeof Client;

let loading: Promise<Library> | undefined;

async function load(): Promise<Library> {
  const library = await import('@platformatic/kafka').catch((cause: NodeJS.ErrnoException) => {
    if (cause.code !== 'ERR_MODULE_NOT_FOUND') throw cause;
    const message = 'Kafka needs a client library. Install it beside millrace: npm install @platformatic/kafka@1.34';
    throw new MillraceError('UNSUPPORTED', message, { cause });
  });
  // The library knows only plain snappy blocks, and its table of codecs is the one place to teach it the Java client's.
  const { snappy } = library.compressionsAlgorithms;
  const plain = snappy.decompressSync;
  Object.assign(snappy, { decompressSync: (data: Buffer) => unsnappy(data, plain) });
  return library;
}

/** The client library, which is optional and slow to load. */
export function loadLibrary(): Promise<Library> {
  loading ??= load();
  return loading;
}
