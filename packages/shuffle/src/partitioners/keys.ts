import { keyBytes } from '@millrace/codec';
import { MillraceError } from '@millrace/core';

/** The canonical bytes of a key as a user gives it: an array is a key of several parts. */
export function bytesOfKey(key: unknown, descending?: readonly boolean[]): Uint8Array {
  return keyBytes(Array.isArray(key) ? key : [key], descending);
}

export function checkCount(n: number): void {
  if (Number.isInteger(n) && n >= 1 && n < 2 ** 31) return;
  throw new MillraceError('BAD_OPTION', `The number of partitions is ${n}. It must be a whole number from 1 up.`);
}
