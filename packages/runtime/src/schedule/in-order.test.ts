import { setTimeout as sleep } from 'node:timers/promises';
import { expect, it } from 'vitest';
import { inOrder } from './in-order.ts';

function run(source, { enoughAt = -1, size = 3 } = {}) {
  const seen = { finished: [], abandoned: [], started: 0, most: 0 };
  const window = {
    size,
    start(n) {
      seen.most = Math.max(seen.most, ++seen.started - seen.finished.length);
      return { n, done: sleep((n * 7) % 5) };
    },
    async finish({ n, done }) {
      await done;
      seen.finished.push(n);
      return n === enoughAt ? 'enough' : undefined;
    },
    abandon: async ({ n }) => void seen.abandoned.push(n),
  };
  return { seen, done: inOrder(source, window, new AbortController().signal) };
}

async function* upTo(count, end = () => {}) {
  for (let n = 0; n < count; n++) yield n;
  await end();
}

it('finishes in order, with no more under way than the window holds', async () => {
  const { seen, done } = run(upTo(10));
  await done;
  expect(seen).toMatchObject({ finished: [0, 1, 2, 3, 4, 5, 6, 7, 8, 9], most: 3, abandoned: [] });
});

it('abandons what has started once there is enough', async () => {
  const { seen, done } = run(upTo(Infinity), { enoughAt: 1 });
  await done;
  expect(seen).toMatchObject({ finished: [0, 1], abandoned: [2, 3] });
});

it('throws an error of the source only after all that came before it', async () => {
  const failing = () => upTo(2, () => Promise.reject(new Error('late')));
  const { seen, done } = run(failing());
  await expect(done).rejects.toThrow('late');
  expect(seen.finished).toEqual([0, 1]);
  await expect(run(failing(), { enoughAt: 1 }).done).resolves.toBeUndefined();
});

it('does not wait for a silent source once there is enough', async () => {
  const { seen, done } = run(
    upTo(1, () => new Promise(() => {})),
    { enoughAt: 0 },
  );
  await done;
  expect(seen.finished).toEqual([0]);
});
