import { generate } from '@millrace/compiler';
import type { Rows } from './vector.ts';

type Loop = (out: Float64Array, length: number, ...operands: Float64Array[]) => void;

const OPERANDS = ['a', 'b', 'c', 'd'];
const loops = new Map<string, Loop>();

/**
 * Works out `formula`, such as `a[i] * b[i]`, for each row. Each formula has a loop of its own, which is JavaScript's
 * own arithmetic on nothing but doubles. A formula is made of operators, and never of a user's text.
 */
export function forEachRow({ scratch, length }: Rows, formula: string, ...operands: Float64Array[]): Float64Array {
  let loop = loops.get(formula);
  if (!loop) {
    const parameters = OPERANDS.slice(0, operands.length).join(', ');
    loop = generate<Loop>(`return (out, length, ${parameters}) => {
      for (let i = 0; i < length; i++) out[i] = ${formula};
    };`);
    loops.set(formula, loop);
  }
  const out = scratch.f64(length);
  loop(out, length, ...operands);
  return out;
}

export function filled({ scratch, length }: Rows, value: number): Float64Array {
  return scratch.f64(length).fill(value);
}

export function mathFormula(name: string, arity: number): string {
  return `Math.${name}(${OPERANDS.slice(0, arity).map((operand) => `${operand}[i]`)})`;
}
