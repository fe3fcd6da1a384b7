import type { BlockRange, ExchangeSizes, NodeOf } from '@millrace/core';

/** A half-open range. */
export type Range = readonly [from: number, to: number];

/** An exchange as one `read` node sees it. The partitions of a forward exchange are its map tasks. */
export class PartitionedInput {
  readonly id: number;
  readonly as: NodeOf<'read'>['as'];
  readonly sizes: ExchangeSizes;
  readonly partitionBytes: readonly number[];
  readonly bytes: number;

  constructor(read: NodeOf<'read'>, sizes: ExchangeSizes) {
    this.id = read.id;
    this.as = read.as;
    this.sizes = sizes;
    const { exchange, maps } = sizes;
    this.partitionBytes =
      exchange.routing.kind === 'forward' ? maps.map((map) => map.bytes[0] ?? 0) : bytesByPartition(sizes);
    this.bytes = total(this.partitionBytes);
  }

  /** What each map task wrote to one partition. */
  bytesByMap(partition: number): number[] {
    return this.sizes.maps.map((map) => map.bytes[partition] ?? 0);
  }

  /** All the blocks of some partitions. */
  partitions(range: Range): BlockRange {
    if (this.sizes.exchange.routing.kind === 'forward') return { maps: range, partitions: [0, 1] };
    return { maps: [0, this.sizes.maps.length], partitions: range };
  }

  /** All the blocks of some map tasks. */
  maps(range: Range): BlockRange {
    return { maps: range, partitions: [0, this.sizes.exchange.partitions] };
  }

  whole(): BlockRange {
    return this.maps([0, this.sizes.maps.length]);
  }
}

function bytesByPartition({ exchange, maps }: ExchangeSizes): number[] {
  const sums = new Float64Array(exchange.partitions);
  for (const { bytes } of maps) for (let at = 0; at < bytes.length; at++) sums[at] += bytes[at] ?? 0;
  return Array.from(sums);
}

export function total(amounts: readonly number[]): number {
  return amounts.reduce((sum, amount) => sum + amount, 0);
}
