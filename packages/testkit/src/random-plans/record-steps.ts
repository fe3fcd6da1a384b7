/** Steps that keep, change or move records without grouping them. */
import { condition, expression, intOf, key, order } from './expressions.ts';
import {
  after,
  type Column,
  type Context,
  columnsOf,
  inOrder,
  label,
  listOf,
  member,
  quoted,
  SHUFFLED,
  type Step,
  type Table,
} from './table.ts';

/** From one to three new columns, each computed from the record `r`. */
function computed({ random, fresh }: Context, table: Table): (Column & { code: string })[] {
  return Array.from({ length: 1 + random.below(3) }, () => ({ ...expression(random, table), name: fresh() }));
}

const withInt = (table: Table, name: string): Column[] => [...table.columns, { name, type: 'int' }];

export const RECORD_STEPS: Record<string, Step> = {
  map(table, context) {
    const kept = context.random.some(table.columns, 4).map((column) => ({ ...column, code: member('r', column) }));
    const columns = [...kept, ...computed(context, table)];
    return after(table, `.map((r) => ({ ${columns.map((c) => `${label(c)}: ${c.code}`).join(', ')} }))`, { columns });
  },
  mapInPlace(table, { random }) {
    // It changes a column that earlier steps may have partitioned or sorted by, and that other readers must not see.
    const column = random.pick(columnsOf(table, 'int'));
    if (column === undefined) return;
    const value = intOf(random, random.pick(table.columns));
    const fn = random.pick([
      `{ ${member('r', column)} = ${value}; return r; }`,
      `({ ...r, ${label(column)}: ${value} })`,
    ]);
    return after(table, `.map((r) => ${fn})`);
  },
  filter: (table, { random }) => after(table, `.filter((r) => ${condition(random, table)})`),
  flatMap(table, { random, fresh }) {
    const [name, count] = [fresh(), `(${intOf(random, random.pick(table.columns))}) % 3`];
    const fn = random.pick([
      `(r) => [0, 1].slice(${count}).map((i) => ({ ...r, ${name}: i }))`,
      `function* (r) { for (let i = 0; i < ${count}; i++) yield { ...r, ${name}: i }; }`,
    ]);
    return after(table, `.flatMap(${fn})`, { columns: withInt(table, name), rows: table.rows * 2 });
  },
  mapPartition: (table, { random }) =>
    after(table, `.mapPartition(function* (rows) { for (const r of rows) if (${condition(random, table)}) yield r; })`),
  mapAsync(table, { random }) {
    const fn = `async (r) => { if (${condition(random, table)}) return r; throw new Error('no'); }`;
    const onError = random.pick(["'skip'", '(_, r) => r']);
    return after(
      table,
      `.mapAsync(${fn}, { concurrency: ${1 + random.below(9)}, retries: ${random.below(2)}, onError: ${onError} })`,
    );
  },
  batch: (table, { random }) => after(table, `.batch(${random.pick([1, 3, 500])}).flatMap((rows) => rows)`),
  pipe(table, { random }) {
    const code = `.map((r) => String(${intOf(random, random.pick(table.columns))})).pipe('cat').map((line) => ({ k: Number(line) }))`;
    return random.chance(0.3) ? after(table, code, { columns: [{ name: 'k', type: 'int' }], exact: false }) : undefined;
  },
  select(table, { random }) {
    const columns = random.some(table.columns, 5);
    return after(table, `.select(${listOf(columns)})`, { columns });
  },
  drop(table, { random }) {
    const dropped = random.pick(table.columns);
    const columns = table.columns.filter((column) => column !== dropped);
    return columns.length === 0 ? undefined : after(table, `.drop(${quoted(dropped.name)})`, { columns });
  },
  rename(table, { random, fresh }) {
    const [a, b] = random.some(table.columns, 2);
    const names = new Map(
      b === undefined
        ? [[a, fresh()]]
        : [
            [a, b.name],
            [b, a.name],
          ],
    );
    const columns = table.columns.map((column) => ({ ...column, name: names.get(column) ?? column.name }));
    return after(table, `.rename({ ${[...names].map(([from, to]) => `${label(from)}: ${quoted(to)}`).join(', ')} })`, {
      columns,
    });
  },
  derive(table, context) {
    const fields = computed(context, table);
    if (context.random.chance(0.4)) fields[0] = { ...fields[0], name: context.random.pick(table.columns).name };
    const columns = [...new Map([...table.columns, ...fields].map((column) => [column.name, column])).values()];
    return after(table, `.derive({ ${fields.map((c) => `${label(c)}: (r) => ${c.code}`).join(', ')} })`, { columns });
  },
  explode(table, { random, fresh }) {
    const name = fresh();
    const elements = `.derive({ ${name}: (r) => [7, 8].slice((${intOf(random, random.pick(table.columns))}) % 3) })`;
    const columns = [...table.columns, { name, type: 'number' } as const];
    return after(table, `${elements}.explode('${name}', { keepEmpty: ${random.chance(0.5)} })`, {
      columns,
      rows: table.rows * 2,
    });
  },
  flatten(table, { random }) {
    const column = random.pick(columnsOf(table, 'int', 'text'));
    const columns = column && [{ name: 'a.b', type: column.type }];
    return column && after(table, `.map((r) => ({ a: { b: ${member('r', column)} } })).flatten()`, { columns });
  },
  unpivot(table, { random, fresh }) {
    const [folded, name, value] = [random.some(table.columns, 2), fresh(), fresh()];
    const kept = table.columns.filter((column) => !folded.includes(column));
    const columns: Column[] = [...kept, { name, type: 'text' }, { name: value, type: 'any' }];
    return after(table, `.unpivot([${listOf(folded)}], { name: '${name}', value: '${value}' })`, {
      columns,
      rows: table.rows * 2,
    });
  },
  limit: (table, { random }) =>
    after(inOrder(table), `.limit(${random.pick([0, 1, 5, 20, 20, table.rows >> 1, table.rows])})`),
  // Which rows any other fraction takes is unspecified.
  sample: (table, { random }) => after(table, `.sample(${random.chance(0.9) ? 1 : 0}, { seed: 1 })`),
  zipWithIndex(table, { fresh }) {
    const name = fresh();
    return after(inOrder(table), `.zipWithIndex().map(([r, i]) => ({ ...r, ${name}: i }))`, {
      columns: withInt(table, name),
    });
  },
  sortBy(table, { random }) {
    if (random.chance(0.15)) return after(table, '.sortBy()', { ordered: true, exact: table.exact && table.ordered });
    const parts = [...order(random, table), ...(table.ordered ? [] : [listOf(table.columns)])];
    return after(table, `.sortBy([${parts.join(', ')}])`, { ordered: true, exact: table.exact && table.ordered });
  },
  distinct(table, context) {
    const { random } = context;
    if (random.chance(0.3)) return after(table, '.distinct()', SHUFFLED);
    const keepOrder = random.chance(0.5);
    const options = `{ keep: '${random.pick(['first', 'last'])}', keepOrder: ${keepOrder} }`;
    return after(inOrder(table), `.distinct(${key(context, table).code}, ${options})`, { ordered: keepOrder });
  },
  partition(table, context) {
    const { random } = context;
    const count = random.pick(['undefined', '1', '3', '8']);
    const call = random.pick([
      `.partitionByHash(${key(context, table).code}, ${count})`,
      `.partitionByRange([${order(random, table).join(', ')}], ${count})`,
      `.rebalance(${count})`,
      `.partitionCustom((key, n) => key % n, (r) => ${intOf(random, random.pick(table.columns))}, ${count})`,
      `${random.pick(['', '.rebalance(1)'])}.sortPartition([${order(random, table).join(', ')}])`,
    ]);
    return after(table, call, { ordered: false });
  },
  cache: (table) => ({ ...table, code: `cached(${table.code})` }),
  name: (table) => after(table, ".name('a label')"),
};
