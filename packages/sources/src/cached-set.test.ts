import { writeSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { Heap } from '@millrace/columns';
import { expect, it } from 'vitest';
import { CachedSet, portableScan } from './cached-set.ts';

it('gives its blocks back in splits, and refuses one in which a byte has changed', () => {
  const heap = new Heap();
  const set = new CachedSet(tmpdir(), heap);
  for (const text of ['one', 'two', 'three']) set.append(Buffer.from(text));
  const { format, bound } = set.bind({ rows: 3 });
  set.release();
  const splits = [...bound.scan({ bytes: 5 }).splits];
  const read = (split) => portableScan({ format, split }, heap).split.map(String);
  expect(splits.map(read)).toEqual([['one', 'two'], ['three']]);
  writeSync(splits[0].fd, 'T', 3);
  expect(() => read(splits[0])).toThrow('is not as it was written');
  expect(read(splits[1])).toEqual(['three']);
  bound.close();
});
