import { createHash } from 'node:crypto';
import { readdirSync, readFileSync, rmSync, statSync, truncateSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { isMillraceError, KiB, MiB, type ShuffleContext, type ShuffleFactory } from '@millrace/core';
import { type Check, demand, demandSame, randomBytes, seeded, suite } from './check.ts';
import { type CheckedMemory, ROOMY, TIGHT, withMemory } from './checked-memory.ts';

interface Written {
  readonly partition: number;
  readonly label: string;
}

interface MapTask {
  readonly output: unknown;
  readonly blocks: readonly Written[];
}

const digest = (block: Uint8Array) => createHash('md5').update(block).digest('hex');

/** One shuffle, with a record of all that was written. Each step uses a new manager, as another thread would. */
class Trial {
  readonly #manager: () => ReturnType<ShuffleFactory>;
  readonly #partitions: number;
  readonly #shuffle: number;
  readonly #random: (limit: number) => number;
  readonly #known = new Map<string, Written>();

  constructor(factory: ShuffleFactory, context: ShuffleContext, partitions: number, shuffle = 0) {
    this.#manager = () => factory(context);
    this.#partitions = partitions;
    this.#shuffle = shuffle;
    this.#random = seeded(partitions + shuffle);
  }

  /** Blocks of mixed sizes, for partitions in no order. */
  mixed(count: number, largest = 8 * KiB): [partition: number, size: number][] {
    return Array.from({ length: count }, () => [this.#random(this.#partitions), 8 + this.#random(largest)]);
  }

  start(map: number, attempt = 0) {
    const writer = this.#manager().writer({ shuffle: this.#shuffle, map, attempt }, this.#partitions);
    const blocks: Written[] = [];
    return {
      write: async (plan: readonly (readonly [partition: number, size: number])[]) => {
        for (const [partition, size] of plan) {
          // Half of each block compresses, and it starts at an odd address.
          const block = Buffer.alloc(size + 1).subarray(1);
          block.set(randomBytes(this.#random, Math.max(8, size >> 1)));
          const label = `block ${blocks.length} of map ${map}, attempt ${attempt}, for partition ${partition}`;
          blocks.push({ partition, label });
          this.#known.set(digest(block), { partition, label });
          await writer.write(partition, block);
          block.fill(0);
        }
      },
      commit: async (): Promise<MapTask> => ({ output: structuredClone(await writer.commit()), blocks }),
      abort: () => writer.abort(),
    };
  }

  async map(map: number, plan: readonly (readonly [number, number])[], attempt = 0): Promise<MapTask> {
    const writer = this.start(map, attempt);
    await writer.write(plan);
    return writer.commit();
  }

  async maps(count: number, blocks: number, largest?: number): Promise<MapTask[]> {
    const tasks: MapTask[] = [];
    // Map tasks finish in any order.
    for (let map = count - 1; map >= 0; map--) tasks[map] = await this.map(map, this.mixed(blocks, largest));
    return tasks;
  }

  reader(tasks: readonly MapTask[], from = 0, to = this.#partitions) {
    return this.#manager().reader(structuredClone(tasks.map((task) => task.output)), from, to);
  }

  /** Reads a range and checks it. Returns the blocks in the order in which they came. */
  async read(tasks: readonly MapTask[], from = 0, to = this.#partitions): Promise<string[]> {
    const got: Written[] = [];
    for await (const block of this.reader(tasks, from, to)) {
      const written = this.#known.get(digest(block));
      demand(written, `a block of ${block.length} bytes came back that was never written`);
      got.push(written);
    }
    const wanted = tasks.flatMap((task) => task.blocks).filter(({ partition }) => partition >= from && partition < to);
    const byPartition = (blocks: Written[]) => blocks.toSorted((a, b) => a.partition - b.partition).map((b) => b.label);
    demandSame(byPartition(got), byPartition(wanted));
    return got.map(({ label }) => label);
  }

  async release(tasks: readonly MapTask[]): Promise<void> {
    await this.#manager().release(tasks.map((task) => task.output));
  }
}

type Scenario = (trial: (partitions: number, shuffle?: number) => Trial) => Promise<void>;

const SCENARIOS: Record<string, Scenario> = {
  async 'gives each partition its blocks, by map and then as written'(open) {
    const trial = open(7);
    const tasks = await trial.maps(4, 80);
    for (let partition = 0; partition < 7; partition++) await trial.read(tasks, partition, partition + 1);
    await trial.release(tasks);
  },
  async 'reads any range of maps and partitions, the same way each time'(open) {
    const trial = open(12);
    const tasks = await trial.maps(5, 40);
    demandSame(await trial.read(tasks), await trial.read(tasks));
    await trial.read(tasks.slice(1, 4), 3, 9);
    await trial.read(tasks.slice(4), 11, 12);
    await trial.read(tasks, 5, 5);
    await trial.read([]);
    await trial.release(tasks);
  },
  async 'takes empty tasks, empty partitions and very large blocks'(open) {
    const trial = open(5);
    const sizes = [8, 64 * KiB, 2 * MiB + 1, 9].map((size) => [3, size] as const);
    const tasks = [await trial.map(0, []), await trial.map(1, sizes), await trial.map(2, [[3, 8]])];
    for (const [from, to] of [
      [0, 5],
      [0, 3],
      [3, 4],
      [4, 5],
    ])
      await trial.read(tasks, from, to);
    await trial.release(tasks);
  },
  async 'takes one partition, or ten thousand'(open) {
    for (const partitions of [1, 10_000]) {
      const trial = open(partitions, partitions);
      const tasks = await trial.maps(2, 150, 100);
      await trial.read(tasks);
      await trial.read(tasks, partitions >> 1);
      await trial.release(tasks);
    }
  },
  async 'reads only the attempt that it is given'(open) {
    const trial = open(3);
    const [aborted, late, kept] = [0, 1, 2].map((attempt) => trial.start(0, attempt));
    for (const writer of [aborted, late, kept, late, aborted, kept]) await writer.write(trial.mixed(30));
    await aborted.abort();
    const [unused, task] = [await late.commit(), await kept.commit()];
    await trial.read([task]);
    await trial.release([unused]);
    await trial.read([task]);
    await trial.release([task]);
  },
  async 'keeps two shuffles apart'(open) {
    const [first, second] = [open(3, 1), open(3, 2)];
    const [firstTasks, secondTasks] = [await first.maps(2, 20), await second.maps(2, 20)];
    await first.read(firstTasks);
    await first.release(firstTasks);
    await second.read(secondTasks);
    await second.release(secondTasks);
  },
  async 'serves two readers at once, and one that stops early'(open) {
    const trial = open(4);
    const tasks = await trial.maps(3, 40);
    for await (const block of trial.reader(tasks)) {
      const before = digest(block);
      await trial.read(tasks, 1, 3);
      demand(digest(block) === before, 'one reader changed a block that another had lent');
      break;
    }
    await trial.release(tasks);
  },
};

function flipBytes(path: string): void {
  const bytes = readFileSync(path);
  for (let at = bytes.length >> 2; at < bytes.length; at += 997) bytes[at] ^= 1;
  writeFileSync(path, bytes);
}

const DAMAGE: Record<string, (path: string) => void> = {
  gone: (path) => rmSync(path),
  'cut short': (path) => truncateSync(path, statSync(path).size >> 1),
  zeroed: (path) => writeFileSync(path, Buffer.alloc(statSync(path).size)),
  changed: flipBytes,
};

function filesOf({ folder }: CheckedMemory): string[] {
  const paths = readdirSync(folder, { recursive: true, encoding: 'utf8' }).map((name) => join(folder, name));
  return paths.filter((path) => statSync(path).isFile());
}

/** Harms the files that the second of two map tasks made. The right blocks are a fine answer; wrong ones never are. */
async function survive(factory: ShuffleFactory, memory: CheckedMemory, harm: (path: string) => void): Promise<void> {
  const trial = new Trial(factory, { memory }, 3);
  const first = await trial.map(0, trial.mixed(10));
  const spared = new Set(filesOf(memory));
  const tasks = [first, await trial.map(1, trial.mixed(150))];
  for (const path of filesOf(memory)) if (!spared.has(path)) harm(path);
  await trial.read(tasks).catch((error) => {
    if (!isMillraceError(error) || error.code !== 'BLOCK_LOST') throw error;
    demand(error.place.map === 1, `BLOCK_LOST has place.map ${error.place.map}, but the damaged output is at 1`);
  });
  await trial.release(tasks);
}

/** What every shuffle manager must do: with room to spare, with next to none, and when its files are damaged. */
export function shuffleConformance(factory: ShuffleFactory, { compress = false } = {}): Check[] {
  const checks: Record<string, () => Promise<void>> = {};
  for (const [setting, share] of Object.entries({ 'in memory': ROOMY, 'under pressure': TIGHT })) {
    for (const [name, scenario] of Object.entries(SCENARIOS)) {
      checks[`${name} (${setting})`] = () =>
        withMemory(share, (memory) => scenario((n, shuffle) => new Trial(factory, { memory, compress }, n, shuffle)));
    }
  }
  for (const [how, harm] of Object.entries(DAMAGE)) {
    checks[`gives the right blocks or BLOCK_LOST when a file is ${how}`] = () =>
      withMemory(TIGHT, (memory) => survive((context) => factory({ ...context, compress }), memory, harm));
  }
  return suite(checks);
}
