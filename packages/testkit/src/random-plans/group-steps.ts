import { intOf, key, order, selector } from './expressions.ts';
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

interface Aggregate extends Column {
  readonly code: string;
  readonly needsOrder?: boolean;
  /** Whether its last bits depend on the order of additions. */
  readonly rounds?: boolean;
}

function aggregate({ random, fresh }: Context, table: Table): Aggregate {
  const name = fresh();
  const any = selector(random, table);
  const nullable = any.type === 'int' ? 'number' : any.type;
  const numeric = random.pick(columnsOf(table, 'int', 'number'));
  const int = intOf(random, random.pick(table.columns));
  const number = numeric !== undefined && random.chance(0.8) ? quoted(numeric.name) : `(r) => ${int}`;
  const steps = `init: () => ({ n: 0 }), add(s, r) { s.n += ${int}; return s; }, merge: (a, b) => ({ n: a.n + b.n })`;
  return random.pick<Aggregate>([
    { name, type: 'int', code: 'count()' },
    { name, type: 'int', code: `count(${any.code})` },
    { name, type: 'int', code: `countDistinct(${any.code})` },
    { name, type: 'number', code: `sum(${number})` },
    { name, type: 'any', code: `sum((r) => BigInt(${int}) * 2n ** 60n)` },
    { name, type: nullable, code: `min(${any.code})` },
    { name, type: nullable, code: `max(${any.code})` },
    { name, type: nullable, code: `first(${any.code})`, needsOrder: true },
    { name, type: nullable, code: `last(${any.code})`, needsOrder: true },
    { name, type: 'any', code: `list(${any.type === 'text' ? number : any.code})`, needsOrder: true },
    { name, type: 'number', code: `mean(${number})`, rounds: true },
    { name, type: 'number', code: `stddev(${number})`, rounds: true },
    { name, type: 'number', code: `median(${number})`, rounds: true },
    { name, type: 'number', code: `quantile(${number}, ${random.pick([0, 0.25, 0.9, 1])})`, rounds: true },
    { name, type: 'int', code: `aggregator({ ${steps}, finish: (s) => s.n % 1000 })` },
    { name, type: 'any', code: `aggregator({ ${steps} })` },
  ]);
}

/** Rounds results to sixteenths, at a threshold that no likely result lies on. */
function rounding(results: readonly Aggregate[]): string {
  const fields = results
    .filter(({ rounds }) => rounds)
    .map(({ name }) => `${name}: (r) => (r.${name} === null ? null : Math.floor(r.${name} * 16 + 0.3183099) / 16)`);
  return fields.length === 0 ? '' : `.derive({ ${fields.join(', ')} })`;
}

const fieldsOf = (results: readonly Aggregate[]) =>
  `{ ${results.map(({ name, code }) => `${name}: ${code}`).join(', ')} }`;

/** A `Grouping`. With `needsOrder`, the order within each group is specified. */
function grouped(table: Table, context: Context, by: string, needsOrder: boolean): Table {
  const { random } = context;
  const options = [`combine: '${random.pick(['auto', 'auto', 'hash', 'sort', 'none'])}'`];
  if (random.chance(0.1)) options.push("partitioner: (key, n) => (typeof key === 'string' ? key.length % n : n - 1)");
  const call = `.groupBy(${by}, { ${options.join(', ')} })`;
  if (random.chance(needsOrder ? 0.5 : 0.9)) return after(needsOrder ? inOrder(table) : table, call, SHUFFLED);
  const parts = [...order(random, table), ...(table.ordered ? [] : [listOf(table.columns)])];
  return after(table, `${call}.sortGroup([${parts.join(', ')}])`, SHUFFLED);
}

/** A number that depends on every record of `rows` and on their order. */
function digest({ random }: Context, table: Table): string {
  return `let h = 0; for (const r of rows) h = (h * 31 + (${intOf(random, random.pick(table.columns))}) + 1) % 1009;`;
}

export const GROUP_STEPS: Record<string, Step> = {
  aggregate(table, context) {
    const by = key(context, table);
    const results = Array.from({ length: 1 + context.random.below(4) }, () => aggregate(context, table));
    const groups = grouped(
      table,
      context,
      by.code,
      results.some(({ needsOrder }) => needsOrder),
    );
    return after(groups, `.aggregate(${fieldsOf(results)})${rounding(results)}`, {
      columns: [...by.columns, ...results],
    });
  },
  aggregateAll(table, context) {
    const columns = Array.from({ length: 1 + context.random.below(4) }, () => aggregate(context, table));
    const input = columns.some(({ needsOrder }) => needsOrder) ? inOrder(table) : table;
    return after(input, `.aggregate(${fieldsOf(columns)})${rounding(columns)}`, {
      columns,
      rows: 1,
      ordered: true,
      exact: false,
    });
  },
  count(table, context) {
    const by = key(context, table);
    if (by.columns.some(({ name }) => name === 'count')) return;
    return after(grouped(table, context, by.code, false), '.count()', {
      columns: [...by.columns, { name: 'count', type: 'int' }],
    });
  },
  reduce(table, context) {
    const { random, fresh } = context;
    const by = random.pick(table.columns);
    const total: Column = { name: fresh(), type: 'int' };
    const [a, b] = [member('a', total), member('b', total)];
    const folded = random.pick([`${a} + ${b}`, `Math.max(${a}, ${b})`, `Math.min(${a}, ${b})`, `${a} ^ ${b}`]);
    const whole = random.chance(0.2);
    const columns = whole ? [total] : [by, total];
    const start = (r: string) => (whole ? '' : `${label(by)}: ${member(r, by)}, `);
    const fn = random.pick([`({ ${start('a')}${total.name}: ${folded} })`, `{ ${a} = ${folded}; return a; }`]);
    const pairs = after(
      table,
      `.map((r) => ({ ${start('r')}${total.name}: ${intOf(random, random.pick(table.columns))} }))`,
      { columns },
    );
    return after(whole ? pairs : grouped(pairs, context, quoted(by.name), false), `.reduce((a, b) => ${fn})`, SHUFFLED);
  },
  pick(table, context) {
    const { random } = context;
    const parts = order(random, table).join(', ');
    const call = random.pick([`.minBy([${parts}])`, `.maxBy([${parts}])`, `.first(${1 + random.below(3)})`]);
    return after(grouped(table, context, key(context, table).code, true), call);
  },
  mapGroup(table, context) {
    const columns: Column[] = [
      { name: 'g', type: 'any' },
      { name: 'k', type: 'int' },
    ];
    const groups = grouped(table, context, key(context, table).code, true);
    return after(groups, `.mapGroup((rows, g) => { ${digest(context, table)} return { g, k: h }; })`, { columns });
  },
  reduceGroup(table, context) {
    const { random, fresh } = context;
    const name = fresh();
    const groups = random.chance(0.2) ? inOrder(table) : grouped(table, context, key(context, table).code, true);
    const fn = `function* (rows) { let i = 0; for (const r of rows) { yield { ...r, ${name}: i }; if (++i === ${random.pick([2, 1e9])}) return; } }`;
    return after(groups, `.reduceGroup(${fn})`, { ...SHUFFLED, columns: [...table.columns, { name, type: 'int' }] });
  },
  combineGroup(table, { random }) {
    // How a group is cut into parts is unspecified, so the parts are added up again.
    const by = random.pick(table.columns);
    const parts = `.groupBy(${quoted(by.name)}).combineGroup((rows, g) => [{ g, k: [...rows].length }])`;
    const columns: Column[] = [
      { name: 'g', type: by.type },
      { name: 'k', type: 'int' },
    ];
    return after(table, `${parts}.groupBy('g').aggregate({ k: sum('k') })`, { ...SHUFFLED, columns });
  },
  window(table, context) {
    const { random, fresh } = context;
    const total = aggregate(context, table);
    if (total.code.startsWith('list') && table.rows > 200) return;
    const { code, type } = selector(random, table);
    const results = random.some<Aggregate>(
      [
        { name: fresh(), type: 'int', code: random.pick(['rowNumber()', 'rank()']) },
        {
          name: fresh(),
          type: type === 'int' ? 'number' : type,
          code: `${random.pick(['lag', 'lead'])}(${code}, ${1 + random.below(2)})`,
        },
        { ...total, code: `running(${total.code})` },
      ],
      3,
    );
    const groups = grouped(table, context, key(context, table).code, true);
    return after(groups, `.window(${fieldsOf(results)})${rounding(results)}`, {
      columns: [...table.columns, ...results],
    });
  },
  pivot(table, context) {
    const { random } = context;
    const by = random.pick(table.columns);
    const column = `(r) => 'p' + ((${intOf(random, random.pick(table.columns))}) % 3)`;
    const groups = grouped(table, context, `{ g: ${quoted(by.name)} }`, false);
    const g: Column = { name: 'g', type: by.type };
    if (random.chance(0.5)) {
      const columns: Column[] = [g, { name: 'p2', type: 'int' }, { name: 'p0', type: 'int' }];
      return after(groups, `.pivot(${column}, count(), { values: ['p2', 'p0'] })`, { columns });
    }
    const cells = '.map((r) => ({ g: r.g, cells: Object.entries(r) }))';
    return after(groups, `.pivot(${column}, count())${cells}`, { columns: [g, { name: 'cells', type: 'any' }] });
  },
};
