import type { ShuffleFactory } from '@millrace/core';
import { bypassShuffle } from './bypass.ts';
import { memoryShuffle } from './memory.ts';
import { pushShuffle } from './push.ts';
import { sortShuffle } from './sort.ts';

/** The built-in shuffle managers, by name. All give the same blocks, and all are synchronous. */
export const shuffles: Readonly<Record<'memory' | 'bypass' | 'sort' | 'push', ShuffleFactory>> = {
  memory: memoryShuffle,
  bypass: bypassShuffle,
  sort: sortShuffle,
  push: pushShuffle,
};
