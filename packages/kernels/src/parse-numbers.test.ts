import fc from 'fast-check';
import { expect, test } from 'vitest';
import { Arena } from './arena.ts';
import { Heap } from './heap.ts';

const heap = new Heap();

/** What the first pass makes of a column. NaN is a cell that it leaves to the others. */
function parsePlain(cells, point) {
  const arena = new Arena(heap);
  const marks = arena.i32(cells.length + 1);
  const values = arena.f64(cells.length);
  const text = `;${cells.join(';')};`;
  marks[0] = arena.allocate(text.length);
  heap.bytes.write(text, marks[0], 'latin1');
  for (const [i, cell] of cells.entries()) marks[i + 1] = marks[i] + cell.length + 1;
  const where = [marks.byteOffset, marks.byteOffset + 4, 4, 1];
  const left = heap.kernels.parsePlainNumbers(...where, cells.length, point.charCodeAt(0), values.byteOffset);
  const result = { left: left !== 0, values: [...values] };
  arena.close();
  return result;
}

const digits = (minLength, maxLength) =>
  fc.string({ unit: fc.constantFrom(...'00123456789'), minLength, maxLength, size: 'max' });

const column = fc
  .record({ decimals: fc.integer({ min: 0, max: 14 }), point: fc.constantFrom('.', ','), signed: fc.boolean() })
  .chain(({ decimals, point, signed }) => {
    const cell = fc
      .tuple(fc.constantFrom('', signed ? '-' : ''), digits(1, 15 - decimals), digits(decimals, decimals))
      .map(([sign, whole, fraction]) => `${sign}${BigInt(whole)}${fraction && point}${fraction}`);
    return fc.record({
      point: fc.constant(point),
      cells: fc.array(fc.tuple(cell, cell), { minLength: 1, maxLength: 6 }),
    });
  })
  .map(({ point, cells }) => ({ point, cells: cells.flat() }));

test('a column with a fixed number of decimals is read in one pass, as Number reads it', () => {
  const property = fc.property(column, ({ point, cells }) => {
    const values = cells.map((cell) => Number(cell.replace(point, '.')));
    expect(parsePlain(cells, point)).toEqual({ left: false, values });
  });
  fc.assert(property, { seed: 1, numRuns: 1500 });
});

test('a cell that is unlike its column is read rightly, or left', () => {
  const slip = fc.record({
    row: fc.nat(),
    at: fc.nat(),
    removed: fc.constantFrom(0, 1, 1, 2, 20),
    added: fc.constantFrom('', '0', '7', '.', ',', '-', '/', ':', ' ', 'e', '1'.repeat(16), '1'.repeat(32)),
  });
  const property = fc.property(column, slip, ({ point, cells }, { row, at, removed, added }) => {
    const texts = cells.map((cell, i) =>
      i === row % cells.length ? [...cell].toSpliced(at % (cell.length + 1), removed, added).join('') : cell,
    );
    const { left, values } = parsePlain(texts, point);
    const plain = new RegExp(`^-?(0|[1-9]\\d*)(\\${point}\\d+)?$`);
    const isRight = (text, i) => plain.test(text) && Object.is(values[i], Number(text.replace(point, '.')));
    expect(texts.filter((text, i) => !Number.isNaN(values[i]) && !isRight(text, i))).toEqual([]);
    expect(left).toBe(values.some(Number.isNaN));
  });
  fc.assert(property, { seed: 2, numRuns: 6000 });
});
