import { appendFileSync, closeSync, mkdtempSync, openSync, readdirSync, readSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { KiB, type MemoryManager, MiB, type Reservation, type SpillFile } from '@millrace/core';
import { demand } from './check.ts';

export const ROOMY = 256 * MiB;
export const TIGHT = 256 * KiB;

/** A plain memory manager that refuses as the real one does, and can say what was never given back. */
export class CheckedMemory implements MemoryManager {
  readonly share: number;
  readonly pageSize = 32 * KiB;
  readonly folder = mkdtempSync(join(tmpdir(), 'millrace-conformance-'));
  spilledBytes = 0;
  readonly #claims = new Set<{ name: string; bytes: number }>();
  readonly #pages = new Map<number, Uint8Array>();
  #named = 0;

  constructor(share: number) {
    this.share = share;
  }

  reserve(name: string): Reservation {
    const claim = { name, bytes: 0 };
    this.#claims.add(claim);
    return {
      resize: (bytes) => {
        const total = [...this.#claims].reduce((sum, other) => sum + other.bytes, bytes - claim.bytes);
        if (bytes > Math.max(claim.bytes, 64 * KiB) && total > this.share) return false;
        claim.bytes = bytes;
        return true;
      },
      page: () => {
        if (this.#pages.size * this.pageSize >= this.share) return null;
        this.#pages.set(++this.#named, new Uint8Array(new SharedArrayBuffer(this.pageSize)).fill(0xaa));
        return this.#named;
      },
      close: () => void this.#claims.delete(claim),
    };
  }

  view(page: number): Uint8Array {
    const bytes = this.#pages.get(page);
    demand(bytes, `page ${page} was used when it was not held`);
    return bytes;
  }

  free(page: number): void {
    this.view(page).fill(0xdd);
    this.#pages.delete(page);
  }

  tempPath(): string {
    return join(this.folder, String(++this.#named));
  }

  spillFile(): SpillFile {
    const path = this.tempPath();
    const file = {
      size: 0,
      append: (bytes: Uint8Array) => {
        appendFileSync(path, bytes);
        this.countSpill(bytes.length);
        file.size += bytes.length;
        return file.size - bytes.length;
      },
      read(into: Uint8Array, position: number) {
        if (into.length === 0) return;
        const fd = openSync(path, 'r');
        const count = readSync(fd, into, 0, into.length, position);
        closeSync(fd);
        demand(count === into.length, 'a spill file was read past its end');
      },
      close: () => rmSync(path, { force: true }),
    };
    return file;
  }

  countSpill(bytes: number): void {
    this.spilledBytes += bytes;
  }

  demandAllBack(): void {
    const names = [...this.#claims].map(({ name }) => name);
    demand(names.length === 0, `reservations were left open: ${names.join(', ')}`);
    demand(this.#pages.size === 0, `${this.#pages.size} pages were not freed`);
    const files = readdirSync(this.folder);
    demand(files.length === 0, `${files.length} temporary files were left`);
  }
}

/** Runs `work`, and then checks that it gave everything back. */
export async function withMemory(share: number, work: (memory: CheckedMemory) => Promise<void> | void): Promise<void> {
  const memory = new CheckedMemory(share);
  try {
    await work(memory);
    memory.demandAllBack();
  } finally {
    rmSync(memory.folder, { recursive: true, force: true });
  }
}
