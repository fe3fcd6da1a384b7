import { keyBytes } from '@millrace/codec';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { hadoopPartitioner } from './hadoop.ts';

function assigned(parts, n) {
  const data = keyBytes(parts);
  const out = new Int32Array(1);
  hadoopPartitioner().assign({ length: 1, bytes: { data, start: [0], end: [data.length] } }, n, out);
  return out[0];
}

test("is Java's hash of signed bytes, for one key and for a batch", () => {
  const agrees = fc.property(fc.string({ unit: 'binary' }), fc.integer({ min: 1, max: 1000 }), (key, n) => {
    const hash = Int8Array.from(Buffer.from(key)).reduce((sum, byte) => sum * 31n + BigInt(byte), 1n);
    const part = Number(BigInt.asUintN(31, hash)) % n;
    expect([hadoopPartitioner().partition(key, n), assigned([key], n)]).toEqual([part, part]);
  });
  fc.assert(agrees, { seed: 1 });
});

test.each([[[1]], [[null]], [['a', 'b']]])('refuses the key %j', (parts) => {
  expect(() => assigned(parts, 2)).toThrow('one string');
});
