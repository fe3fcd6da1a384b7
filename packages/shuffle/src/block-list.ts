import { MillraceError } from '@millrace/core';

const FIRST_BLOCKS = 16;
const MOST_BLOCKS = 2 ** 16;

export function checkPartition(partition: number, partitions: number): void {
  if (Number.isInteger(partition) && partition >= 0 && partition < partitions) return;
  throw new MillraceError('BAD_PARTITION', `A block was written to partition ${partition}, of ${partitions}.`);
}

/** Where blocks lie, in the order of writing. Sorting these entries sorts the blocks without moving a byte. */
export class BlockList {
  addresses = new Int32Array(FIRST_BLOCKS);
  lengths = new Int32Array(FIRST_BLOCKS);
  partitions = new Int32Array(FIRST_BLOCKS);
  length = 0;
  /** One flush of a writer's rows comes in order already. */
  #inOrder = true;

  get full(): boolean {
    return this.length === MOST_BLOCKS;
  }

  add(partition: number, address: number, length: number): void {
    const at = this.length++;
    if (at === this.partitions.length) {
      this.addresses = doubled(this.addresses);
      this.lengths = doubled(this.lengths);
      this.partitions = doubled(this.partitions);
    }
    if (at > 0 && partition < this.partitions[at - 1]) this.#inOrder = false;
    this.partitions[at] = partition;
    this.addresses[at] = address;
    this.lengths[at] = length;
  }

  /** The entries' numbers, by partition and then by order of writing. The two are packed, to sort as plain numbers. */
  byPartition(): Int32Array {
    const packed = new Float64Array(this.length);
    for (let i = 0; i < packed.length; i++) packed[i] = this.partitions[i] * MOST_BLOCKS + i;
    if (!this.#inOrder) packed.sort();
    const order = new Int32Array(packed.length);
    for (let i = 0; i < packed.length; i++) order[i] = packed[i] & (MOST_BLOCKS - 1);
    return order;
  }
}

function doubled(array: Int32Array): Int32Array<ArrayBuffer> {
  const longer = new Int32Array(array.length * 2);
  longer.set(array);
  return longer;
}
