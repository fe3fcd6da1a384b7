import { gatherColumn } from '@millrace/columns';
import { type Column, NULL } from '@millrace/core';
import type { Scratch } from '@millrace/kernels';
import type { Piece } from './data-page.ts';
import { leafColumn } from './leaf-column.ts';
import type { LeafReader } from './leaf-reader.ts';
import type { SchemaNode } from './schema.ts';
import { blankValues, gatherStored, joinRanges, joinStored, type Stored } from './stored.ts';

// Makes columns of the entries of leaves. The levels of any one leaf under a struct or a list tell that node's shape.

/** A leaf's entries for a batch, from however many pages. */
interface Entries extends Piece {
  readonly reader: LeafReader;
}

function joinPieces(scratch: Scratch, reader: LeafReader, pieces: readonly Piece[]): Entries {
  if (pieces.length === 1) return { reader, ...pieces[0] };
  const { defined, depth, layout } = reader.reading.leaf;
  const entries = pieces.reduce((sum, piece) => sum + piece.entries, 0);
  const values = pieces.reduce((sum, piece) => sum + piece.values, 0);
  const join = (levelsOf: (piece: Piece) => number) =>
    joinRanges(
      scratch,
      pieces.map((piece) => [levelsOf(piece), piece.entries]),
    );
  const definitionsOf = (piece: Piece) => piece.definitions || scratch.u8(piece.entries).fill(defined).byteOffset;
  const filled = pieces.filter((piece): piece is Piece & { stored: Stored } => piece.stored !== undefined);
  return {
    reader,
    entries,
    values,
    definitions: depth > 0 || values < entries ? join(definitionsOf) : 0,
    repetitions: depth > 0 ? join((piece) => piece.repetitions) : 0,
    stored: values > 0 ? joinStored(scratch, filled, layout.width, reader.dictionary?.stored) : undefined,
  };
}

interface Assembled {
  readonly column: Column;
  readonly length: number;
}

/** With `picks`, only those rows are given their type. */
function leafOf(
  scratch: Scratch,
  { reader, entries, definitions, values, stored }: Entries,
  picks?: Int32Array,
): Assembled {
  const { kernels } = scratch.arena;
  const { slot, defined, layout } = reader.reading.leaf;
  let length = picks?.length ?? entries;
  let indexes = picks;
  let nulls: Uint8Array | undefined;
  if (values < entries) {
    const [states, places] = [scratch.u8(entries), scratch.i32(entries)];
    const slots = kernels.placeValues(definitions, entries, slot, defined, states.byteOffset, places.byteOffset);
    length = picks?.length ?? slots;
    if (slots > values && picks) {
      [nulls, indexes] = [scratch.u8(length), scratch.i32(length)];
      kernels.gatherNulls(states.byteOffset, picks.byteOffset, length, nulls.byteOffset);
      kernels.gatherInts(places.byteOffset, picks.byteOffset, length, indexes.byteOffset);
    } else if (slots > values) [nulls, indexes] = [states.subarray(0, slots), places.subarray(0, slots)];
  }
  const spread = !stored
    ? blankValues(scratch, layout.width, length)
    : indexes
      ? gatherStored(scratch, stored, layout.width, indexes)
      : stored;
  if (spread.kind !== 'codes') return { column: leafColumn(scratch, reader.reading, spread, length, nulls), length };
  const { entries: dictionary, size } = reader.dictionary as NonNullable<LeafReader['dictionary']>;
  return {
    column: { kind: 'dictionary', type: dictionary.type, codes: spread.codes, entries: dictionary, size, nulls },
    length,
  };
}

/** Takes the entries of the node's leaves off the end of `leaves`. */
function assemble(scratch: Scratch, node: SchemaNode, leaves: Entries[]): Assembled {
  if (node.kind === 'leaf') return leafOf(scratch, leaves.pop() as Entries);
  const { entries, definitions, repetitions } = leaves[leaves.length - 1];
  const children = (node.kind === 'list' ? [node.item] : node.fields).map((child) => assemble(scratch, child, leaves));
  let [length, inner] = [entries, entries];
  let nulls: Uint8Array | undefined;
  const bounds = scratch.i32(definitions ? entries + 1 : 0);
  if (definitions) {
    const states = scratch.u8(entries);
    const levels = [definitions, repetitions, entries, node.depth, node.slot, node.defined] as const;
    length = scratch.arena.kernels.placeGroups(...levels, states.byteOffset, bounds.byteOffset);
    inner = node.kind === 'list' ? bounds[length] : length;
    if (states.subarray(0, length).includes(NULL)) nulls = states.subarray(0, length);
  }
  if (children.some((child) => child.length !== inner)) throw new Error('the levels of its parts do not agree');
  const { type } = node;
  if (node.kind === 'struct')
    return { column: { kind: 'struct', type, fields: children.map(({ column }) => column), nulls }, length };
  const [start, end] = [bounds.subarray(0, length), bounds.subarray(1, length + 1)];
  return { column: { kind: 'list', type, start, end, items: children[0].column, nulls }, length };
}

/** A field's column for so many rows from `row` on, or with `picks`, for those of them. */
export async function readColumn(
  scratch: Scratch,
  node: SchemaNode,
  readers: readonly LeafReader[],
  row: number,
  rows: number,
  picks?: Int32Array,
): Promise<Column> {
  const leaves: Entries[] = [];
  for (const reader of readers) leaves.push(joinPieces(scratch, reader, await reader.read(scratch, row, rows)));
  if (node.kind === 'leaf') return leafOf(scratch, leaves[0], picks).column;
  const { column } = assemble(scratch, node, leaves.reverse());
  return picks ? gatherColumn(scratch, column, picks, picks.length) : column;
}
