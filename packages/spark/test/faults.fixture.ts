// A job module whose functions misbehave. They keep notes in `folder`, which all processes share.
import { appendFileSync, existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { count, counter, range } from 'millrace';

export const ROWS = 20_000;

export default ([fault, folder]) => {
  const isFirst = (name) => {
    try {
      writeFileSync(join(folder, name), '', { flag: 'wx' });
      return true;
    } catch {
      return false;
    }
  };
  const mapped = counter('mapped');
  const log = join(folder, 'map tasks');
  const map = (keyOf) => (id) => {
    mapped.add(1);
    if (id % 1000 === 0) appendFileSync(log, `${process.ppid}\n`);
    return { id, key: keyOf(id) };
  };
  /** Waits until one partition has been read whole, and then kills an executor that holds map outputs. */
  function* killExecutor(rows) {
    const holdsMaps = readFileSync(log, 'utf8').split('\n').includes(String(process.ppid));
    if (holdsMaps && existsSync(join(folder, 'read')) && isFirst('killed')) {
      process.kill(process.ppid, 'SIGKILL');
      for (;;);
    }
    // Any other executor stands back, or it might take all the tasks that are left.
    while (!holdsMaps && existsSync(join(folder, 'read')) && !existsSync(join(folder, 'killed'))) {
      Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 50);
    }
    yield* rows;
    isFirst('read');
  }
  const tally = (set) => set.groupBy('id').aggregate({ n: count() });
  const rows = (keyOf) => range(ROWS).map(map(keyOf)).partitionByHash('key', 6);

  switch (fault) {
    case 'node dies':
      return tally(
        range(ROWS)
          .map((id) => {
            if (id === ROWS - 1 && isFirst('killed map')) process.kill(process.pid, 'SIGKILL');
            return map((id) => id % 97)(id);
          })
          .partitionByHash('key', 3)
          .map((row) => (row.id === 12_345 && isFirst('killed reduce') ? process.exit(0) : row)),
      );
    case 'executor dies':
      return tally(rows((id) => id % 97).mapPartition(killExecutor));
    case 'executor dies after random keys':
      return tally(rows(() => Math.random()).mapPartition(killExecutor));
    case 'throws':
      return range(10).map(function brittle(n) {
        console.log('A function may print.');
        if (n === 7) throw new RangeError('seven');
        return n;
      });
    case 'hangs':
      return range(1).map(() => {
        writeFileSync(join(folder, 'pids'), `${process.pid} ${process.ppid}`);
        for (;;);
      });
  }
};
