import { describeFunction } from '@millrace/compiler';
import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { cases } from '../../../../test/seeds.fixture.ts';
import { runChain } from './chain.fixture.ts';
import { chain } from './chain.ts';

const oneOf = fc.constantFrom;
const functionOf = (source) => new Function(`'use strict'; return ${source}`)();

const PLAIN = ['a', 'B', 'ab', 'Z@[`{', ' ', ' ', ',', '7', '-1.5', '\t', 'the quick brown fox '];
const WIDE = ['é', 'İ', 'ß', 'Σ', '\u00a0', '\u0085', '\u2003', '\u200b', '\ufeff', '\uFF5E', '日'];
const SURROGATES = ['\u{1F600}', '\uD83D', '\uDE00'];
const textFrom = (units) => fc.array(oneOf(...units), { maxLength: 7 }).map((parts) => parts.join(''));
const texts = [textFrom(PLAIN), textFrom([...PLAIN, ...WIDE]), textFrom([...PLAIN, ...WIDE, ...SURROGATES])];
const number = oneOf(0, -0, 1, 2, 3, -1, -2, 2.5, -0.5, 7, 2 ** 31, 2 ** 53, 1e21, Number.NaN, Infinity, -Infinity);

/** Mostly rows that kernels can take; also ones with nulls, missing fields and mixed kinds. */
const rows = oneOf(...texts).chain((text) => {
  const options = { noNullPrototype: true };
  const clean = { x: number, y: number, s: text, t: text, b: fc.boolean() };
  const nullable = { ...clean, x: fc.option(number), s: fc.option(text), b: fc.option(fc.boolean()) };
  const mixed = { ...clean, y: fc.oneof(number, text, fc.constant(5n)), t: fc.oneof(text, fc.array(text)) };
  const kinds = [clean, clean, clean, nullable, mixed].map((fields) => fc.record(fields, options));
  kinds.push(fc.record(clean, { ...options, requiredKeys: ['x', 's', 'b'] }));
  return fc.oneof(...kinds.map((row) => fc.array(row, { minLength: 1, maxLength: 8 })));
});

/** Source text, from a template whose holes are arbitraries. */
const source = (strings, ...holes) => fc.tuple(...holes).map((parts) => String.raw({ raw: strings.raw }, ...parts));
const needle = oneOf('', ' ', ',', 'a', 'ab', 'aa', 'é', 'quick brown fox the', ...SURROGATES).map(JSON.stringify);
const separator = fc.oneof(needle, oneOf('/\\s+/', '/\\W+/', '/\\s/', '/[^a-z]/i', '/[,é]+/g', '/\\W/'));
const deep = { maxDepth: 3, depthIdentifier: 'expression' };

const { num, str, bool, any, list } = fc.letrec((tie) => {
  const [num, str, bool, any, list] = ['num', 'str', 'bool', 'any', 'list'].map(tie);
  const comparison = oneOf('<', '<=', '>', '>=', '===', '!==', '==', '!=');
  return {
    num: fc.oneof(
      deep,
      oneOf('r.x', 'r.y', 'r.x', '0', '1', '2', '(-1)', '2.5', 'NaN', 'Infinity'),
      source`(${num} ${oneOf('+', '-', '*', '/', '%', '&', '|', '^', '<<', '>>', '>>>', '||', '&&', '??')} ${num})`,
      source`(${oneOf('-', '+', '~', 'Number')}(${any}))`,
      source`Math.${oneOf('abs', 'floor', 'round', 'sign', 'sqrt', 'trunc')}(${num})`,
      source`Math.${oneOf('min', 'max', 'imul')}(${num}, ${any})`,
      source`${fc.oneof(str, list)}.length`,
      source`(${any} ? ${num} : ${num})`,
    ),
    str: fc.oneof(
      deep,
      fc.oneof(oneOf('r.s', 'r.t'), oneOf('r.s', 'r.t'), needle),
      source`${str}.${oneOf('toLowerCase', 'toUpperCase', 'trim', 'trimStart', 'trimEnd')}()`,
      source`${str}.${oneOf('slice', 'substring', 'charAt', 'at')}(${num})`,
      source`${str}.${oneOf('slice', 'substring')}(${num}, ${any})`,
      source`${fc.oneof(str, list)}${oneOf('[0]', '[1]', '.at(-1)')}`,
      source`(${str} ${oneOf('+', '||', '??')} ${any})`,
      fc.tuple(any, any).map(([a, b]) => `\`<\${${a}}\${${b}}\``),
      source`(${bool} ? ${str} : ${fc.oneof(str, oneOf('null'))})`,
    ),
    bool: fc.oneof(
      deep,
      oneOf('r.b', 'true', '(r.x > r.y)'),
      source`(${num} ${comparison} ${num})`,
      source`(${str} ${comparison} ${str})`,
      source`(${any} ${comparison} ${any})`,
      source`${str}.${oneOf('startsWith', 'endsWith', 'includes')}(${fc.oneof(needle, str)})`,
      source`[${oneOf('', '"a", "ab"', '0, 2, null', 'true, "7"')}].includes(${any})`,
      source`(${any} ${oneOf('&&', '||')} ${any})`,
      source`(!${any})`,
    ),
    any: fc.oneof(num, str, bool, num, str, bool, oneOf('null', 'undefined', 'r.absent', 'r.s?.length')),
    list: fc.oneof(
      deep,
      source`${str}.split(${separator})`,
      source`${list}.filter(${oneOf('Boolean', '(w) => w.length > r.x', '(w) => w !== r.t')})`,
      source`${list}.map(${oneOf('(w) => w.trim()', '(w) => w + r.s', '(w) => w.split("a").map((v) => v + w + r.x)[0]')})`,
    ),
  };
});

const made = fc.oneof(
  any,
  source`({ ...r, x: ${any}, z: ${any} })`,
  source`[${any}, ${str}]`,
  source`(${bool} ? { n: ${num} } : { n: null })`,
);
const spelt = (result) =>
  fc.oneof(
    source`(r) => ${result}`,
    source`function (r) { const unused = ${any}; if (${bool}) { return ${result}; } return ${result}; }`,
    result.map(
      (body) => `({ x, y, s, t, b }) => ${body.replace(/\br\.([xystb])\b/g, '$1').replace(/\br\b/g, '({ y })')}`,
    ),
  );
const step = fc.oneof(
  fc.tuple(oneOf('filter'), spelt(any)),
  fc.tuple(oneOf('map'), spelt(made)),
  fc.tuple(
    oneOf('flatMap'),
    fc.oneof(
      source`(r) => ${list}`,
      spelt(source`(${any} ? [[${num}, ${str}], [${num}, r.t]] : ${fc.oneof(oneOf('[]'), source`[${made}]`)})`),
      source`(r) => ${list}.map((w) => ({ w, v: ${any} }))`,
    ),
  ),
);

const outcomeOf = (run) =>
  run.then(
    ({ records }) => ({ records, fields: records.map((r) => Object.keys(Object(r))) }),
    (error) => ({ error: error.message }),
  );

describe('compiled functions', () => {
  it('give what calling them gives, or the same error', async () => {
    const numRuns = cases(500);
    let neverCalled = 0;
    await fc.assert(
      fc.asyncProperty(step, rows, async ([kind, text], input) => {
        const steps = [[kind, functionOf(text)]];
        const compiled = runChain(steps, input);
        const outcome = await outcomeOf(compiled);
        expect(outcome).toEqual(await outcomeOf(runChain(steps, input, { compile: false })));
        if (outcome.records && (await compiled).calls[0] === 0) neverCalled++;
      }),
      { seed: 5, numRuns },
    );
    expect(neverCalled).toBeGreaterThan(numRuns / 3);
  });

  it('give the keys that calling them gives, tuples and objects too', async () => {
    async function* slotsAsRecords(...args) {
      for await (const { length, slots } of chain(...args))
        yield { length, shape: { kind: 'array', length: 1 }, columns: slots, slots: [] };
    }
    const keysOf = (fn, input, compile) => runChain([['evaluate', [fn]]], input, { compile, driver: slotsAsRecords });
    await fc.assert(
      fc.asyncProperty(spelt(fc.oneof(made, oneOf('r', '[]', '({ 2: r.s, 1: r.b })'))), rows, async (text, input) => {
        const [compiled, called] = [true, false].map((compile) => outcomeOf(keysOf(functionOf(text), input, compile)));
        expect(await compiled).toEqual(await called);
      }),
      { seed: 6, numRuns: cases(150) },
    );
    const input = [
      { s: 'a'.repeat(300), x: 0.5 },
      { s: null, x: 2 },
    ];
    for (const key of [(r) => [r.s, r.x, r.x > 1], ({ s, x }) => ({ x, s })])
      expect(await keysOf(key, input, true)).toEqual({ records: input.map((r) => [key(r)]), calls: [0] });
  });

  it('find a needle at every place in a long string, and none that runs into the next', async () => {
    const input = Array.from({ length: 80 }, (_, i) => 'a'.repeat(i)).flatMap((run) => [
      [`${run}ab`],
      [`${run}a`],
      ['b'],
    ]);
    const { records, calls } = await runChain([['map', ([s]) => s.includes('ab')]], input);
    expect([records, calls]).toEqual([input.map(([s]) => s.includes('ab')), [0]]);
  });

  // JavaScript's own string methods are the twins of the kernels.
  const pairs = (text) => fc.array(fc.tuple(text, text, number, number), { minLength: 1, maxLength: 30 });
  it.each([
    ['map', '([s]) => s.length'],
    ['map', '([s]) => [s.trim(), s.trimStart(), s.trimEnd(), s.toLowerCase(), s.toUpperCase()]'],
    ['map', '([s, , i, j]) => [s.slice(i, j), s.slice(j), s.substring(i, j), s.charAt(i)]'],
    ['map', '([s]) => [s.startsWith("a"), s.endsWith("é"), s.includes("fox a"), s.includes("")]'],
    [
      'map',
      '([s, t]) => [s.startsWith(t), s.endsWith(t), s.includes(t), (s + t).includes(t), s.includes(s.slice(2, 4))]',
    ],
    ['map', '([s, , i]) => [["a", ""].includes(s), [0, 2].includes(i)]'],
    ['map', '([s, t]) => [s === t, s < t, s >= t, s + t]'],
    ['flatMap', '([s]) => s.split(" ")'],
    ['flatMap', '([s]) => s.split("  ")'],
    ['flatMap', '([s, t, i]) => { if (i > 2) return []; return i < 0 ? [{ s, i }, { s: t, i: 0 }] : [{ s, i }]; }'],
    ['flatMap', '([s]) => s.toLowerCase().split(/\\W+/).filter(Boolean)'],
    ['flatMap', '([s, , i]) => s.split(/\\s/).map((word) => ({ word, i }))'],
  ])('run a %s like %s on bytes, for any text without surrogates', async (kind, text) => {
    const fn = functionOf(text);
    await fc.assert(
      fc.asyncProperty(
        pairs(texts[1].filter((s) => !s.includes('\uFF5E') && !s.includes('\ufeff'))),
        pairs(texts[2]),
        async (plain, wild) => {
          expect(await runChain([[kind, fn]], plain)).toEqual({ records: plain[kind](fn), calls: [0] });
          expect((await runChain([[kind, fn]], wild, { batchRows: 1 })).records).toEqual(wild[kind](fn));
        },
      ),
      { seed: 5, numRuns: 40 },
    );
  });

  it('split lines of every length and density', async () => {
    const lines = ['', 'é', 'abcdefgh'].flatMap((word) => Array.from({ length: 140 }, (_, n) => `${word} `.repeat(n)));
    const words = (line) => line.split(' ');
    expect(await runChain([['flatMap', words]], lines)).toEqual({ records: lines.flatMap(words), calls: [0] });
  });

  it('trim exactly what JavaScript does', async () => {
    const all = Array.from(
      { length: 2 ** 16 },
      (_, unit) => `${String.fromCharCode(unit)}x${String.fromCharCode(unit)}`,
    );
    const trimmed = (s) => s.trim().length;
    expect(await runChain([['map', trimmed]], all)).toEqual({ records: all.map(trimmed), calls: [0] });
  });

  it('know null in arithmetic, equality and ??', async () => {
    const input = [
      { x: null, s: null },
      { x: 2, s: 'a' },
    ];
    const fn = (r) => [r.x + 1, r.x >= 0, r.x === 0, r.s === null, r.s ?? 'none', r.s === 'a' ? null : r.x];
    expect(await runChain([['map', fn]], input)).toEqual({ records: input.map(fn), calls: [0] });
  });

  it('are called for just the batch that needs it', async () => {
    const letters = (r) => r.x;
    expect(describeFunction(letters, 'flatMap').compiled).toHaveProperty('expression');
    const input = [{ x: ['a'] }, { x: new Set(['b']) }, { x: ['c'] }];
    const outcome = await runChain([['flatMap', letters]], input, { batchRows: 1 });
    expect(outcome).toEqual({ records: ['a', 'b', 'c'], calls: [1] });
  });
});
