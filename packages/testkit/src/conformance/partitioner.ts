import { inspect } from 'node:util';
import { BATCH_ROWS, compareValues, type Partitioner } from '@millrace/core';
import { type Check, demand, seeded, suite } from './check.ts';
import { type AnyCodec, workbench } from './workbench.ts';

/** What a partitioner claims to do, which decides the checks that it has to pass. */
export interface PartitionerTraits {
  /** Keys that it is meant for. The default has every kind of value. */
  readonly keys?: readonly unknown[];
  /** Whether equal keys must meet, as they must for grouping. It is true unless said. */
  readonly keyed?: boolean;
  /** Whether lower keys must go to lower partitions. */
  readonly ordered?: boolean;
  /** `@millrace/codec`, which is needed to check a partitioner that has `assign`. */
  readonly codec?: AnyCodec;
}

const COUNTS = [1, 2, 7, 200, 10_000];

function everyKind(): unknown[] {
  const random = seeded(1);
  const numbers = [0, -0, NaN, Infinity, -Infinity, 5, 5n, -(2 ** 31), 2 ** 53, 2n ** 53n, 2n ** 53n + 1n, 0.5];
  const strings = ['', '5', 'null', '\0', 'z', '\uff5e', '\u{1f600}', '\ud800', '__proto__', 'x'.repeat(5000)];
  const others = [null, true, false, new Date(0), Uint8Array.of(0, 1), { a: 1, b: 2 }, { b: 2, a: 1 }];
  const usual = Array.from({ length: 600 }, (_, i) => (i % 2 ? random(300) - 150 : `key ${random(300)}`));
  return [...numbers, ...strings, ...others, ...usual];
}

/** What every partitioner must do. `make` gives a new one, as each task gets; `arena` is there if `codec` was given. */
export function partitionerConformance(
  // biome-ignore lint/suspicious/noExplicitAny: it is the codec's arena, whose type the test kit does not import.
  make: (context: { arena: any }) => Partitioner,
  { keys = everyKind(), keyed = true, ordered = false, codec }: PartitionerTraits = {},
): Check[] {
  const fresh = () => make({ arena: codec && workbench(codec).arena });
  const route = (some: readonly unknown[], n: number) => {
    const partitioner = fresh();
    return some.map((key) => partitioner.partition(key, n));
  };
  const show = (key: unknown) => inspect(key, { maxStringLength: 40 });

  const checks: Record<string, () => void> = {
    'gives a whole number from 0 to n - 1'() {
      for (const n of COUNTS) {
        route(keys, n).forEach((p, i) => {
          demand(Number.isInteger(p) && p >= 0 && p < n, `${show(keys[i])} went to ${p}, of ${n} partitions`);
        });
      }
    },
    'routes a retried task as it did the first time'() {
      for (const n of COUNTS) {
        const [first, again] = [route(keys, n), route(keys, n)];
        const at = first.findIndex((p, i) => p !== again[i]);
        demand(at < 0, `${show(keys[at])} went to ${first[at]} and then to ${again[at]}`);
      }
    },
    'assigns a batch as it would each key'() {
      if (!fresh().assign) return;
      demand(codec, 'it has assign, so the suite needs the codec option');
      for (const n of COUNTS) {
        const assigned = assignAll(codec, make, keys, n);
        route(keys, n).forEach((p, i) => {
          demand(assigned[i] === p, `${show(keys[i])} went to ${p} alone, but to ${assigned[i]} in a batch`);
        });
      }
    },
  };
  if (keyed || ordered) {
    checks[ordered ? 'sends lower keys to lower partitions' : 'sends equal keys to one partition'] = () => {
      const twice = [...keys, ...structuredClone(keys).toReversed()];
      for (const n of COUNTS) {
        const routed = route(twice, n).map((p, i) => ({ p, key: twice[i] }));
        routed.sort((a, b) => compareValues(a.key, b.key));
        for (let i = 1; i < routed.length; i++) {
          const [a, b] = [routed[i - 1], routed[i]];
          const fine = compareValues(a.key, b.key) === 0 ? a.p === b.p : !ordered || a.p <= b.p;
          demand(fine, `${show(a.key)} went to ${a.p}, but ${show(b.key)} to ${b.p}`);
        }
      }
    };
  }
  return suite(checks);
}

function assignAll(
  codec: AnyCodec,
  make: (context: { arena: unknown }) => Partitioner,
  keys: readonly unknown[],
  n: number,
) {
  const { arena, batches } = workbench(codec);
  const partitioner = make({ arena });
  const out: Int32Array = arena.i32(BATCH_ROWS);
  return keys.flatMap((_, first) => {
    if (first % 100 !== 0) return [];
    const rows = keys.slice(first, first + 100).map((key) => (Array.isArray(key) ? key : [key]));
    const order = rows[0].map((_part, index) => ({ by: { kind: 'index' as const, index }, descending: false }));
    const assigned: number[] = [];
    for (const batch of batches(rows)) {
      partitioner.assign?.(new codec.KeyEncoder(arena, order).keys(batch), n, out.fill(-1));
      assigned.push(...out.subarray(0, batch.length));
    }
    return assigned;
  });
}
