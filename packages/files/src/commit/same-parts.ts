import { closeSync, fstatSync, openSync } from 'node:fs';
import { join, posix } from 'node:path';
import { readWhole } from '@millrace/codec';
import { KiB, pace } from '@millrace/core';
import { isMarked, partKindOf } from '../part-names.ts';

const CHUNK = 256 * KiB;

/** The names of some parts, and the folder that they are relative to. */
interface Parts {
  readonly root: string;
  readonly names: readonly string[];
}

async function haveSameBytes(paths: readonly [string, string], chunks: readonly Buffer[]): Promise<boolean> {
  const fds: number[] = [];
  try {
    for (const path of paths) fds.push(openSync(path, 'r'));
    const [size, other] = fds.map((fd) => fstatSync(fd).size);
    for (let at = 0; size === other && at < size; at += CHUNK) {
      const length = Math.min(CHUNK, size - at);
      if (!fds.every((fd, i) => readWhole(fd, chunks[i], 0, length, at))) return false;
      if (chunks[0].compare(chunks[1], 0, length, 0, length) !== 0) return false;
      await pace();
    }
    return size === other;
  } finally {
    for (const fd of fds) closeSync(fd);
  }
}

function byPartition(names: readonly string[]): Map<string, string[]> {
  const partitions = new Map<string, string[]>();
  for (const name of names.toSorted()) {
    partitions.get(posix.dirname(name))?.push(name) ?? partitions.set(posix.dirname(name), [name]);
  }
  return partitions;
}

/** The partitions whose new parts are just like the old ones, if those have one of `marks`. */
export async function unchangedPartitions(old: Parts, fresh: Parts, marks: readonly string[]): Promise<Set<string>> {
  const chunks = [Buffer.allocUnsafe(CHUNK), Buffer.allocUnsafe(CHUNK)];
  const held = byPartition(old.names);
  const unchanged = new Set<string>();
  for (const [partition, names] of byPartition(fresh.names)) {
    const before = held.get(partition) ?? [];
    let isSame = before.length === names.length && before.every((name) => isMarked(name, marks));
    for (let i = 0; isSame && i < names.length; i++) {
      isSame =
        partKindOf(before[i]) === partKindOf(names[i]) &&
        (await haveSameBytes([join(old.root, before[i]), join(fresh.root, names[i])], chunks));
    }
    if (isSame) unchanged.add(partition);
  }
  return unchanged;
}
