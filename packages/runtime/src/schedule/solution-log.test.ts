import { expect, it } from 'vitest';
import { segmentsToMerge } from './solution-log.ts';

it.each([
  ['equal', () => 100],
  ['shrinking', (round) => Math.ceil(1e6 / round)],
  ['growing', (round) => round],
  ['uneven', (round) => 1 + ((round * 7919) % 1000)],
])('keeps few segments, and rewrites each byte few times, over 5,000 %s deltas', (_, sizeOf) => {
  const log = [];
  let [appended, rewritten, most] = [0, 0, 0];
  for (let round = 1; round <= 5000; round++) {
    log.push({ round, outputs: { bytes: sizeOf(round) } });
    appended += sizeOf(round);
    const count = segmentsToMerge(log);
    if (count > 0) {
      const bytes = log.splice(-count).reduce((sum, { outputs }) => sum + outputs.bytes, 0);
      log.push({ round, outputs: { bytes } });
      rewritten += bytes;
    }
    most = Math.max(most, log.length);
  }
  expect(most).toBeLessThan(2 * Math.log2(5000));
  expect(rewritten / appended).toBeLessThan(2 * Math.log2(5000));
});
