// Only compiled. Each export has to get its type from the installed declarations, and be able to name it.
import { definePlugin, desc, type MillraceError, readCsv, sum } from 'millrace';

export const orders = readCsv('orders.csv', { columns: { city: 'string', price: 'number' } });
export const byCity = orders.groupBy('city');
export const totals = byCity.aggregate({ total: sum('price') }).sortBy(desc('total'));

export function collect(signal?: AbortSignal): Promise<{ city: string; total: number | null }[]> {
  return totals.collect({ signal });
}

export const { stages, skipped, failure, kafka } = await totals.write('totals.csv');
export const placeOf = (error: MillraceError) => error.place;
export const plugin = definePlugin({ partitioners: { last: (_key, n) => n - 1 } });

// @ts-expect-error: a misspelt field
orders.groupBy('ctiy');
// @ts-expect-error: the command's way into the engine
await import('millrace/internal');
