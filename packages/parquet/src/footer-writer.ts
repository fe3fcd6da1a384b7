import type { CellType } from '@millrace/codec';
import { KiB } from '@millrace/core';
import { ByteWriter } from 'hyparquet-writer';
import {
  appendJoined,
  appendMoved,
  type Columns,
  describeGroup,
  encodeFooter,
  type GroupMetadata,
  openGroup,
} from './group-metadata.ts';
import type { ColumnChunk } from './row-group.ts';
import { appendListHeader, cursorOn, openList } from './thrift.ts';

/** A run takes no more groups once it is this long, so that none is ever copied into a much larger buffer. */
const RUN_BYTES = 60 * KiB;

/** Neighbouring row groups that have the same columns, end to end, as the footer lists them. */
interface Run {
  readonly leaves: GroupMetadata['leaves'];
  readonly thrift: ByteWriter;
}

/** Writes a column of nulls to the file, and gives its chunks. */
type Fill = (name: string, type: CellType, rows: number) => Promise<readonly ColumnChunk[]>;

function sameKeys(a: ReadonlyMap<string, unknown>, b: ReadonlyMap<string, unknown>): boolean {
  const others = b.keys();
  return a.size === b.size && [...a.keys()].every((name) => name === others.next().value);
}

/** The run's groups with all of `columns`, in their order. */
async function completed({ leaves, thrift }: Run, columns: Columns, fill: Fill): Promise<Uint8Array> {
  if (sameKeys(leaves, columns)) return thrift.getBytes();
  const out = new ByteWriter();
  for (const cursor = cursorOn(thrift.getBytes()); cursor.offset < thrift.offset; ) {
    const group = openGroup(cursor, leaves);
    const missing = new Map<string, readonly ColumnChunk[]>();
    for (const [name, type] of columns) if (!leaves.has(name)) missing.set(name, await fill(name, type, group.rows));
    const added = describeGroup(group.rows, missing, columns);
    appendJoined(out, group, openGroup(cursorOn(added.thrift), added.leaves), columns);
  }
  return out.getBytes();
}

/** A file's footer. It lists every chunk and so grows with the file, but it is held only once, as its final bytes. */
export class FooterWriter {
  readonly #runs: Run[] = [];
  #groups = 0;
  #rows = 0;

  /** The group's offsets count from `start`. */
  addGroup(group: GroupMetadata, start: number): void {
    let run = this.#runs.at(-1);
    if (!run || run.thrift.offset >= RUN_BYTES || !sameKeys(run.leaves, group.leaves)) {
      run = { leaves: group.leaves, thrift: new ByteWriter() };
      this.#runs.push(run);
    }
    appendMoved(run.thrift, group, BigInt(start));
    this.#groups++;
    this.#rows += group.rows;
  }

  /** The footer in pieces, with its length after it. Each row group gets from `fill` the columns that it lacks. */
  async finish(columns: Columns, fill: Fill): Promise<Uint8Array[]> {
    const { bytes, cursor } = encodeFooter(columns, this.#rows, []);
    const head = new ByteWriter();
    head.appendBytes(bytes.subarray(0, cursor.offset));
    appendListHeader(head, this.#groups);
    const pieces: Uint8Array[] = [head.getBytes()];
    for (const run of this.#runs) pieces.push(await completed(run, columns, fill));
    openList(cursor);
    pieces.push(bytes.subarray(cursor.offset, -Uint32Array.BYTES_PER_ELEMENT));
    const length = new ByteWriter();
    length.appendUint32(pieces.reduce((sum, piece) => sum + piece.length, 0));
    return [...pieces, length.getBytes()];
  }
}
