import { describe, expect, it } from 'vitest';
import { field, runDriver } from '../harness.fixture.ts';
import { project } from './project.ts';
import { prune } from './prune.ts';

const edit = async (change, records) =>
  JSON.stringify((await runDriver(project, { kind: 'project', edit: change }, [records])).records[0]);

describe.each([
  ['that share a shape', [{ a: 1, b: 'x' }]],
  ['of mixed shapes', [{ a: 1, b: 'x' }, { z: 1 }]],
])('records %s', (_, records) => {
  it.each([
    [{ kind: 'select', fields: ['b', 'c', 'a'] }, '{"b":"x","c":null,"a":1}'],
    [{ kind: 'drop', fields: ['a'] }, '{"b":"x"}'],
    [
      {
        kind: 'rename',
        names: [
          ['a', 'b'],
          ['b', '__proto__'],
        ],
      },
      '{"b":1,"__proto__":"x"}',
    ],
    [
      {
        kind: 'derive',
        fields: [
          ['c', field('a')],
          ['a', field('b')],
        ],
      },
      '{"a":"x","b":"x","c":1}',
    ],
  ])('take the edit %j', async (change, expected) => {
    expect(await edit(change, records)).toBe(expected);
  });

  it('refuse a rename onto a field that stays', async () => {
    await expect(edit({ kind: 'rename', names: [['a', 'b']] }, records)).rejects.toThrow("two fields named 'b'");
  });
});

it('prunes fields from objects, and keeps the indexes of arrays', async () => {
  const pruned = async (members, record) => (await runDriver(prune, { kind: 'prune', members }, [[record]])).records[0];
  expect(await pruned(['b'], { a: 1, b: 2 })).toEqual({ b: 2 });
  expect(await pruned([1], ['a', 'b'])).toEqual([null, 'b']);
});
