import { appendFileSync, rmSync } from 'node:fs';
import { crc32 } from 'node:zlib';
import type { MemoryManager } from '@millrace/core';

/** A result task's bytes on the coordinator's disk, where they wait for their turn at the sink. */
export class ResultFile {
  path: string | undefined;
  checksum = 0;

  append(bytes: Uint8Array, memory: MemoryManager): void {
    this.path ??= memory.tempPath();
    appendFileSync(this.path, bytes, { mode: 0o600 });
    this.checksum = crc32(bytes, this.checksum);
  }

  remove(): void {
    if (this.path) rmSync(this.path, { force: true });
  }
}
