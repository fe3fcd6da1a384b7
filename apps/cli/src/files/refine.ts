import { UsageError } from '../failure.ts';
import { splitPair } from '../flag-values.ts';
import type { FileFlags } from './flags.ts';
import { reshape } from './reshape.ts';
import type { Table } from './table.ts';

/** Applies `--explode` and `--flatten`, then `--derive` and `--where`. Each derived column sees those before it, and a condition sees them all. */
export async function refine(table: Table, flags: FileFlags): Promise<Table> {
  let { rows, columns } = reshape(table, flags);
  if (flags.where === undefined && flags.derive === undefined) return { rows, columns };
  const { rowFunction } = await import('./expression.ts');

  const derived = (flags.derive ?? []).map((text) => {
    const [name, source = '='] = splitPair(text) ?? [];
    if (name === undefined || source.startsWith('=')) {
      throw new UsageError(`--derive has '${text}'. Write it like --derive 'total=price * qty'.`);
    }
    const { call, copies = '' } = rowFunction(source, columns, '--derive');
    columns = columns.with(name.trim(), columns.types.get(copies) ?? 'unknown', columns.details.get(copies));
    return { name: name.trim(), call };
  });
  let waiting = (flags.where ?? []).map((source) => rowFunction(source, columns, '--where'));

  // A condition runs as soon as its columns are there, so that it can guard an expression that would throw.
  for (let done = 0; done <= derived.length; done++) {
    const pending = derived.slice(done).map(({ name }) => name);
    const ready = waiting.filter(({ reads }) => !reads.some((column) => pending.includes(column)));
    for (const { call } of ready) rows = rows.filter(call).name('--where');
    waiting = waiting.filter((condition) => !ready.includes(condition));
    if (done < derived.length) rows = rows.derive({ [pending[0]]: derived[done].call }).name(`--derive ${pending[0]}`);
  }
  return { rows, columns };
}
