import { MillraceError } from '@millrace/core';

const MOST_BLOCKS = 2 ** 16;

export function checkPartition(partition: number, partitions: number): void {
  if (Number.isInteger(partition) && partition >= 0 && partition < partitions) return;
  throw new MillraceError('BAD_PARTITION', `A block was written to partition ${partition}, of ${partitions}.`);
}

/** Where blocks lie, in the order of writing. Sorting these entries sorts the blocks without moving a byte. */
export class BlockList {
  readonly addresses: number[] = [];
  readonly lengths: number[] = [];
  readonly partitions: number[] = [];

  get length(): number {
    return this.partitions.length;
  }

  get full(): boolean {
    return this.length === MOST_BLOCKS;
  }

  add(partition: number, address: number, length: number): void {
    this.partitions.push(partition);
    this.addresses.push(address);
    this.lengths.push(length);
  }

  /** The entries' numbers, by partition and then by order of writing. The two are packed, to sort as plain numbers. */
  byPartition(): Int32Array {
    const packed = new Float64Array(this.length);
    for (let i = 0; i < packed.length; i++) packed[i] = this.partitions[i] * MOST_BLOCKS + i;
    packed.sort();
    const order = new Int32Array(packed.length);
    for (let i = 0; i < packed.length; i++) order[i] = packed[i] & (MOST_BLOCKS - 1);
    return order;
  }
}
