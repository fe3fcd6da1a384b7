import { MillraceError } from '@millrace/core';

/** Refuses a number of partitions that no exchange can have. */
export function checkCount(n: number): void {
  if (Number.isInteger(n) && n >= 1 && n < 2 ** 31) return;
  throw new MillraceError('BAD_OPTION', `The number of partitions is ${n}. It must be a whole number from 1 up.`);
}

/** Refuses a block that no reader would ever ask for. */
export function checkPartition(partition: number, partitions: number): void {
  if (Number.isInteger(partition) && partition >= 0 && partition < partitions) return;
  throw new MillraceError('BAD_PARTITION', `A block was written to partition ${partition}, of ${partitions}.`);
}
