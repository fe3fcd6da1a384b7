import { describe, test } from 'vitest';
import { shuffleConformance } from '../../../testkit/src/conformance/index.ts';
import { shuffles } from '../index.ts';

describe.each(Object.entries(shuffles))('%s', (_name, factory) => {
  for (const { name, run } of shuffleConformance(factory)) test(name, run);
});
