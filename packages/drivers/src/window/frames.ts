import { columnAt } from '@millrace/columns';
import type { Distance, Frame, Ref } from '@millrace/core';
import { distance, positionsOf } from '../rows/positions.ts';
import type { GroupedRows } from './scan.ts';

/** Gives each row the number of rows in its frame, which ends with the row itself. It is called for each batch in turn. */
export type FrameSizes = (rows: GroupedRows) => Float64Array;

/** The values of a frame's rows. */
export class FrameQueue<Value> {
  #values: Value[] = [];
  #first = 0;

  get length(): number {
    return this.#values.length - this.#first;
  }

  get oldest(): Value {
    return this.#values[this.#first];
  }

  push(value: Value): void {
    if (this.#first > 1024 + this.length) {
      this.#values = this.#values.slice(this.#first);
      this.#first = 0;
    }
    this.#values.push(value);
  }

  shift(): Value {
    return this.#values[this.#first++];
  }

  values(): Value[] {
    return this.#values.slice(this.#first);
  }
}

/** Rows whose order value is null share one frame. */
function withinRange(range: Distance, order: Ref, operator: string): FrameSizes {
  const [wholes, parts] = [new FrameQueue<number>(), new FrameQueue<number>()];
  return ({ batch, places, scratch }) => {
    const { whole, millionths } = positionsOf(scratch, columnAt(scratch, batch, order), batch.length, operator, range);
    const sizes = scratch.f64(batch.length);
    for (let row = 0; row < batch.length; row++) {
      wholes.push(whole[row]);
      parts.push(millionths[row]);
      const isNull = Number.isNaN(whole[row]);
      while (
        wholes.length > places[row] + 1 ||
        !(isNull
          ? Number.isNaN(wholes.oldest)
          : distance(whole[row], millionths[row], wholes.oldest, parts.oldest) < range.amount)
      ) {
        wholes.shift();
        parts.shift();
      }
      sizes[row] = wholes.length;
    }
    return sizes;
  };
}

export function frameSizes(frame: Frame, order: readonly Ref[], operator: string): FrameSizes {
  if ('range' in frame) return withinRange(frame.range, order[0], operator);
  return ({ batch, places, scratch }) => {
    const sizes = scratch.f64(batch.length);
    for (let row = 0; row < batch.length; row++) sizes[row] = Math.min(frame.rows, places[row] + 1);
    return sizes;
  };
}
