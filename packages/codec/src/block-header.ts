import { type DataType, type Shape, sameType, TYPES, VALUE_SHAPE } from '@millrace/core';
import type { RowLayout } from './layouts.ts';

/**
 * A block's header is its length as a u32, and then its layouts as JSON. With many partitions a block holds only a few
 * rows, so a layout is kept short. It has the shape (an object's fields, an array's length, or -1 for a whole record),
 * the number of slots, the types (common ones by number), and the columns with kept text.
 */
type BriefLayout = [shape: readonly string[] | number, slots: number, types: (DataType | number)[], ...texts: number[]];

const WHOLE_RECORD = -1;
const USUAL_TYPES: readonly DataType[] = Object.values(TYPES);

function briefType(type: DataType): DataType | number {
  const number = USUAL_TYPES.findIndex((usual) => sameType(usual, type));
  return number < 0 ? type : number;
}

function briefShape(shape: Shape): BriefLayout[0] {
  if (shape.kind === 'object') return shape.fields;
  return shape.kind === 'array' ? shape.length : WHOLE_RECORD;
}

function fullShape(brief: BriefLayout[0]): Shape {
  if (typeof brief !== 'number') return { kind: 'object', fields: brief };
  return brief === WHOLE_RECORD ? VALUE_SHAPE : { kind: 'array', length: brief };
}

export function encodeHeader(layouts: readonly RowLayout[]): Buffer {
  const brief = layouts.map(
    ({ shape, slots, types, texts }): BriefLayout => [briefShape(shape), slots, types.map(briefType), ...texts],
  );
  const header = Buffer.concat([Buffer.alloc(4), Buffer.from(JSON.stringify(brief))]);
  header.writeUInt32LE(header.length - 4);
  return header;
}

/** Reads the header of the block at `address`. `length` is where its rows begin. */
export function decodeHeader(bytes: Buffer, address: number): { layouts: RowLayout[]; length: number } {
  const length = 4 + bytes.readUInt32LE(address);
  const brief: BriefLayout[] = JSON.parse(bytes.toString('utf8', address + 4, address + length));
  const layouts = brief.map(([shape, slots, types, ...texts]) => ({
    shape: fullShape(shape),
    slots,
    texts,
    types: types.map((type) => (typeof type === 'number' ? USUAL_TYPES[type] : type)),
  }));
  return { length, layouts };
}
