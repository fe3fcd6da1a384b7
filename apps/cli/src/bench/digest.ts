import { createReadStream } from 'node:fs';
import { createInterface } from 'node:readline';
import { crc32 } from 'node:zlib';
import { ResultDigest } from '@millrace/testkit/measuring';

const STRING_OR_FRACTION = /"(?:[^"\\]|\\.)*"|-?\d+(?:\.\d+(?:e[-+]?\d+)?|e[-+]?\d+)/g;

/** Of files of JSON Lines, whose fractions count as inexact. With `ordered`, a row's place counts too. */
export async function digestOf(files: readonly { path: string; ordered: boolean }[]): Promise<ResultDigest> {
  const digest = new ResultDigest();
  for (const [file, { path, ordered }] of files.entries()) {
    for await (const line of createInterface({ input: createReadStream(path) })) {
      const fractions: number[] = [];
      const exact = line.replace(STRING_OR_FRACTION, (token) =>
        token.startsWith('"') ? token : `#${fractions.push(Number(token))}`,
      );
      digest.add(crc32(`${file} ${ordered ? digest.rows : ''} ${exact}`), fractions);
    }
  }
  return digest;
}
