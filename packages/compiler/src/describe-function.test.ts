import { describe, expect, it } from 'vitest';
import { describeFunction, placeRead, reduceOver } from './index.ts';

/** The function that `source` is, in sloppy code that follows `around`. */
const functionOf = (source, around = '') => new Function(`${around}; return ${source}`)();
const factsOf = (source, role = 'map', around = '') => describeFunction(functionOf(source, around), role);
const object = (...fields) => ({ kind: 'object', fields });

describe('the members that a function reads', () => {
  it.each([
    ['(r) => r.a + r["b c"].x', ['a', 'b c']],
    ['({ a, b: { c }, d = 1 }) => outside(a, c, d)', ['a', 'b', 'd']],
    ['([a, , c]) => a + c', [0, 2]],
    ['function (r) { const { a } = r; const same = r; return same.b.trim(a); }', ['a', 'b']],
    ['({ m(r) { return r ? r?.a : r === null; } }).m', ['a']],
    ['(r) => [1].map((r) => outside(r))', []],
    ['(r) => { { let r = 1; outside(r); } return { r: r.a }; }', ['a']],
    ['(r) => { switch (r.a) { case 1: let r; } }', ['a']],
    ['() => 1', []],
  ])('%s reads %j', (source, members) => {
    expect(factsOf(source).reads[0].toSorted()).toEqual(members);
  });

  it.each([
    '(r) => r',
    '(r) => ({ r })',
    '(r) => ({ ...r })',
    '(r) => outside(r)',
    '(r) => r[outside]',
    '(r) => r.length',
    '(r) => r.hasOwnProperty("a")',
    '(r) => (r?.toString)()',
    '(r) => r.tag`x`',
    '(r) => r + ""',
    '(r) => r == "a"',
    '(r) => "a" in r',
    '(r) => r || 1',
    '(r) => { r.a = 1; }',
    '(r) => { [r.a] = [1]; }',
    '(r) => { delete r?.a; }',
    '(r) => { outside = r; }',
    '(r) => { var r; return r; }',
    '(r) => { for (const k in r) return k; }',
    '(r, s = r) => s',
    '({ a, ...rest }) => a',
    '([a, ...rest]) => a',
    '(...all) => all[0].a',
    'function (r) { return arguments[0].a; }',
    '(r) => eval("r.a")',
    '(r) => { with (r) return a; }',
    '((r) => r.a).bind(null)',
    'JSON.stringify',
  ])('%s may read anything', (source) => {
    expect(factsOf(source).reads).toEqual([null]);
  });

  it.each([
    ['(rows, key) => { let n = GAP; for (const row of rows) n += row.a * row.b; return { key, n }; }', ['a', 'b']],
    [
      'function* (rows) { let last; for (const row of rows) { if (last) yield last.a - row.b; last = row; } }',
      ['a', 'b'],
    ],
    ['(rows) => { for (const { a } of rows) return a; }', ['a']],
    ['([first, ...others]) => first.a + others.length + others[0].b', ['a', 'b']],
    ['(rows) => [...rows].filter((r) => r.a).sort((x, y) => x.b - y.b).map(({ c }) => c)', ['a', 'b', 'c']],
    ['(rows) => Array.from(rows).reduce((sum, r) => sum + r.a, 0)', ['a']],
    ['(rows) => Array.from(rows, (r) => r.a)', ['a']],
    ['(rows) => [...rows]', null],
    ['(rows) => [...rows].sort().length', null],
    ['(rows) => [...rows].reduce((a, b) => a.n + b.n)', null],
    ['(rows) => [...rows].map((r, i, all) => all)', null],
    ['(rows) => [...rows].find((r) => r.a)', null],
    ['(rows) => Math.max(...rows)', null],
    ['function* (rows) { yield* rows; }', null],
    ['function* (rows) { for (const row of rows) yield row; }', null],
  ])('%s reads %j of a group', (source, members) => {
    expect(factsOf(source, 'mapGroup').reads[0]?.toSorted() ?? null).toEqual(members);
  });

  it('tells inputs apart', () => {
    expect(factsOf('(l, r) => ({ a: l.a, r })', 'join').reads).toEqual([['a'], null]);
    expect(factsOf('(ls, rs) => [...rs].map((r) => r.b)', 'coGroup').reads).toEqual([[], ['b']]);
    expect(factsOf('(state, r) => state.add(r.a)', 'add').reads).toEqual([['a']]);
    expect(factsOf('(a, b) => a.x + b.y', 'reduce').reads).toEqual([['x', 'y']]);
  });
});

describe('what a function makes', () => {
  it.each([
    ['map', '(r) => ({ b: 1, 2: 1, a: 1 })', object('2', 'b', 'a')],
    ['map', '(r) => { if (r.a) return [1, 2]; return r.b ? [3, 4] : [5, 6]; }', { kind: 'array', length: 2 }],
    ['map', '(r) => { if (r.a) return { a: 1 }; }', null],
    ['map', '(r) => (r.a ? { a: 1 } : { b: 1 })', null],
    ['map', '(r) => ({ ...r, a: 1 })', null],
    ['map', '(r) => ({ __proto__: r })', null],
    ['map', 'async (r) => ({ a: 1 })', null],
    ['flatMap', '(r) => (r.a ? [{ a: 1 }, { a: 2 }] : [])', object('a')],
    ['flatMap', '(r) => [{ a: 1 }, ...r.more]', null],
    ['flatMap', 'function* (r) { yield { a: 1 }; }', object('a')],
    ['flatMap', 'function* (r) { yield { a: 1 }; yield* r.more; }', null],
  ])('a %s like %s returns %j', (role, source, shape) => {
    expect(factsOf(source, role).returns).toEqual(shape);
  });

  it.each([
    ['map', '(r) => ({ id: r.key, n: r.n + 1, deep: r.a.b })', [{ input: 0, from: 'key', to: 'id' }]],
    ['map', '([a, b]) => { const c = b; return [c, -a]; }', [{ input: 0, from: 1, to: 0 }]],
    ['map', '(r) => (r.x ? { a: r.a, b: r.b } : { a: r.a, b: r.c })', [{ input: 0, from: 'a', to: 'a' }]],
    ['join', '(l, { b }) => ({ b })', [{ input: 1, from: 'b', to: 'b' }]],
    ['map', '({ a = 0 }) => ({ a })', []],
    ['map', '({ a }) => { a++; return { a }; }', []],
    ['map', '(r) => { r.a.push(1); return { a: r.a }; }', []],
    ['map', '(r) => { if (r.x) var a = r.a; return { a }; }', []],
  ])('a %s like %s forwards %j', (role, source, forwards) => {
    expect(factsOf(source, role).forwards).toEqual(forwards);
  });
});

describe('purity', () => {
  it.each([
    ['(r) => Math.round(r.a) + Number(r.b.trim())', true],
    ['(r) => { const out = []; for (const t of r.tags) out.push(new Date(t).getTime()); return out; }', true],
    ['(r) => { const twice = (n) => n * 2; return twice(r.a); }', true],
    ['(r) => Math.random()', false],
    ['(r) => { const { random } = Math; return [0].map(random); }', false],
    ['(r) => new Date()', false],
    ['(r) => Date.now()', false],
    ['(r) => r.a > limit', false],
    ['(r) => r.tags.sort()', false],
    ['(r) => { r.a.b = 1; }', false],
    ['(r) => Object.assign(r, {})', false],
    ['(r) => console.log(r)', false],
    ['function () { return this.n; }', false],
  ])('%s is pure: %s', (source, pure) => {
    expect(factsOf(source).pure).toBe(pure);
  });

  it('is not taken in by a shadowed built-in', () => {
    const facts = factsOf('(r) => Math.abs(r)', 'map', 'let n = 0; const Math = { abs: () => n++ }');
    expect(facts).toMatchObject({ pure: false, compiled: { whyNot: expect.any(String) } });
  });
});

describe('compiling', () => {
  it.each([
    ['(r) => r.a > limit', "it uses 'limit' from outside"],
    ['(r) => parse(r)', 'it calls parse()'],
    ['(r) => { for (;;) {} }', 'it has a for statement'],
    ['(r) => { let n = 1; return n++; }', 'it assigns to a member, or inside an expression'],
    ['(r) => { const a = b; const b = 1; return a; }', "it uses 'b' where its value is not known"],
    ['(r) => { const all = []; all.push(r); return all; }', 'it calls .push()'],
    ['(r) => { const digit = /\\d/g; return [digit.test(r), digit.test(r)]; }', 'it keeps a global regular expression'],
    ['(r) => structuredClone(r)', 'all that it does is call structuredClone()'],
    [`(r) => r${' + r'.repeat(300)}`, 'it is too long'],
    [`(r) => { ${'if (r) return 1;'.repeat(300)} }`, 'it is too long'],
    [`(r) => { ${';'.repeat(600)} return r; }`, 'it is too long'],
    ['(r) => r + Math.random()', 'it may have effects'],
    [
      `(a0) => { ${[...Array(40).keys()].map((i) => `const a${i + 1} = a${i} + a${i};`).join('')} return a40; }`,
      'it is too long',
    ],
  ])('says why %s is called', (source, whyNot) => {
    expect(factsOf(source).compiled).toEqual({ whyNot });
  });

  it('reads the variables that a function closes over', () => {
    const above = (
      (field, least) => (r) =>
        r[field] > least
    )('price', 5);
    const facts = describeFunction(above, 'filter');
    expect(facts).toMatchObject({ reads: [['price']], pure: true });
    expect(facts.compiled).toMatchObject({ expression: { left: { name: 'price' }, op: '>', right: { value: 5 } } });
    const counting = (
      (n) => () =>
        n++
    )(0);
    expect(describeFunction(counting, 'map').pure).toBe(false);
  });

  it('sees a plain read only where the shape has that member', () => {
    const place = (source, shape) => placeRead(factsOf(source, 'selector'), shape);
    expect(place('({ a }) => a', object('a'))).toEqual({ kind: 'field', name: 'a' });
    expect(place('([, b]) => b', { kind: 'array', length: 2 })).toEqual({ kind: 'index', index: 1 });
    expect(place('(s) => s[0]', { kind: 'value' })).toBeUndefined();
    expect(place('(r) => r.a', null)).toBeUndefined();
    expect(place('({ a, b: { c } }) => a', object('a', 'b'))).toBeUndefined();
  });
});

describe('a native reduce', () => {
  const pair = { kind: 'array', length: 2 };
  const later = { by: 'at', wins: 'max', tie: 'left' };
  it.each([
    ['(a, b) => ({ k: a.k, n: b.n + a.n })', { shape: object('k', 'n'), columns: ['left', 'sum'] }],
    ['([, m], [k, n]) => [k, Math.max(m, n)]', { shape: pair, columns: ['right', 'max'] }],
    ['function (a, b) { const { n } = b; return { n: Math.min(a.n, n) }; }', { shape: object('n'), columns: ['min'] }],
    [
      '(a, b) => [a[0] < b[0] ? a[0] : b[0], b[1] <= a[1] ? a[1] : b[1]]',
      {
        shape: pair,
        columns: [
          { by: 0, wins: 'min', tie: 'right' },
          { by: 1, wins: 'max', tie: 'left' },
        ],
      },
    ],
    ['(a, b) => (b.at > a.at ? b : a)', { shape: object('at'), columns: [later], others: later }],
    ['(a, b) => { if (a.at >= b.at) return a; return b; }', { shape: object('at'), columns: [later], others: later }],
    ['(a, b) => a + b', { shape: { kind: 'value' }, columns: ['sum'] }],
    ['(a, b) => ({ ...b, n: a.n + b.n })', { shape: object('n'), columns: ['sum'], others: 'right' }],
    ['(a, b) => { a[1] += b[1]; return a; }', { shape: pair, columns: ['left', 'sum'], others: 'left' }],
  ])('is found in %s', (source, reduce) => {
    expect(factsOf(source, 'reduce').compiled).toEqual({ reduce });
  });

  it.each([
    '(a, b) => ({ n: a.n + a.n })',
    '(a, b) => ({ n: a.n + b.m, m: a.m })',
    '(a, b) => ({ n: a.n + b.n + 1 })',
    '(a, b) => ({ n: a.n + b.n, ...a })',
    '(a, b) => { outside(); return { n: a.n }; }',
    '(a, b) => { a.n += b.n; a.n += b.n; return a; }',
    '(a, b) => { a.n += b.n; return b; }',
    '(a, b) => { a.n -= b.n; return a; }',
    '(a, b) => { const unused = a.m.deep; return { n: a.n }; }',
    '(a, b) => { const unused = a.m + b.m; return { n: a.n }; }',
    '(a, b) => { const unused = a.m; return a + b; }',
    '(a, b) => { const n = m + b.n; const m = a.n; return { n }; }',
    '(a, b) => { const n = n; return { n }; }',
    '(a, b) => { const n = a.n + b.n; return { n, m: n }; }',
    '(a, b) => { if (b.n > a.n) a.n += b.n; return a; }',
    '(a, b) => { if (b.n > a.n) a.m = b.m; return a; }',
    '(a, b) => { if (b.n > a.n) { a.n = b.n; a.m = b.m; } return a; }',
    '(a, b) => (a.n > b.m ? a : b)',
    '(a, b) => (a.n.x > b.n.x ? a : b)',
    '(a, b) => (a.n > b.n ? a : a)',
    '(a, b) => ({ n: a.n + b.n, m: a.n > b.n ? a.m : b.m })',
    '(a, b) => { a.n += b.n; return a.n > b.n ? a : b; }',
    '(a, b) => { if (a.n > b.n) return a; }',
    '({ n = 1 }, b) => ({ n: n + b.n })',
  ])('is not found in %s', (source) => {
    expect(factsOf(source, 'reduce').compiled).toHaveProperty('whyNot');
  });

  it('keeps the members that it does not name from one side', () => {
    const { reduce } = factsOf('(a, b) => { a.n += b.n; return a; }', 'reduce').compiled;
    expect(reduceOver(reduce, object('k', 'n', 'x')).columns).toEqual(['left', 'sum', 'left']);
    expect(reduceOver(reduce, object('k'))).toBeUndefined();
  });
});
