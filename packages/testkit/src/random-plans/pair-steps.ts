/** Steps that read two tables, and loops. */
import { condition, expression, intOf } from './expressions.ts';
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

/** A join that could give more rows than this first makes the keys of one side unique. */
const MOST_PAIRS = 20_000;

export const STRATEGIES = ['auto', 'broadcast-left', 'broadcast-right', 'hash', 'sort-merge'];

/** Keys that may match: text with text, and numbers with numbers. */
function keyPair({ random }: Context, left: Table, right: Table) {
  const pairs = random.some(columnsOf(left, 'int', 'number', 'text'), 2).flatMap((column) => {
    const fitting = column.type === 'text' ? columnsOf(right, 'text') : columnsOf(right, 'int', 'number');
    const namesake = fitting.find(({ name }) => name === column.name);
    const other = namesake !== undefined && random.chance(0.8) ? namesake : random.pick(fitting);
    return other === undefined ? [] : [[column, other]];
  });
  if (pairs.length === 0 || random.chance(0.15)) {
    const [l, r] = [left, right].map(({ columns }) => `(r) => ${intOf(random, random.pick(columns))}`);
    return { left: l, right: r, shared: [] };
  }
  const side = (i: number) =>
    pairs.length === 1 ? quoted(pairs[0][i].name) : `[${listOf(pairs.map((pair) => pair[i]))}]`;
  return { left: side(0), right: side(1), shared: pairs.filter(([a, b]) => a.name === b.name).map(([a]) => a.name) };
}

const orNull = (column: Column): Column => (column.type === 'int' ? { ...column, type: 'number' } : column);

/** A table with the columns of `table` and some of its rows, some of them changed. */
function variant({ random }: Context, table: Table): string {
  const column = random.pick(columnsOf(table, 'int'));
  const change = column === undefined ? '' : `.derive({ ${label(column)}: (r) => ${member('r', column)} & 6 })`;
  return `${table.code}.filter((r) => ${condition(random, table)})${random.chance(0.5) ? change : ''}`;
}

/** The table as `{ k, x }`, both whole numbers. */
function asPairs({ random }: Context, table: Table): Table {
  const [k, x] = [0, 1].map(() => intOf(random, random.pick(table.columns)));
  const columns: Column[] = [
    { name: 'k', type: 'int' },
    { name: 'x', type: 'int' },
  ];
  return after(table, `.map((r) => ({ k: ${k}, x: ${x} }))`, { ...SHUFFLED, columns });
}

export const PAIR_STEPS: Record<string, Step> = {
  join(left, context) {
    const { random, fresh } = context;
    let right = context.other();
    const keys = keyPair(context, left, right);
    const type = random.pick(['inner', 'inner', 'left', 'right', 'full', 'semi', 'anti']);
    const on = keys.left === keys.right ? keys.left : `{ left: ${keys.left}, right: ${keys.right} }`;
    const options = `on: ${on}, type: '${type}', strategy: '${random.pick(STRATEGIES)}'`;
    if (type === 'semi' || type === 'anti')
      return after(left, `.join(${right.code}, { ${options} })`, { ordered: false });

    const unique = left.rows * right.rows > MOST_PAIRS;
    if (unique) right = after(inOrder(right), `.distinct(${keys.right})`);
    const rows = (unique ? 0 : left.rows * right.rows) + left.rows + right.rows;
    if (random.chance(0.4)) {
      const parts = [
        { ...expression(random, left, 'a'), side: 'a' },
        { ...expression(random, right, 'b'), side: 'b' },
      ];
      const columns = parts.map((part) => orNull({ name: fresh(), type: part.type }));
      const fields = parts.map(
        ({ side, code }, i) => `${columns[i].name}: ${type === 'inner' ? code : `${side} && (${code})`}`,
      );
      return after(left, `.join(${right.code}, { ${options}, with: (a, b) => ({ ${fields.join(', ')} }) })`, {
        ...SHUFFLED,
        columns,
        rows,
      });
    }
    const suffix = `_${fresh()}`;
    const clashes = (name: string) => left.columns.some((column) => column.name === name);
    const added = right.columns
      .filter(({ name }) => !keys.shared.includes(name))
      .map((column) => (clashes(column.name) ? { ...column, name: column.name + suffix } : column));
    const columns = [...left.columns, ...added].map((column) => (type === 'inner' ? column : orNull(column)));
    // Only the plan can say what fields an empty side has.
    const [l, r] = [left, right].map((side) =>
      type === 'inner' ? side : after(side, `.select(${listOf(side.columns)})`),
    );
    return after(l, `.join(${r.code}, { ${options}, suffix: '${suffix}' })`, { ...SHUFFLED, columns, rows });
  },
  /** A few keys meet a grouping on its key, so that runtime filters go through the grouping and whatever is under it. */
  joinFewToGroups(table, context) {
    const { random, fresh } = context;
    const key = random.pick(columnsOf(table, 'int', 'text'));
    if (key === undefined) return undefined;
    const [name, n, m] = [quoted(key.name), fresh(), fresh()];
    const groups = `${table.code}.groupBy(${name}).aggregate({ ${n}: count() })${random.pick(['', `.filter((r) => r.${n} < 4)`])}`;
    const keys = key.type === 'int' ? ['0', '2', '7', 'null'] : ["'a'", "'xy'", "''", 'null'];
    const few = `from([${random
      .some(keys, 3)
      .map((value) => `{ ${m}: ${value} }, `)
      .join('')}{ ${m}: ${keys[1]} }])`;
    const type = random.pick(['inner', 'left', 'semi', 'anti']);
    const call = `.join(${groups}, { on: { left: '${m}', right: ${name} }, type: '${type}' })`;
    const added = type === 'inner' || type === 'left' ? [{ name: n, type: 'number' } as const] : [];
    const columns = [{ ...orNull(key), name: m }, ...added];
    return { ...SHUFFLED, code: `${few}${call}.select(${listOf(columns)})`, columns, rows: 4 };
  },
  coGroup(left, context) {
    const { random } = context;
    const right = context.other();
    const keys = keyPair(context, left, right);
    const total = (rows: string, table: Table) =>
      `for (const r of ${rows}) k = (k * 31 + (${intOf(random, random.pick(table.columns))}) + 1) % 1009;`;
    const loops = random.some([total('lefts', left), total('rights', right)], 3).join(' ');
    const fn = `(lefts, rights, g) => { let k = 0; ${loops} return k % 5 === 4 ? [] : [{ g, k }]; }`;
    const columns: Column[] = [
      { name: 'g', type: 'any' },
      { name: 'k', type: 'int' },
    ];
    const call = `.coGroup(${inOrder(right).code}, { on: { left: ${keys.left}, right: ${keys.right} }, with: ${fn} })`;
    return after(inOrder(left), call, { ...SHUFFLED, columns, rows: left.rows + right.rows });
  },
  cross(table, { random, fresh, other }) {
    const few = after(inOrder(other()), '.limit(3)');
    const column = { ...expression(random, few, 'b'), name: fresh() };
    const row = `({ ...a, ${column.name}: ${column.code} })`;
    const code = random.pick([
      `${table.code}.cross(${few.code}, { with: (a, b) => ${row} })`,
      `${few.code}.cross(${table.code}).map(([b, a]) => ${row})`,
    ]);
    return { ...SHUFFLED, code, columns: [...table.columns, column], rows: table.rows * 3 };
  },
  union: (table, context) => after(table, `.union(${variant(context, table)})`, { rows: table.rows * 2 }),
  unionOfOthers(table, context) {
    const [a, b] = [table, context.other()].map((side) => ({ ...asPairs(context, side), ordered: side.ordered }));
    return after(a, `.union(${b.code}, ${a.code})`, { ordered: a.ordered && b.ordered, rows: a.rows * 2 + b.rows });
  },
  exceptOrIntersect: (table, context) =>
    after(table, `.${context.random.pick(['except', 'intersect'])}(${variant(context, table)})`, SHUFFLED),
  diff(unordered, context) {
    const table = inOrder(unordered);
    const on = context.random.pick(columnsOf(table, 'int', 'text'));
    const columns: Column[] = [
      { name: 'change', type: 'text' },
      { name: 'before', type: 'any' },
      { name: 'after', type: 'any' },
    ];
    return (
      on &&
      after(table, `.diff(${variant(context, table)}, { on: ${quoted(on.name)} })`, {
        ...SHUFFLED,
        columns,
        rows: table.rows * 2,
      })
    );
  },
  broadcast(table, context) {
    const { random, fresh } = context;
    const few = `${asPairs(context, context.other()).code}.sortBy().limit(5)`;
    const [name, total] = [fresh(), 'few.reduce((total, { k, x }) => total + k + x, 0)'];
    const call = random.pick([
      `map((r, { few }) => ({ ...r, ${name}: ${total} })`,
      `flatMap((r, { few }) => [{ ...r, ${name}: ${total} }]`,
      `mapPartition((rows, { few }) => Array.from(rows, (r) => ({ ...r, ${name}: ${total} }))`,
      `derive({ ${name}: () => 1 }).filter((r, { few }) => (${total} + (${intOf(random, random.pick(table.columns))})) % 3 > 0`,
    ]);
    return after(table, `.${call}, { broadcast: { few: ${few} } })`, {
      columns: [...table.columns, { name, type: 'int' }],
    });
  },
  iterate(table, context) {
    const { random } = context;
    const outside = `${asPairs(context, context.other()).code}.groupBy('k').aggregate({ y: max('x') })`;
    const join = `{ on: 'k', type: 'left', strategy: '${random.pick(STRATEGIES)}', with: (a, b) => ({ k: (a.k + 1) % 7, x: (a.x + (b?.y ?? 0)) >> 1 }) }`;
    const body = random.pick([
      'current.map((r) => ({ k: r.k, x: r.x >> 1 }))',
      `current.join(${outside}, ${join})`,
      "current.groupBy({ k: (r) => r.k >> 1 }).aggregate({ x: max('x') })",
      'current.map((r, { all }) => ({ k: r.k, x: (r.x + all[0].n) % 5 }), { broadcast: { all: current.aggregate({ n: count() }) } })',
      'current.union(current.map((r) => ({ k: r.k % 3, x: r.x >> 1 }))).distinct()',
      'current.iterate({ max: 2 }, (inner) => inner.map((r) => ({ k: r.x, x: r.k >> 1 })))',
    ]);
    const until = random.pick([
      '',
      ', until: (_, next) => next.filter((r) => r.x > 1)',
      ', until: (previous, next) => next.except(previous)',
    ]);
    return after(
      asPairs(context, table),
      `.iterate({ max: ${random.pick([0, 1, 3, 4])}${until} }, (current) => ${body})`,
      { rows: table.rows * 2 },
    );
  },
  iterateDelta(table, context) {
    const { random } = context;
    const edges = `${asPairs(context, context.other()).code}.distinct()`;
    const offers = `workset.join(${edges}, { on: 'k', with: (w, edge) => ({ k: edge.x, x: w.x }) }).groupBy('k').aggregate({ x: min('x') })`;
    const better = `.join(solution, { on: 'k', type: '${random.pick(['inner', 'left'])}', with: (offer, known) => ({ ...offer, was: known?.x ?? 1e9 }) })`;
    const body = `{ const delta = ${offers}${better}.filter((r) => r.x < r.was).select('k', 'x'); return { delta, workset: delta }; }`;
    const start = after(asPairs(context, table), ".groupBy('k').aggregate({ x: max('x') })");
    const call = `.iterateDelta(${start.code}, { key: 'k', max: ${random.pick([1, 3, 8])} }, (solution, workset) => ${body})`;
    return after(start, call, { rows: table.rows + 200 });
  },
};

/** An aggregate of an outer join that folds only the side with many rows a key, which the optimizer may do first. */
export const aggregateOfJoin: Step = (table, { random, fresh }) => {
  const key = random.pick(columnsOf(table, 'int', 'text'));
  const value = random.pick(columnsOf(table, 'int', 'text').filter((column) => column !== key));
  if (key === undefined || value === undefined) return undefined;
  const [m, tag, rows, values, most] = Array.from({ length: 5 }, fresh);
  const keys = key.type === 'int' ? ['0', '2', '2', '-7', 'null'] : ["'a'", "'xy'", "'xy'", "'?'", 'null'];
  const few = `from([${keys.map((each, at) => `{ ${m}: ${each}, ${tag}: ${at % 3} }`).join(', ')}]).select('${m}', '${tag}')`;
  const many = `${table.code}.select(${listOf([key, value])})`;
  const joined = random.pick([
    `${few}.join(${many}, { on: { left: '${m}', right: ${quoted(key.name)} }, type: 'left' })`,
    `${many}.join(${few}, { on: { left: ${quoted(key.name)}, right: '${m}' }, type: 'right' })`,
  ]);
  const by = random.pick([{ name: tag, type: 'int' }, orNull(key)] as Column[]);
  const of = quoted(value.name);
  const last = random.pick([`max(${of})`, `count(${of})`]);
  const columns: Column[] = [
    by,
    { name: rows, type: 'int' },
    { name: values, type: 'int' },
    { name: most, type: 'any' },
  ];
  const code = `${joined}.groupBy(${quoted(by.name)}).aggregate({ ${rows}: count(), ${values}: count(${of}), ${most}: ${last} })`;
  return { ...SHUFFLED, code, columns, rows: 5 };
};
