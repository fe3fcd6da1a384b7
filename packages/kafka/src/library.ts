import { MillraceError } from '@millrace/core';
import type * as Client from '@platformatic/kafka';
import { unsnappy } from './snappy.ts';
import { varint64 } from './varint.ts';

export type Library = typeof Client;

const CURE = 'npm install @platformatic/kafka@1.34';

let loading: Promise<Library> | undefined;

/** Patches two bugs of version 1.34 that no option avoids. Neither patch changes what worked before. */
function mend({ compressionsAlgorithms: { snappy }, Writer }: Library): void {
  // It reads only plain snappy blocks, and so nothing that the Java client has compressed.
  const plain = snappy.decompressSync;
  Object.assign(snappy, { decompressSync: (data: Buffer) => unsnappy(data, plain) });
  // It writes 32 bits of the 64, and so garbles the time of a record that is 25 days from the first of its batch.
  Writer.prototype.appendVarInt64 = function (value, append = true) {
    return append ? this.append(varint64(value)) : this.prepend(varint64(value));
  };
}

async function load(): Promise<Library> {
  const library = await import('@platformatic/kafka').catch((cause: NodeJS.ErrnoException) => {
    if (cause.code !== 'ERR_MODULE_NOT_FOUND') throw cause;
    const message = `Kafka needs a client library. Install it beside millrace: ${CURE}`;
    throw new MillraceError('UNSUPPORTED', message, { cause });
  });
  // Any version may be installed beside millrace, but this package leans on the insides of these.
  const version = library.clientSoftwareVersion;
  const [major, minor] = String(version).split('.').map(Number);
  if (major !== 1 || minor < 34) {
    const message = `Kafka needs @platformatic/kafka 1.34 or a later 1.x, and ${version ?? 'another version'} is installed: ${CURE}`;
    throw new MillraceError('UNSUPPORTED', message);
  }
  mend(library);
  return library;
}

/** The client library, which is optional and slow to load. */
export function loadLibrary(): Promise<Library> {
  loading ??= load();
  return loading;
}
