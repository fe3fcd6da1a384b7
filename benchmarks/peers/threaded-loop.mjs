// jobs/called-function.mjs by hand: each thread calls the function on its share of the lines, which are ASCII.
// Usage: node threaded-loop.mjs THREADS OUTPUT INPUT
import { once } from 'node:events';
import { openSync, readSync, statSync, writeFileSync } from 'node:fs';
import { isMainThread, parentPort, Worker, workerData } from 'node:worker_threads';
import { scoreLine } from '../jobs/score-line.mjs';

/** Sums the lines that begin at or after `start`, and before `end`. */
function sumShare({ input, start, end }) {
  const sums = new Map();
  const file = openSync(input);
  const buffer = Buffer.allocUnsafe(2 ** 16);
  const read = (at) => buffer.toString('latin1', 0, readSync(file, buffer, 0, buffer.length, at));
  let position = start === 0 ? 0 : start + read(start - 1).indexOf('\n');
  while (position < end) {
    for (const line of read(position).split('\n').slice(0, -1)) {
      if (position >= end) break;
      position += line.length + 1;
      const { bucket, vowels } = scoreLine(line);
      sums.set(bucket, (sums.get(bucket) ?? 0) + vowels);
    }
  }
  return sums;
}

if (isMainThread) {
  const [threads, output, input] = process.argv.slice(2);
  const cut = (i) => Math.floor((statSync(input).size * i) / Number(threads));
  const [own, ...others] = Array.from({ length: Number(threads) }, (_, i) => ({
    input,
    start: cut(i),
    end: cut(i + 1),
  }));
  const replies = others.map((share) => once(new Worker(import.meta.filename, { workerData: share }), 'message'));
  const sums = sumShare(own);
  for (const [part] of await Promise.all(replies)) {
    for (const [bucket, vowels] of part) sums.set(bucket, (sums.get(bucket) ?? 0) + vowels);
  }
  writeFileSync(output, [...sums].map((row) => `${row}\n`).join(''));
} else parentPort.postMessage(sumShare(workerData));
