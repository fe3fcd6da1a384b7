const MAGIC = Buffer.from('\x82SNAPPY\0', 'latin1');
/** The magic and two version numbers. */
const HEADER_BYTES = 16;
const LENGTH_BYTES = 4;

/**
 * Undoes snappy as any producer writes it. librdkafka sends one plain block. The Java client sends a header, and then
 * blocks that each follow their length.
 */
export function unsnappy(data: Buffer, inflateBlock: (block: Buffer) => Buffer): Buffer {
  if (!MAGIC.equals(data.subarray(0, MAGIC.length))) return inflateBlock(data);
  const blocks: Buffer[] = [];
  for (let at = HEADER_BYTES; at < data.length; ) {
    const start = at + LENGTH_BYTES;
    at = start + data.readUInt32BE(at);
    blocks.push(inflateBlock(data.subarray(start, at)));
  }
  return Buffer.concat(blocks);
}
