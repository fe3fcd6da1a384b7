/**
 * Where a running attempt counts what it has read, for the coordinator to look at: `[rows, bytes]`, in shared memory.
 * A stage with a combiner may have one task a thread, so finished tasks alone would say nothing until its end.
 */
export type Meter = Float64Array;

export const ROWS = 0;
export const BYTES = 1;

export function newMeter(): Meter {
  return new Float64Array(new SharedArrayBuffer(16));
}
