import { IS_LONG_RUN } from './seeds.fixture.ts';

export const ALL_THREAD_COUNTS = [1, 2, 3, 7];

/** `npm test` tries one thread and several, and `npm run test:seeds` every count. */
export const THREAD_COUNTS = IS_LONG_RUN ? ALL_THREAD_COUNTS : [1, 3];

/** A budget, in bytes, that is twice the least with which this many threads run. */
export const tightBudget = (threads: number) => threads * 512 * 1024;

/** A job on less than 1 MiB may stay on the calling thread. */
const FOR_WORKERS = 1_250_000;

/** Each number of threads, with room to spare and without. Rows of `ballast` bytes reach the workers, and spill if they should. */
export const SETTINGS = THREAD_COUNTS.flatMap((parallelism) =>
  [false, true].map((spills) => ({
    name: `on ${parallelism} threads, ${spills ? 'spilling' : 'in memory'}`,
    spills,
    ballast: Math.max(FOR_WORKERS, spills ? tightBudget(parallelism) : 0),
    options: { parallelism, memory: spills ? tightBudget(parallelism) : 2 ** 30 },
  })),
);
