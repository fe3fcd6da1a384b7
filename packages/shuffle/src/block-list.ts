const FIRST_BLOCKS = 16;
const MOST_BLOCKS = 2 ** 16;

/** Where blocks lie, in the order of writing. Sorting these entries sorts the blocks without moving a byte. */
export class BlockList {
  addresses = new Int32Array(FIRST_BLOCKS);
  lengths = new Int32Array(FIRST_BLOCKS);
  partitions = new Int32Array(FIRST_BLOCKS);
  length = 0;
  #capacity = FIRST_BLOCKS;
  /** One flush of a writer's rows comes in order already. */
  inOrder = true;

  /** Whether the list's owner must now write the blocks out, so that the entries' memory stays small. */
  get full(): boolean {
    return this.length === MOST_BLOCKS;
  }

  /** Whether a block of this partition would leave the list in order. */
  ascendsTo(partition: number): boolean {
    return this.inOrder && (this.length === 0 || partition >= this.partitions[this.length - 1]);
  }

  add(partition: number, address: number, length: number): void {
    this.inOrder = this.ascendsTo(partition);
    const at = this.length++;
    if (at === this.#capacity) {
      this.#capacity *= 2;
      this.addresses = doubled(this.addresses);
      this.lengths = doubled(this.lengths);
      this.partitions = doubled(this.partitions);
    }
    this.partitions[at] = partition;
    this.addresses[at] = address;
    this.lengths[at] = length;
  }

  /** The entries' numbers, by partition and then by order of writing. */
  byPartition(): Int32Array {
    const { length, partitions } = this;
    const order = new Int32Array(length);
    if (this.inOrder) {
      for (let i = 0; i < length; i++) order[i] = i;
      return order;
    }
    // Packed as [ number ][ partition ], the two sort as one little-endian integer, with no comparator to call.
    const packed = new Int32Array(length * 2);
    for (let i = 0; i < length; i++) {
      packed[i * 2] = i;
      packed[i * 2 + 1] = partitions[i];
    }
    new BigUint64Array(packed.buffer).sort();
    for (let i = 0; i < length; i++) order[i] = packed[i * 2];
    return order;
  }
}

function doubled(array: Int32Array): Int32Array<ArrayBuffer> {
  const longer = new Int32Array(array.length * 2);
  longer.set(array);
  return longer;
}
