/** A signed 64-bit integer as Kafka writes it: zig-zagged, then seven bits to a byte, lowest first. */
export function varint64(value: bigint): Buffer {
  const bytes: number[] = [];
  let rest = (value << 1n) ^ (value >> 63n);
  for (; rest > 0x7fn; rest >>= 7n) bytes.push(Number(rest & 0x7fn) | 0x80);
  bytes.push(Number(rest));
  return Buffer.from(bytes);
}
