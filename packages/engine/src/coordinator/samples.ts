import { type Arena, recordsOf, sliceBatch } from '@millrace/columns';
import type { JobSource } from '@millrace/core';
import { type BindContext, inTurn, type Member } from '@millrace/core';
import { loadReader } from '../assembly/formats.ts';
import type { Parts } from '../assembly/parts.ts';

const PIECES = 2;
const ROWS_A_PIECE = 512;

/** The same source, whose sample is the first rows of pieces from all over it, with only `members`. */
export async function withSample(
  source: JobSource,
  members: readonly Member[],
  parts: Parts,
  context: BindContext<Arena>,
): Promise<JobSource> {
  const { bound } = source;
  const { facts } = bound;
  if (!bound.pieces || !facts.seekable || !facts.bytes) return source;
  const reader = await loadReader(parts, source.reader ?? source.format);
  const request = { members, conditions: [] };
  const arena = context.arena.child();
  const reading = { ...context, arena, receipt() {}, advance() {} };
  const records: unknown[] = [];
  try {
    for (const split of await bound.pieces(request, PIECES, Math.ceil(facts.bytes / PIECES))) {
      const most = records.length + ROWS_A_PIECE;
      for await (const piece of reader.read(split, request, reading)) {
        const count = Math.min(piece.length, most - records.length);
        const more = await inTurn(() =>
          'columns' in piece ? recordsOf(arena, sliceBatch(piece, 0, count)) : piece.slice(0, count),
        );
        if (records.push(...more) >= most) break;
      }
    }
  } catch {
    // Ignore the error. A sample only guides the plan, and the real scan will report the fault with its place.
    return source;
  } finally {
    arena.close();
  }
  return {
    ...source,
    bound: {
      facts: { ...facts, sample: () => records },
      scan: bound.scan.bind(bound),
      pieces: bound.pieces.bind(bound),
      close: bound.close?.bind(bound),
    },
  };
}
