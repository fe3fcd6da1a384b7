import type { Partitioner } from '@millrace/core';
import { checkCount } from '../partition-checks.ts';

/**
 * Deals records out in turn, whatever their keys. A map task starts at its own index, never at random: a retry then
 * deals the same records to the same partitions, and tasks with a record each do not all fill the first.
 */
export function roundRobinPartitioner(start = 0): Required<Partitioner> {
  let dealt = start;
  return {
    partition(_key, n) {
      checkCount(n);
      return dealt++ % n;
    },
    assign({ length }, n, out) {
      let next = dealt % n;
      for (let i = 0; i < length; i++) {
        out[i] = next;
        if (++next === n) next = 0;
      }
      dealt += length;
    },
  };
}
