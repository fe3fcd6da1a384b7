import { isUtf8 } from 'node:buffer';
import { type Arena, copyBytes, recordsOf, Scratch, totalLength } from '@millrace/columns';
import { BATCH_ROWS, type Batch, jsonText, MiB, MillraceError, TYPES, VALUE_SHAPE } from '@millrace/core';

const LF = 10;
/** The kernel marks a whole block of line feeds at a time. */
const ROOM = BATCH_ROWS + 68;
const LONGEST_LINE = 64 * MiB;

/** A line for each record: a string as it is, and anything else as JSON. The bytes last until `arena` is closed. */
export function linesOf(arena: Arena, batch: Batch): Uint8Array {
  const [column] = batch.columns;
  if (batch.shape.kind !== 'value' || column.kind !== 'utf8' || column.nulls) {
    const lines = recordsOf(arena, batch, 'exact').map((record) =>
      typeof record === 'string' ? record : jsonText(record),
    );
    return Buffer.from(`${lines.join('\n')}\n`);
  }
  const { bytes } = arena.heap;
  const { start, end } = column.values;
  const out = arena.allocate(totalLength(arena, column.values, batch.length) + batch.length);
  const last = arena.kernels.joinCommandLines(start.byteOffset, end.byteOffset, batch.length, out);
  return bytes.subarray(out, last);
}

/** Cuts a command's output into batches of lines, without their LF or CRLF. */
export class LineCutter {
  readonly #scratch: Scratch;
  readonly #operator: string;
  /** The pieces of a line whose end has not come yet. */
  #pieces: Buffer[] = [];
  #pieceBytes = 0;

  constructor(arena: Arena, operator: string) {
    this.#scratch = new Scratch(arena);
    this.#operator = operator;
  }

  *add(chunks: readonly Buffer[]): Generator<Batch> {
    const last = chunks.findLastIndex((chunk) => chunk.includes(LF));
    const whole = last < 0 ? 0 : chunks[last].lastIndexOf(LF) + 1;
    if (last >= 0) yield* this.#cut([...chunks.slice(0, last), chunks[last].subarray(0, whole)]);
    for (const piece of last < 0 ? chunks : [chunks[last].subarray(whole), ...chunks.slice(last + 1)]) {
      this.#pieces.push(piece);
      this.#pieceBytes += piece.length;
    }
    if (this.#pieceBytes > LONGEST_LINE) {
      const message = `The command of ${this.#operator} wrote a line of over ${LONGEST_LINE / MiB} MiB.`;
      throw new MillraceError('LIMIT_EXCEEDED', `${message} Have it end each record with a newline.`, this.#place);
    }
  }

  /** The last line needs no line end. */
  *finish(): Generator<Batch> {
    if (this.#pieceBytes > 0) yield* this.#cut([Buffer.of(LF)]);
  }

  get #place() {
    return { operator: this.#operator };
  }

  *#cut(ending: readonly Buffer[]): Generator<Batch> {
    const pieces = [...this.#pieces.splice(0), ...ending];
    this.#pieceBytes = 0;
    const scratch = this.#scratch;
    const { bytes } = scratch.arena.heap;
    scratch.reset();
    const base = scratch.allocate(pieces.reduce((sum, piece) => sum + piece.length, 0));
    let stop = base;
    for (const piece of pieces) {
      copyBytes(piece, bytes, stop);
      stop += piece.length;
    }
    if (!isUtf8(bytes.subarray(base, stop))) {
      const message = `The command of ${this.#operator} wrote bytes that are not UTF-8. Have it convert its output.`;
      throw new MillraceError('BAD_ENCODING', message, this.#place);
    }
    const values = { data: bytes, start: scratch.i32(ROOM), end: scratch.i32(ROOM) };
    const { start, end } = values;
    for (let at = base; at < stop; ) {
      const length = scratch.arena.kernels.splitLines(at, stop, stop, BATCH_ROWS, start.byteOffset, end.byteOffset);
      at = start[length];
      yield { length, shape: VALUE_SHAPE, columns: [{ kind: 'utf8', type: TYPES.string, values }], slots: [] };
    }
  }
}
