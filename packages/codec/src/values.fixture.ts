import { Arena, Heap } from '@millrace/kernels';
import fc from 'fast-check';
import { expect } from 'vitest';

const heap = new Heap();

/** Runs `work` in an arena, and checks that closing that frees everything. */
export function inArena(work) {
  const arena = new Arena(heap);
  try {
    return work(arena);
  } finally {
    arena.close();
    expect(heap.used).toBe(0);
  }
}

const units = [
  '',
  'a',
  'b',
  '\0',
  'é',
  '\uFF5E',
  '\uFFFD',
  '\u{1F600}',
  '\uD83D',
  '\uDE00',
  'x'.repeat(15),
  'y'.repeat(130),
];
export const text = fc.array(fc.constantFrom(...units), { maxLength: 4 }).map((parts) => parts.join(''));
export const number = fc.oneof(
  fc.constantFrom(0, -0, 5, 2 ** 31, -(2 ** 31), 2 ** 53, -(2 ** 53), Number.NaN, Infinity, -Infinity),
  fc.double(),
);
const bigint = fc
  .tuple(fc.constantFrom(0n, 2n ** 53n, -(2n ** 53n), 10n ** 309n, -(10n ** 309n)), fc.bigInt(-5n, 5n))
  .map(([a, b]) => a + b);
const name = fc.constantFrom('a', 'b', '__proto__', 'constructor', '');

export const { value } = fc.letrec((tie) => ({
  value: fc.oneof(
    { maxDepth: 2 },
    fc.oneof(fc.constant(null), fc.boolean(), number, bigint, text, fc.date({ noInvalidDate: true })),
    fc.array(fc.constantFrom(0, 1, 255), { maxLength: 3 }).map((bytes) => new Uint8Array(bytes)),
    fc.array(tie('value'), { maxLength: 3 }),
    fc.array(fc.tuple(name, tie('value')), { maxLength: 3 }).map(Object.fromEntries),
    fc.array(fc.tuple(text, tie('value')), { maxLength: 2 }).map((entries) => new Map(entries)),
    fc.array(text, { maxLength: 3 }).map((items) => new Set(items)),
  ),
}));

/** Records that share a shape and kinds of column, and records that do not. */
export const records = fc.oneof(
  ...[
    number,
    text,
    value,
    fc.tuple(fc.option(number), text),
    fc.record({ b: fc.option(text), a: number, c: value }, { noNullPrototype: true }),
  ].map((record) => fc.array(record, { minLength: 1, maxLength: 12 })),
);
