import { gatherBatch, Scratch } from '@millrace/codec';
import type { DriverOf } from '../context.ts';

const TWO_TO_32 = 2 ** 32;

/** MurmurHash3's finalizer: each bit of the input flips each bit of the result about half the time. */
function scramble(value: number): number {
  let bits = Math.imul(value ^ (value >>> 16), 0x85ebca6b);
  bits = Math.imul(bits ^ (bits >>> 13), 0xc2b2ae35);
  return bits ^ (bits >>> 16);
}

function pickRows(stream: number, first: number, length: number, fraction: number, picks: Int32Array): number {
  const threshold = fraction * TWO_TO_32;
  let picked = 0;
  for (let row = 0; row < length; row++) {
    picks[picked] = row;
    picked += Number(scramble(scramble(first + row) ^ stream) >>> 0 < threshold);
  }
  return picked;
}

/**
 * Keeps each row with a given chance. The draw depends only on the seed, the task and the row's place in it, so a retry
 * keeps the same rows, wherever its batches happen to be cut.
 */
export const sample: DriverOf<'sample'> = async function* (node, [input], { arena, task }) {
  const [low, high] = new Int32Array(Float64Array.of(node.seed).buffer);
  const stream = scramble(scramble(scramble(high) ^ low) + task.index + 0x9e3779b9);
  const scratch = new Scratch(arena);
  let seen = 0;
  for await (const batch of input) {
    scratch.reset();
    const picks = scratch.i32(batch.length);
    const picked = pickRows(stream, seen, batch.length, node.fraction, picks);
    seen += batch.length;
    if (picked > 0) yield gatherBatch(scratch, batch, picks, picked);
  }
};
