import { existsSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { onTestFinished } from 'vitest';

/** A path among the public test files, which are kept beside the repository. */
export const published = (path: string) => fileURLToPath(new URL(`../../shared/data/${path}`, import.meta.url));
export const lacks = (path: string) => !existsSync(published(path));
export const linesOf = (path: string) => readFileSync(published(path), 'utf8').trimEnd().split(/\r?\n/);

/** A folder that is removed when the test ends. */
export function scratchFolder(): string {
  const folder = mkdtempSync(join(tmpdir(), 'millrace-test-'));
  onTestFinished(() => rmSync(folder, { recursive: true, force: true }));
  return folder;
}

export function scratchFile(name: string, lines: readonly string[]): string {
  const path = join(scratchFolder(), name);
  writeFileSync(path, `${lines.join('\n')}\n`);
  return path;
}
