import { randomUUID } from 'node:crypto';
import { rmSync } from 'node:fs';
import { join } from 'node:path';
import type { PartStaging, PartWriter } from '@millrace/core';
import { codeOf } from '../io-failed.ts';
import { plainFile } from './output-files.ts';

/** Where tasks write the parts of a local folder: each under a random name, until the coordinator gives it its own. */
export interface LocalStaging extends PartStaging {
  readonly folder: string;
  /** Each part is flushed to the disk. */
  readonly durable: boolean;
}

/** The staging folder's name is unique, so a machine that cannot enter it does not share this disk. */
export function createPart({ path, folder, durable }: LocalStaging, name: string): PartWriter | undefined {
  const handle = randomUUID();
  let file: ReturnType<typeof plainFile>;
  try {
    file = plainFile(join(path, name), join(folder, handle), durable);
  } catch (error) {
    if (['ENOENT', 'EACCES', 'EROFS'].includes(codeOf((error as Error).cause) ?? '')) return undefined;
    throw error;
  }
  return {
    append: file.append,
    finish: () => file.commit().then(() => handle),
    abort() {
      file.abort();
      rmSync(join(folder, handle), { force: true });
    },
  };
}
