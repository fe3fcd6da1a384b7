import type { Arena } from '@millrace/columns';
import type { JobSource } from '@millrace/core';
import { BATCH_ROWS, type Batch, type BoundSource, type Format, TYPES, VALUE_SHAPE } from '@millrace/core';

export const RANGE = '(range)';
const ROW_BYTES = 8;
const SAMPLE_ROWS = 1000;

interface RangeSplit {
  readonly from: number;
  readonly to: number;
  readonly step: number;
}

function* cut(count: number, rows: number, step: number): Generator<RangeSplit> {
  for (let from = 0; from < count; from += rows) yield { from, to: Math.min(count, from + rows), step };
}

/** The numbers from 0 to `count - 1`. */
export function bindRange(count: number): JobSource {
  const sampled = Math.min(count, SAMPLE_ROWS);
  const bound: BoundSource<RangeSplit> = {
    facts: {
      description: `range(${count})`,
      schema: { shape: VALUE_SHAPE, types: [TYPES.int64] },
      bytes: count * ROW_BYTES,
      rows: count,
      sample: () => Array.from({ length: sampled }, (_, i) => Math.floor((i * count) / sampled)),
      sampleIsAll: sampled === count,
      seekable: true,
      once: false,
    },
    scan: ({ bytes }) => ({ splits: cut(count, Math.ceil(bytes / ROW_BYTES), 1) }),
    pieces: (_request, pieces, bytes) => [
      ...cut(count, Math.ceil(count / pieces), Math.ceil((count * ROW_BYTES) / pieces / bytes)),
    ],
  };
  return { format: RANGE, bound };
}

function fill(values: Float64Array, length: number, from: number, step: number): void {
  for (let i = 0; i < length; i++) values[i] = from + i * step;
}

export const rangeReader: Pick<Format<RangeSplit, unknown, Arena>, 'read'> = {
  async *read({ from, to, step }, _request, { arena, advance }): AsyncGenerator<Batch> {
    const values = arena.f64(BATCH_ROWS);
    for (let next = from; next < to; next += BATCH_ROWS * step) {
      const length = Math.min(BATCH_ROWS, Math.ceil((to - next) / step));
      fill(values, length, next, step);
      advance(length * ROW_BYTES);
      yield { length, shape: VALUE_SHAPE, columns: [{ kind: 'f64', type: TYPES.int64, values }], slots: [] };
    }
  },
};
