/** Pieces of functions and keys. None can tell equal values apart, and none uses anything but its parameters. */
import type { Random } from './random.ts';
import { type Column, type ColumnType, type Context, label, member, quoted, type Table } from './table.ts';

export interface Expression {
  readonly code: string;
  readonly type: ColumnType;
}

/** An `int` made from any column of the record `r`. */
export function intOf(random: Random, column: Column, r = 'r'): string {
  const cell = member(r, column);
  switch (column.type) {
    case 'int':
      return random.pick([cell, `${cell} % 3`, `(${cell} * 7 + 1) % 101`, `Math.floor(${cell} / 4)`, `${cell} & 5`]);
    case 'number':
      return random.pick([
        `${cell} > 1 ? 1 : 0`,
        `Math.abs(Math.trunc(${cell} || 0)) % 50`,
        `${cell} === null ? 2 : 3`,
      ]);
    case 'text':
      return random.pick([
        `(${cell} ?? '').length % 50`,
        `${cell}?.startsWith('a') ? 1 : 0`,
        `${cell} === 'x' ? 4 : 0`,
      ]);
    case 'any':
      return random.pick([`${cell} === null ? 0 : 1`, `typeof ${cell} === 'string' ? 2 : 0`]);
  }
}

export function expression(random: Random, { columns }: Table, r = 'r'): Expression {
  const column = random.pick(columns);
  const cell = member(r, column);
  const int = `(${intOf(random, random.pick(columns), r)})`;
  const choices: Expression[] = [
    { code: cell, type: column.type },
    { code: intOf(random, column, r), type: 'int' },
    { code: `${int} % 2 === 0 ? ${cell} : null`, type: column.type === 'int' ? 'number' : column.type },
    {
      code: random.pick([`[${int}, ${cell}]`, `({ inner: ${cell} })`, `${int} > 1`, `${int} > 1 ? 'big' : ${int}`]),
      type: 'any',
    },
    { code: `\`t\${${int}}\``, type: 'text' },
  ];
  if (column.type === 'number')
    choices.push({ code: random.pick([`(${cell} ?? 0) + ${int}`, `-${cell}`, `${cell} * 2`]), type: 'number' });
  if (column.type === 'text')
    choices.push({
      code: random.pick([`${cell}?.slice(0, 1) ?? null`, `${cell} + '!'`, `${cell}?.toUpperCase() ?? ''`]),
      type: 'text',
    });
  return random.pick(choices);
}

export function condition(random: Random, { columns }: Table): string {
  const column = random.pick(columns);
  const cell = member('r', column);
  const choices = {
    int: [`${cell} % 4 !== 1`, `${cell} > 1`, `${cell} <= 40`],
    number: [`${cell} >= 0`, `${cell} !== null`, `!(${cell} < 1.5)`, cell],
    text: [`${cell} !== 'a'`, `${cell} > 'a'`, cell, `!${cell}?.includes('y')`],
    any: [`${cell} !== null`, `!Array.isArray(${cell})`],
  }[column.type];
  const first = random.pick(choices);
  return random.chance(0.3)
    ? `${first} ${random.pick(['&&', '||'])} (${intOf(random, random.pick(columns))}) !== 2`
    : first;
}

export function selector(random: Random, table: Table): Expression {
  const column = random.pick(table.columns);
  if (random.chance(0.75)) return { code: quoted(column.name), type: column.type };
  const { code, type } = expression(random, table);
  return { code: `(r) => ${code}`, type };
}

export function order(random: Random, table: Table): string[] {
  return Array.from({ length: 1 + random.below(2) }, () => {
    const { code } = selector(random, table);
    return random.chance(0.4) ? `desc(${code})` : code;
  });
}

/** A key in any of its forms, with the columns that it gives an aggregate. */
export function key({ random, fresh }: Context, table: Table): { code: string; columns: Column[] } {
  const form = random.below(10);
  if (form < 7) {
    const columns = random.some(table.columns, form < 4 ? 1 : 3);
    const names = columns.map(({ name }) => quoted(name)).join(', ');
    return { code: form < 4 ? names : `[${names}]`, columns };
  }
  if (form === 7) {
    const { code, type } = expression(random, table);
    return { code: `(r) => ${code}`, columns: [{ name: 'key', type }] };
  }
  const parts = [selector(random, table), selector(random, table)].map((part) => ({ ...part, name: fresh() }));
  return { code: `{ ${parts.map((part) => `${label(part)}: ${part.code}`).join(', ')} }`, columns: parts };
}
