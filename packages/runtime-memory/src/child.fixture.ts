// Runs in other processes and threads, for the tests that need those.
import { isMainThread, parentPort, workerData } from 'node:worker_threads';
import { attachBudget, localMemory } from './index.ts';

if (isMainThread) {
  const [mode, tempDir] = process.argv.slice(2);
  const { memory } = localMemory({ bytes: '1MiB', tempDir });
  const files = Array.from({ length: mode === 'many' ? 1000 : 1 }, () => memory.spillFile());
  for (const [i, file] of files.entries()) file.append(Uint8Array.of(i));
  const into = new Uint8Array(1);
  const intact = files.filter((file, i) => {
    file.read(into, 0);
    return into[0] === i % 256;
  });
  console.log(intact.length);
  if (mode === 'throw') throw new Error('on purpose');
  if (mode === 'wait') setInterval(() => {}, 1000);
} else {
  const memory = attachBudget(workerData.handle);
  const reservation = memory.reserve('churn');
  let clashes = 0;
  for (let round = 0; round < 10_000; round++) {
    const pages = [reservation.page(), reservation.page()].filter((page) => page !== null);
    for (const page of pages) memory.view(page)[0] = workerData.mark;
    for (const page of pages) {
      if (memory.view(page)[0] !== workerData.mark) clashes++;
      memory.free(page);
    }
  }
  let kept = reservation.page();
  while (kept === null) kept = reservation.page();
  memory.view(kept).fill(workerData.mark);
  memory.close();
  parentPort.postMessage({ clashes, kept });
}
