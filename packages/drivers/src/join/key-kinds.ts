import { TAG } from '@millrace/codec';
import { type Column, describeOperator, MillraceError, type NodeOf, type ValueKind } from '@millrace/core';
import type { Context } from '../context.ts';

const NUMBERS = 1;
const TEXT = 2;
const OTHERS = 4;

function bitOfTag(tag: number): number {
  if (tag === TAG.string) return TEXT;
  return tag === TAG.int32 || tag === TAG.float64 || tag === TAG.bigint ? NUMBERS : OTHERS;
}

function bitsOfKinds(kinds: readonly ValueKind[]): number {
  let bits = 0;
  for (const kind of kinds)
    if (kind !== 'null') bits |= kind === 'number' ? NUMBERS : kind === 'string' ? TEXT : OTHERS;
  return bits;
}

/** Whether each part of a side's key has been a number, text or something else. Nulls count as nothing. */
export class KeyKinds {
  readonly bits: number[];

  constructor(parts: number) {
    this.bits = new Array(parts).fill(0);
  }

  /** Without a column, the part is an object or an array. */
  note(part: number, column: Column | undefined, length: number): void {
    if (!column) {
      this.bits[part] |= OTHERS;
    } else if (column.kind === 'encoded') {
      const { data, start } = column.values;
      for (let row = 0; row < length; row++) if (!column.nulls?.[row]) this.bits[part] |= bitOfTag(data[start[row]]);
    } else if (!column.nulls || column.nulls.subarray(0, length).includes(0)) {
      this.bits[part] |= column.kind === 'f64' ? NUMBERS : TEXT;
    }
  }

  absorb(other: KeyKinds): void {
    for (let part = 0; part < this.bits.length; part++) this.bits[part] |= other.bits[part];
  }
}

function refuseMismatch(node: NodeOf<'join'>, left: readonly number[], right: readonly number[]): void {
  const part = left.findIndex((bits, i) => bits !== 0 && right[i] !== 0 && bits + right[i] === NUMBERS + TEXT);
  if (part < 0) return;
  const operator = describeOperator(node.site);
  const [one, other] = [left, right].map((bits, side) => {
    const ref = (side === 0 ? node.left : node.right)[part];
    const name = ref.kind === 'field' ? `'${ref.name}'` : node.left.length > 1 ? `its part ${part + 1}` : 'it';
    return `${name} is ${bits[part] === TEXT ? 'text' : 'numbers'} in ${node.origins[side]}`;
  });
  const cure = "Read both as one type (for CSV, with types: { name: 'string' }), or convert one in a key function.";
  const message = `The key of ${operator} can never match: ${one}, but ${other}. ${cure}`;
  throw new MillraceError('KEY_TYPE_MISMATCH', message, { operator });
}

/**
 * Refuses a key that is only numbers on one side and only text on the other. An exchange knows the kinds in all of its
 * side, so where both sides have one this is settled at once. Otherwise the function that it returns settles it, from
 * what the task has seen by its end.
 */
export function checkKeyKinds(node: NodeOf<'join'>, context: Context): (left: KeyKinds, right: KeyKinds) => void {
  const [left, right] = [0, 1].map((side) => {
    const kinds = context.exchangeInput(side)?.keyKinds;
    return kinds?.length === node.left.length ? kinds.map(bitsOfKinds) : undefined;
  });
  if (left && right) refuseMismatch(node, left, right);
  // Two exchanges list a key's parts in the same order, but one alone may have another order than the join.
  else if (node.left.length > 1) return (seenLeft, seenRight) => refuseMismatch(node, seenLeft.bits, seenRight.bits);
  return (seenLeft, seenRight) => refuseMismatch(node, left ?? seenLeft.bits, right ?? seenRight.bits);
}
