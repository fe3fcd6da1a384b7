import { Decimal, dateOfTicks, integerValue, type Value } from '@millrace/core';
import type { IntegerType } from './frames.ts';

/**
 * How exactly columns become JavaScript values. With `function`, a decimal is the nearest number. With `exact`, which
 * the engine's own code uses, it is a `Decimal`. `result` is like `function`, but has null for `undefined`, as a file
 * would. `lossless` is like `function`, but throws `LostDigits` for a decimal that a number cannot hold.
 */
export type Fidelity = 'function' | 'exact' | 'result' | 'lossless';

/** Thrown for a decimal that no number holds exactly. */
export class LostDigits extends Error {}

export const undefinedAs = (fidelity: Fidelity): Value => (fidelity === 'result' ? null : undefined) as Value;

/** Dividing by these rounds correctly, since a float holds each exactly. */
const POWERS_OF_TEN = Array.from({ length: 23 }, (_, exponent) => Number(`1e${exponent}`));

/** What an integer in a column of this type stands for. As a number it must be a safe integer. */
export function valueOfInteger(type: IntegerType, integer: number | bigint, fidelity: Fidelity): Value {
  switch (type.kind) {
    case 'boolean':
      return Boolean(integer);
    case 'integer':
      return type.bigint ? BigInt(integer) : typeof integer === 'number' ? integer : integerValue(integer);
    case 'date':
    case 'timestamp':
      return dateOfTicks(type, integer);
    case 'decimal': {
      if (fidelity === 'exact') return new Decimal(BigInt(integer), type.scale) as unknown as Value;
      const isQuick = typeof integer === 'number' && type.scale < POWERS_OF_TEN.length;
      if (isQuick && (fidelity !== 'lossless' || Math.abs(integer) < 1e15)) return integer / POWERS_OF_TEN[type.scale];
      const decimal = new Decimal(BigInt(integer), type.scale);
      const value = decimal.toValue();
      if (fidelity === 'lossless' && Decimal.parse(String(value)).compare(decimal) !== 0)
        throw new LostDigits(String(decimal));
      return value;
    }
  }
}
