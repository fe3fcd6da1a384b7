import { compose } from '@millrace/core';
import { describe, expect, it } from 'vitest';
import { reviveFunction, shipFunction } from './index.ts';

const functionOf = (source, around = '') => new Function(`${around}; return ${source}`)();

function sent(fn) {
  const shipment = shipFunction(fn);
  expect(shipment).toHaveProperty('shipped');
  return reviveFunction(structuredClone(shipment.shipped));
}

describe('a function that is sent to another thread', () => {
  it.each([
    ['(n) => Math.max(n, 5) // the end\n', 5],
    ['function fact(n) { return n < 2 ? 1 : n * fact(n - 1); }', 6],
    ['function () { return arguments.length; }', 1],
    ['({ "a b"(n) { return n + 1; } })["a b"]', 4],
    ['({ async *items(n) { yield n; } }).items', expect.any(Object)],
    ['(class { static twice(n) { return n * 2; } }).twice', 6],
    ['(n) => new (class { n = n; get() { return this.n; } })().get()', 3],
    ['(n) => { top: for (var i = 0; ; i++) try { throw i; } catch (e) { if (e === n) break top; } return i; }', 3],
    ['(n) => n + 010', 11],
    ['String', '3'],
    ['Math.sign', 1],
  ])('behaves the same: %s', (source, result) => {
    expect(sent(functionOf(source))(3)).toEqual(result);
  });

  it('stays a generator, or async', async () => {
    expect([...sent(functionOf('function* (n) { yield n; yield -n; }'))(1)]).toEqual([1, -1]);
    expect(await sent(functionOf('async (n) => await n'))(1)).toBe(1);
  });

  it('may be sent before a constant near it has been reached', () => {
    const around = 'const result = send((n) => Math.abs(n)); const later = 1; const keep = () => later; return result';
    expect(new Function('send', around)(sent)(-2)).toBe(2);
  });

  it('stays sloppy or strict', () => {
    const source = 'function (text) { text.x = 1; return text; }';
    expect(sent(functionOf(source))('a')).toBe('a');
    expect(() => sent(functionOf(source, '"use strict"'))('a')).toThrow(TypeError);
  });

  it("brings a compiler's name helper, but not a namesake", () => {
    const source = '() => __name(() => 1, "inner").name';
    const helper =
      'var __name = (target, value) => Object.defineProperty(target, "name", { value, configurable: true })';
    expect(sent(functionOf(source, helper))()).toBe('inner');
    expect(shipFunction(functionOf(source, 'var __name = () => 1'))).toEqual({
      pinned: "it uses '__name' from outside",
    });
  });

  it('is made again from its recipe', () => {
    const scaled = compose((by) => (n) => n * by, 10);
    const all = compose(
      (fns, { offsets }) =>
        (n) =>
          fns.map((fn) => fn(n) + offsets.get('a')),
      [scaled, Math.abs],
      { offsets: new Map([['a', 1]]) },
    );
    expect(sent(all)(-2)).toEqual([-19, 3]);
  });
});

describe('a function that stays where it is', () => {
  it.each([
    ['(n) => n + offset', 'const offset = 1', "it uses 'offset' from outside"],
    ['(n) => ({ offset })', 'const offset = 1', "it uses 'offset' from outside"],
    ['(n) => { { let total; } total = n; }', 'let total', "it uses 'total' from outside"],
    ['(n = offset) => { let offset; }', 'const offset = 1', "it uses 'offset' from outside"],
    ['(n) => Math.abs(n)', 'const Math = {}', "it uses 'Math' from outside"],
    ['(n) => console.log(n)', '', "it uses 'console' from outside"],
    ['(n) => eval(n)', '', "it uses 'eval' from outside"],
    ['() => arguments[0]', '', "it uses 'arguments' from outside"],
    ['function memo() { return memo.cache; }', '', "it uses 'memo' from outside"],
    ['(n) => { Math.last = n; }', '', "it changes 'Math'"],
    ['() => this.n', '', "it uses 'this'"],
    ['({ m() { return super.m(); } }).m', '', "it uses 'super'"],
    ['(path) => import(path)', '', "it uses 'import'"],
    ['((n) => n).bind(null)', '', expect.stringContaining('bound')],
  ])('says why: %s', (source, around, pinned) => {
    expect(shipFunction(functionOf(source, around))).toEqual({ pinned });
  });

  it('holds back the recipe that it is part of', () => {
    const offset = 1;
    const wrapped = compose(
      (fn) => (n) => fn(n),
      (n) => n + offset,
    );
    expect(shipFunction(wrapped)).toEqual({ pinned: "it uses 'offset' from outside" });
  });
});
