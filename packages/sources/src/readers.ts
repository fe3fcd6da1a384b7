import type { Arena } from '@millrace/columns';
import type { Format } from '@millrace/core';
import { CACHE, cacheReader } from './cached-set.ts';
import { RANGE, rangeReader } from './range-source.ts';
import { VALUES, valuesReader } from './values-source.ts';

/** The readers of sources that are not files. Their names cannot clash with a format's. */
export const OWN_READERS = new Map<string, Pick<Format<unknown, unknown, Arena>, 'read'>>([
  [RANGE, rangeReader],
  [VALUES, valuesReader],
  [CACHE, cacheReader],
]);
