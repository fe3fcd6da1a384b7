/** Steps that take rows through operators as bare values or arrays, which are stored otherwise than objects are. */
import { intOf } from './expressions.ts';
import { after, type Column, type Context, inOrder, label, member, SHUFFLED, type Step, type Table } from './table.ts';

/** Code that makes a record with no field names of the record `r`. */
function unnamed({ random }: Context, table: Table): string {
  const cells = random.some(table.columns, 3).map((column) => member('r', column));
  return random.chance(0.6) ? cells[0] : `[${cells.join(', ')}]`;
}

export const SHAPE_STEPS: Record<string, Step> = {
  throughArrays(table, { random }) {
    const places = random.some([...table.columns.keys()], 4);
    const columns = places.map((place) => table.columns[place]);
    const sorted = inOrder(table);
    const call = random.pick(['.sortBy(0)', '.sortBy()', '.distinct(0, { keepOrder: true })', '']);
    const arrays = `.map((r) => [${table.columns.map((c) => member('r', c)).join(', ')}]).select(${places.join(', ')})`;
    return after(
      sorted,
      `${arrays}${call}.map((a) => ({ ${columns.map((c, i) => `${label(c)}: a[${i}]`).join(', ')} }))`,
      { columns },
    );
  },
  throughValues(table, { random }) {
    const column = random.pick(table.columns);
    const call = random.pick(['.sortBy((v) => v)', '.distinct().sortBy((v) => v)']);
    const code = `.map((r) => ${member('r', column)})${call}.map((v) => ({ ${label(column)}: v }))`;
    return after(table, code, { columns: [column], ordered: true, exact: false });
  },
  unnamedGroups(table, context) {
    const { random } = context;
    const moved = random.pick([
      '',
      '.rebalance(3)',
      '.partitionByHash((v) => v)',
      '.rebalance(1).sortPartition((v) => v)',
    ]);
    const by = random.pick(['(v) => v', '(v) => typeof v', '(v) => [typeof v, v]', '[]']);
    const counted = random.pick([
      '.aggregate({ k: count() }).map((r) => r.k)',
      '.mapGroup((values) => [...values].length)',
      '.first(2).map(() => 1)',
      '.reduce((a) => a).map(() => 1)',
    ]);
    const groups = `.groupBy(${by}, { combine: '${random.pick(['auto', 'hash', 'sort', 'none'])}' })`;
    const code = `.map((r) => ${unnamed(context, table)})${moved}${groups}${counted}.map((k) => ({ k }))`;
    return after(table, code, { ...SHUFFLED, columns: [{ name: 'k', type: 'int' }] });
  },
  unnamedTotal(table, { random }) {
    const int = intOf(random, random.pick(table.columns));
    const total = random.pick([
      `.map((r) => ${int}).reduce((a, b) => ${random.pick(['a + b', 'a ^ b', 'Math.max(a, b)'])})`,
      `.map((r) => [${int}, 1]).reduce((a, b) => [a[0] + b[0], a[1] + b[1]]).map(([a, b]) => a + b)`,
      `.map((r) => ${int}).rebalance(2).aggregate({ k: count() }).map((r) => r.k)`,
      `.map((r) => ${int}).reduceGroup((values) => [[...values].length])`,
    ]);
    return after(table, `${total}.map((k) => ({ k }))`, { ...SHUFFLED, columns: [{ name: 'k', type: 'int' }] });
  },
  unnamedPairs(table, context) {
    const { random } = context;
    const [left, right] = [unnamed(context, table), unnamed(context, table)];
    const other = `${table.code}.map((r) => ${right})`;
    const strategy = random.pick(['auto', 'hash', 'sort-merge', 'broadcast-right']);
    const call = random.pick([
      `.join(${other}, { on: (v) => typeof v, type: '${random.pick(['semi', 'anti'])}', strategy: '${strategy}' })`,
      `.coGroup(${other}, { on: (v) => typeof v, with: (lefts, rights) => [[...lefts].length, [...rights].length] })`,
      `.union(${other}).distinct()`,
      `.${random.pick(['except', 'intersect'])}(${other})`,
    ]);
    const columns: Column[] = [{ name: 'v', type: 'any' }];
    return after(table, `.map((r) => ${left})${call}.map((v) => ({ v }))`, {
      ...SHUFFLED,
      columns,
      rows: table.rows * 2 + 20,
    });
  },
};
