import { deserialize, serialize } from 'node:v8';
import { nullsOfType } from '@millrace/columns';
import { BATCH_ROWS, type Block, type DataType } from '@millrace/core';
import type { Scratch } from '@millrace/kernels';
import type { ChunkEncoder, Columns, PlacedPiece, TableEncoding } from './encoding.ts';

/** What is remembered of a piece once its bytes are on their way. It is cloneable. */
export interface Piece {
  readonly rows: number;
  readonly bytes: number;
  readonly headBytes: number;
  /** With the types that were settled when it was encoded. */
  readonly columns: Columns;
  /** The columns in which some object got a null for a field that it lacked. */
  readonly gaps: readonly string[];
  /** The chunks' sizes and details. A file may have millions, which as objects would take ten times the room. */
  readonly chunks: Uint8Array;
}

export type Chunk = ReturnType<ChunkEncoder<unknown>['finish']>;

const lengthOf = (blocks: readonly Block[]): number => blocks.reduce((sum, block) => sum + block.length, 0);

/** A piece of these chunks, and its bytes. */
export function joinChunks(
  encoding: TableEncoding,
  compression: string,
  outline: Pick<Piece, 'rows' | 'columns' | 'gaps'>,
  chunks: readonly Chunk[],
): { piece: Piece; blocks: Block[] } {
  const [sizes, details] = [chunks.map(({ blocks }) => lengthOf(blocks)), chunks.map((chunk) => chunk.details)];
  const head = encoding.pieceHead?.({ rows: outline.rows, sizes, details }, compression) ?? new Uint8Array(0);
  const blocks = [head, ...chunks.flatMap((chunk) => chunk.blocks)].filter((block) => block.length > 0);
  const packed = new Uint8Array(serialize({ sizes, details }));
  return { piece: { ...outline, bytes: lengthOf(blocks), headBytes: head.length, chunks: packed }, blocks };
}

/** Pieces that lie end to end from `first` on. Each is unpacked only when it is reached. */
export function placed(pieces: readonly Piece[], first: number): Iterable<PlacedPiece<unknown>> {
  return {
    *[Symbol.iterator]() {
      let start = first;
      for (const { rows, bytes, headBytes, chunks } of pieces) {
        yield { start, rows, headBytes, ...deserialize(chunks) };
        start += bytes;
      }
    },
  };
}

export function appendNulls(scratch: Scratch, encoder: ChunkEncoder<unknown>, type: DataType, rows: number): void {
  if (rows === 0) return;
  const nulls = nullsOfType(scratch, type, Math.min(rows, BATCH_ROWS));
  for (let left = rows; left > 0; left -= BATCH_ROWS) encoder.append(scratch, nulls, Math.min(left, BATCH_ROWS));
}
