import { createApi, planOf } from '@millrace/api';
import { GiB, walkPlan } from '@millrace/core';
import { optimize } from '@millrace/optimizer';
import { buildJobGraph } from './index.ts';

const FACTS = {
  description: 'rows.jsonl',
  schema: null,
  bytes: GiB,
  rows: 1e7,
  sample: () => [],
  sampleIsAll: false,
  seekable: true,
  once: false,
};

/** A large source that is never read. */
export const rows = () => createApi({}).read('rows.jsonl');

/** `pin` lists the functions that cannot leave the calling thread. */
export function graphOf(sets, pin = []) {
  const roots = [sets].flat().map(planOf);
  const { nodes, functions } = walkPlan(roots);
  const sources = new Map(nodes.filter((node) => node.kind === 'source').map((node) => [node, FACTS]));
  const plan = optimize(roots, { sources, parallelism: 2, memory: GiB, optimize: true, compile: true });
  return buildJobGraph(plan, { pinned: new Map(pin.map((fn) => [functions.indexOf(fn), 'it uses a variable'])) });
}
