import { describeOperator, formatSize, MiB, MillraceError, type Site } from '@millrace/core';

/** V8 ends the process, with no exception, when an array grows much past this. */
const MOST_RECORDS = 100_000_000;
/** The part of V8's limit that is for new objects, and cannot hold records for long, on Node 20. */
const YOUNG_GENERATION = 48 * MiB;
/** An array that grows is copied into one that is half as long again, at eight bytes an element. */
const GROWTH_PER_RECORD = 12;

/**
 * V8 gives only the sum of both generations, and the young one is larger in later versions. The difference is small
 * beside a default heap, but not beside one that a flag has made small.
 */
function oldGeneration(heapLimit: number): number {
  const flags = [process.env.NODE_OPTIONS, ...process.execArgv].join(' ');
  const given = [...flags.matchAll(/--max[-_]old[-_]space[-_]size=([1-9]\d*)/g)].at(-1);
  return Math.min(heapLimit - YOUNG_GENERATION, given ? Number(given[1]) * MiB : Infinity);
}

/** Gathers all records in one array. It fails while there is still enough heap left to report the error. */
export async function collect<T>(site: Site, stream: (forget: () => void) => AsyncIterable<unknown[]>): Promise<T[]> {
  const records: T[] = [];
  const chunks = stream(() => records.splice(0));
  const { getHeapStatistics } = await import('node:v8');
  const limit = oldGeneration(getHeapStatistics().heap_size_limit);
  let leastUsed = Infinity;
  for await (const chunk of chunks) {
    const used = getHeapStatistics().used_heap_size + records.length * GROWTH_PER_RECORD;
    leastUsed = Math.min(leastUsed, used);
    // A heap that was nearly full before is not the fault of a small result.
    const fillsHeap = used > limit * 0.8 && used - leastUsed > limit * 0.1;
    if (fillsHeap || records.length + chunk.length > MOST_RECORDS) {
      const operator = describeOperator(site);
      const room = fillsHeap ? `JavaScript's heap of ${formatSize(limit)}` : 'one array';
      const message =
        `${operator} has more records than fit in ${room}; it stopped after ${records.length}. ` +
        'Use write() or for await, which hold only a few at a time.';
      throw new MillraceError('OUT_OF_MEMORY', message, { operator });
    }
    for (const record of chunk) records.push(record as T);
  }
  return records;
}
