import { inspect } from 'node:util';
import { functionFailed, MillraceError, type Partitioner } from '@millrace/core';

const BRIEF = { breakLength: Infinity, depth: 1, maxArrayLength: 10, maxStringLength: 100 };

/** Guards a user's partitioner, so that a result out of range is an error that says `name`, and never a lost row. */
export function customPartitioner(own: Partitioner | Partitioner['partition'], name: string): Partitioner {
  const inner = typeof own === 'function' ? { partition: own } : own;
  const outOfRange = (result: unknown, n: number, subject: string) =>
    new MillraceError(
      'BAD_PARTITION',
      `The partitioner of ${name} gave ${inspect(result, BRIEF)} for ${subject}. It must give a whole number from 0 to ${n - 1}.`,
      { operator: name },
    );

  const partition: Partitioner['partition'] = (key, n) => {
    let result: number;
    try {
      result = inner.partition(key, n);
    } catch (error) {
      throw functionFailed(name, error);
    }
    if (Number.isInteger(result) && result >= 0 && result < n) return result;
    throw outOfRange(result, n, `the key ${inspect(key, BRIEF)}`);
  };

  const assign: Partitioner['assign'] = (keys, n, out) => {
    // A row that it skips must not pass with the last batch's answer.
    out.fill(-1, 0, keys.length);
    try {
      inner.assign?.(keys, n, out);
    } catch (error) {
      throw functionFailed(name, error);
    }
    for (let i = 0; i < keys.length; i++) if (out[i] < 0 || out[i] >= n) throw outOfRange(out[i], n, 'a key');
  };

  return inner.assign ? { partition, assign } : { partition };
}
