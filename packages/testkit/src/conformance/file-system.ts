import { type FileSystem, isMillraceError, KiB } from '@millrace/core';
import { type Check, demand, demandSame, randomBytes, seeded, suite } from './check.ts';

/** What every file system must do. `folder` is an empty one, as a path or URL, that the suite may write in. */
export function fileSystemConformance(files: FileSystem, folder: string): Check[] {
  const at = (name: string) => `${folder.replace(/\/$/, '')}/${name}`;
  const random = seeded(1);

  async function stage(path: string, blocks: readonly Uint8Array[]) {
    const file = await files.create(path);
    for (const block of blocks) {
      const lent = Uint8Array.from(block);
      await file.append(lent);
      lent.fill(0);
    }
    return file;
  }

  async function put(path: string, ...blocks: Uint8Array[]): Promise<void> {
    await (await stage(path, blocks)).commit();
  }

  /** A path that names nothing may give an empty list or FILE_NOT_FOUND. */
  const find = (path: string) =>
    files.list(path).catch((error) => {
      if (isMillraceError(error) && error.code === 'FILE_NOT_FOUND') return [];
      throw error;
    });

  async function demandHolds(path: string, expected: Uint8Array, from = 0): Promise<void> {
    const [info] = await find(path);
    demand(info?.size === expected.length, `${path} is listed with ${info?.size} bytes, not ${expected.length}`);
    const file = await files.open(info);
    try {
      const into = new Uint8Array(50_001).subarray(1);
      for (let position = from; ; ) {
        const count = await file.read(into, position);
        const right = Buffer.compare(into.subarray(0, count), expected.subarray(position, position + count)) === 0;
        demand(right, `${path} has the wrong bytes at ${position}`);
        demand(count > 0 || position >= expected.length, `${path} ended at ${position}`);
        if (count === 0) return;
        position += count;
      }
    } finally {
      await file.close();
    }
  }

  return suite({
    async 'reads back what was written, from any position'() {
      const blocks = [1, 70 * KiB, 0, 300 * KiB, 5].map((size) => randomBytes(random, size));
      await put(at('blocks'), ...blocks);
      const whole = Buffer.concat(blocks);
      for (const from of [0, 123_457, whole.length]) await demandHolds(at('blocks'), whole, from);
    },
    async 'makes an empty file'() {
      await put(at('empty'));
      await demandHolds(at('empty'), Buffer.alloc(0));
    },
    async 'shows nothing before a commit, or after an abort'() {
      const file = await stage(at('staged'), [randomBytes(random, 100)]);
      const early = await find(at('staged'));
      await file.abort();
      demand(early.length === 0, 'the file was listed before it was committed');
      demand((await find(at('staged'))).length === 0, 'the file was listed after it was aborted');
    },
    async 'replaces a file whole, with a new version'() {
      const [old, next] = [randomBytes(random, 200), randomBytes(random, 100)];
      await put(at('replaced'), old);
      const [before] = await find(at('replaced'));
      await (await stage(at('replaced'), [next])).abort();
      const file = await stage(at('replaced'), [next]);
      await demandHolds(at('replaced'), old);
      await file.commit();
      await demandHolds(at('replaced'), next);
      demand((await find(at('replaced')))[0].version !== before.version, 'its version did not change');
      const stale = await (async () => files.open(before))().catch(() => undefined);
      await stale?.close();
      demand(!stale, 'it opened a file that had changed since it was listed');
    },
    async 'lists a folder or a glob, by name'() {
      for (const name of ['b.csv', 'c.txt', 'a b.csv']) await put(at(`listed/${name}`), Buffer.from(name));
      const names = async (pattern: string) => (await find(at(pattern))).map(({ path }) => path.replace(/.*\//, ''));
      demandSame(await names('listed/'), ['a b.csv', 'b.csv', 'c.txt']);
      demandSame(await names('listed/*.csv'), ['a b.csv', 'b.csv']);
    },
  });
}
