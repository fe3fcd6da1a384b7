import { keyBytes } from '@millrace/codec';

/** The canonical bytes of a key as a user gives it: an array is a key of several parts. */
export function bytesOfKey(key: unknown, descending?: readonly boolean[]): Uint8Array {
  return keyBytes(Array.isArray(key) ? key : [key], descending);
}
