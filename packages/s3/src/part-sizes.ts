import { MiB } from '@millrace/core';

/** S3 takes up to this many parts, each of 5 MiB to 5 GiB but for the last. */
export const MOST_PARTS = 10_000;

const FIRST_SIZE = 8 * MiB;
const LARGEST_SIZE = 2000 * MiB;
const PARTS_A_SIZE = 1000;

/** An object's size is not known ahead, so parts start small and double, and still add up to more than 5 TiB. */
export function partSize(partsBefore: number): number {
  return Math.min(LARGEST_SIZE, FIRST_SIZE * 2 ** Math.floor(partsBefore / PARTS_A_SIZE));
}
