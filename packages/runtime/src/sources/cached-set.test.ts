import { writeSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { expect, it } from 'vitest';
import { CachedSet, portableScan } from './cached-set.ts';

it('gives its blocks back in splits, and refuses one in which a byte has changed', () => {
  const set = new CachedSet(tmpdir());
  for (const text of ['one', 'two', 'three']) set.append(Buffer.from(text));
  const { format, bound } = set.bind({ rows: 3 });
  set.release();
  const splits = [...bound.scan({ bytes: 5 }).splits];
  const read = (split) => portableScan({ format, split }).split.map(String);
  expect(splits.map(read)).toEqual([['one', 'two'], ['three']]);
  writeSync(splits[0].fd, 'T', 3);
  expect(() => read(splits[0])).toThrow('is not as it was written');
  expect(read(splits[1])).toEqual(['three']);
  bound.close();
});
