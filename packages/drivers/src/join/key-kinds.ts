import { type Arena, kindsIn } from '@millrace/columns';
import { type Column, KEY_KIND, keyKindOf, type NodeOf, refuseKeyMismatch } from '@millrace/core';
import type { Context } from '../context.ts';

/** The `KEY_KIND` bits of the values that each part of a side's key has held. */
export class KeyKinds {
  readonly bits: number[];

  constructor(parts: number) {
    this.bits = new Array(parts).fill(0);
  }

  /** Without a column, the part is an object or an array. */
  note(arena: Arena, part: number, column: Column | undefined, length: number): void {
    for (const kind of column ? kindsIn(arena, column, length) : ['struct' as const])
      this.bits[part] |= keyKindOf(kind);
  }

  absorb(other: KeyKinds): void {
    for (let part = 0; part < this.bits.length; part++) this.bits[part] |= other.bits[part];
  }
}

/**
 * Refuses a join whose keys have different types on the two sides. If both inputs are exchanges, which know their key
 * types, it checks at once. Otherwise call the returned function with the types that the task saw.
 */
export function checkKeyKinds(node: NodeOf<'join'>, context: Context): (left: KeyKinds, right: KeyKinds) => void {
  const [left, right] = [0, 1].map((side) => {
    const types = context.exchangeInput(side)?.keyTypes;
    const isKnown = types?.length === node.left.length && types.every(({ kind }) => kind !== 'any');
    return isKnown ? types.map(({ kind }) => keyKindOf(kind)) : undefined;
  });
  if (left && right) {
    refuseKeyMismatch(node, [left, right]);
    return () => {};
  }
  // A task that stops early has not seen all its keys, so until its end they may be of any kind.
  const any = node.left.map(() => KEY_KIND.others);
  const note = context.metrics.noteKeyKinds;
  note([any, any]);
  // Two exchanges list a key's parts in the same order, but one alone may have another order than the join.
  if (node.left.length > 1) return (seenLeft, seenRight) => note([seenLeft.bits, seenRight.bits]);
  return (seenLeft, seenRight) => note([left ?? seenLeft.bits, right ?? seenRight.bits]);
}
