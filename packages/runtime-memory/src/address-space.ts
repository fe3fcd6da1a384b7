import { formatSize, MillraceError } from '@millrace/core';

/** Runs a step that maps about `bytes` of memory, which costs nothing until it is touched, but may be forbidden. */
export function reserving<T>(bytes: number, step: () => T): T {
  try {
    return step();
  } catch (cause) {
    if (!(cause instanceof RangeError)) throw cause;
    const message =
      `The system refused ${formatSize(bytes)} of address space, most of which would never be touched. ` +
      'Lift the limit (ulimit -v, or vm.overcommit_memory=2), and bound the job with `memory` instead.';
    throw new MillraceError('OUT_OF_MEMORY', message, { cause });
  }
}
