import type { Row } from '@millrace/engine';
import { UsageError } from '../failure.ts';
import type { Open } from './command.ts';
import type { Input } from './input.ts';

export async function openPair(open: Open, [left, right]: readonly string[]): Promise<[Input, Input]> {
  if (left === '-' && right === '-') throw new UsageError('Only one of the two tables can be standard input.');
  return [await open([left]), await open([right])];
}

/** JSON has no schema, so there a column is text if its sample is. */
function typeIn({ columns, source }: Input, name: string): string | undefined {
  if (source.schema !== null) return columns.types.get(name);
  const values = source.sample.flatMap((record) => (record as Row | null)?.[name] ?? []);
  return values.length > 0 && values.every((value) => typeof value === 'string') ? 'string' : undefined;
}

/** Where a column is numbers in one input and text in the other, it is read as text in both, so that cells can match. */
export function alignTypes(
  [left, right]: readonly Input[],
  pairs: readonly (readonly [string, string])[],
): [Input, Input] {
  const mixed = pairs.filter(([a, b]) => {
    const types = [typeIn(left, a), typeIn(right, b)];
    return types.includes('number') && types.includes('string');
  });
  return [left.withText(mixed.map(([column]) => column)), right.withText(mixed.map(([, column]) => column))];
}
