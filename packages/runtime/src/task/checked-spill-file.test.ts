import { Heap } from '@millrace/columns';
import { checksumOf } from '@millrace/files';
import fc from 'fast-check';
import { expect, it } from 'vitest';
import { CheckedSpillFile } from './checked-spill-file.ts';

const heap = new Heap();

function inMemory() {
  const file = {
    bytes: Buffer.alloc(0),
    append(block) {
      file.bytes = Buffer.concat([file.bytes, block]);
      return file.bytes.length - block.length;
    },
    read: (into, position) => file.bytes.copy(into, 0, position),
  };
  return file;
}

it('refuses just the block of a spill file in which a bit has changed', () => {
  const check = (lengths, place) => {
    const disk = inMemory();
    const file = new CheckedSpillFile(disk, heap);
    const blocks = [...lengths, 1].map((length, i) => [file.append(Buffer.alloc(length, `block ${i}`)), length]);
    const changed = place % disk.bytes.length;
    disk.bytes[changed] ^= 1 << (place % 8);
    for (const [position, length] of blocks) {
      const read = () => file.read(new Uint8Array(length), position);
      if (position <= changed && changed < position + length) expect(read).toThrow('is not as it was written');
      else read();
    }
  };
  fc.assert(fc.property(fc.array(fc.oneof(fc.nat(100), fc.nat(100_000))), fc.nat(), check), { seed: 1 });
});

it('gives bytes the same checksum on the heap as off it, and leaves nothing allocated', () => {
  const check = (length, offset) => {
    const bytes = Buffer.alloc(length, 'some text');
    const address = heap.allocate(offset + length);
    const onHeap = heap.bytes.subarray(address + offset, address + offset + length);
    onHeap.set(bytes);
    expect(checksumOf(heap, onHeap)).toBe(checksumOf(heap, bytes));
    heap.free(address);
    expect(heap.used).toBe(0);
  };
  fc.assert(fc.property(fc.oneof(fc.nat(100), fc.nat(200_000)), fc.nat(15), check), { seed: 1 });
});
