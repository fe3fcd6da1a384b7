import { BATCH_ROWS, KiB, MiB, type Sorter, type SorterFactory, type Spans } from '@millrace/core';
import { type Check, demand, demandSame, randomBytes, seeded, suite } from './check.ts';
import { ROOMY, TIGHT, withMemory } from './checked-memory.ts';
import { type AnyCodec, workbench } from './workbench.ts';

type Random = (limit: number) => number;
interface Item {
  readonly key: Buffer;
  readonly row: Buffer;
}

const counting = (i: number) => Buffer.from(String(i).padStart(8, '0'));
/** No key may begin another, so these end in a byte that is nowhere else in them. */
const ended = (bytes: Buffer) => Buffer.from([...bytes.map((byte) => byte || 1), 0]);

const KEYS: Record<string, (i: number, random: Random) => Buffer> = {
  'random keys': (_i, random) => ended(randomBytes(random, random(20))),
  'keys that repeat, stably': (_i, random) => Buffer.of(random(3) * 127),
  'keys with a long common prefix': (_i, random) => Buffer.concat([Buffer.alloc(40, 255), randomBytes(random, 2)]),
  'keys in order': (i) => counting(i),
  'keys in reverse order, with ties': (i) => counting(99_999 - (i >> 1)),
};

/** The spans share a buffer, on the heap if there is one, and lie in it backwards. */
function spansOf(items: readonly Buffer[], arena: Allocator | undefined): Spans {
  const size = items.reduce((sum, item) => sum + item.length, 0);
  const bytes = arena?.u8(size) ?? new Uint8Array(size);
  const [start, end] = [0, 1].map(() => arena?.i32(items.length) ?? new Int32Array(items.length));
  const data = new Uint8Array(bytes.buffer);
  let at = bytes.byteOffset + size;
  items.forEach((item, i) => {
    end[i] = at;
    at -= item.length;
    start[i] = at;
    data.set(item, at);
  });
  return { data, start, end };
}

interface Allocator {
  u8(length: number): Uint8Array;
  i32(length: number): Int32Array;
}

function addAll(sorter: Sorter, items: readonly Item[], arena: Allocator | undefined): void {
  for (let first = 0; first < items.length; first += 700) {
    const some = items.slice(first, first + 700);
    const [keys, rows] = (['key', 'row'] as const).map((part) =>
      spansOf(
        some.map((item) => item[part]),
        arena,
      ),
    );
    sorter.add(keys, rows, some.length);
    for (const { data, start, end } of [keys, rows]) data.fill(0, start[some.length - 1], end[0]);
  }
}

const describe = (key: Uint8Array, row: Uint8Array) =>
  `row ${Buffer.from(row).toString('latin1')} with key ${Buffer.from(key).toString('hex')}`;

function drain(sorter: Sorter): string[] {
  const got: string[] = [];
  const item = ({ data, start, end }: Spans, i: number) => data.subarray(start[i], end[i]);
  for (let out = sorter.next(); out; out = sorter.next()) {
    demand(out.length >= 1 && out.length <= BATCH_ROWS, `it gave ${out.length} rows at once`);
    for (let i = 0; i < out.length; i++) got.push(describe(item(out.keys, i), item(out.rows, i)));
  }
  return got;
}

function itemsOf(count: number, keyOf: (typeof KEYS)[string], rowBytes = (_i: number) => 60): Item[] {
  const random = seeded(count);
  return Array.from({ length: count }, (_, i) => ({
    key: keyOf(i, random),
    row: Buffer.from(String(i).padEnd(rowBytes(i), '.')),
  }));
}

/** What every sorter must do. One that works in the arena needs `@millrace/codec` as `codec`. */
// biome-ignore lint/suspicious/noExplicitAny: it is the codec's arena, whose type the test kit does not import.
export function sorterConformance(factory: SorterFactory<any>, { codec }: { codec?: AnyCodec } = {}): Check[] {
  const trial = (share: number, items: readonly Item[], finish: (sorter: Sorter, spilled: () => number) => void) =>
    withMemory(share, (memory) => {
      const arena = codec && workbench(codec).arena;
      const sorter = factory({ memory, arena });
      try {
        addAll(sorter, items, arena);
        finish(sorter, () => memory.spilledBytes);
      } finally {
        sorter.close();
        arena?.close();
      }
    });
  const sorts = (share: number, items: readonly Item[]) =>
    trial(share, items, (sorter) => {
      const expected = items.toSorted((a, b) => Buffer.compare(a.key, b.key));
      demandSame(
        drain(sorter),
        expected.map(({ key, row }) => describe(key, row)),
      );
    });

  const checks: Record<string, () => Promise<void>> = {};
  const random = KEYS['random keys'];
  for (const [setting, share] of Object.entries({ 'in memory': ROOMY, 'under pressure': TIGHT })) {
    for (const [name, keyOf] of Object.entries(KEYS)) {
      checks[`sorts ${name} (${setting})`] = () => sorts(share, itemsOf(5000, keyOf));
    }
    checks[`sorts nothing, one row, and a huge row among small ones (${setting})`] = async () => {
      for (const count of [0, 1, 50])
        await sorts(
          share,
          itemsOf(count, random, (i) => (i === 20 ? MiB : 10)),
        );
    };
    checks[`sorts rows that are empty (${setting})`] = () =>
      sorts(
        share,
        itemsOf(20_000, random).map(({ key, row }, i) => ({ key, row: i % 9 === 0 ? row : row.subarray(0, 0) })),
      );
    checks[`gives everything back when it is closed early (${setting})`] = () =>
      trial(share, itemsOf(5000, random), (sorter) => sorter.next());
  }
  checks['spills when its reservation is refused'] = () =>
    trial(
      TIGHT,
      itemsOf(4000, random, () => KiB),
      (_sorter, spilled) => {
        demand(spilled() > 0, 'it held sixteen times its share, and spilled nothing');
      },
    );
  return suite(checks);
}
