import { type Batch, type Batches, describeOperator, MillraceError, type NodeOf } from '@millrace/core';
import type { Context, DriverOf, Space } from '../context.ts';
import { AsOfJoin } from './as-of-join.ts';
import { HashJoin } from './hash-join.ts';
import { checkKeyKinds, type KeyKinds } from './key-kinds.ts';
import { MergeJoin } from './merge-join.ts';
import { joinOutput, type PairOutput } from './pair-output.ts';
import { rolesOf } from './roles.ts';
import { latestRows, SolutionIndex } from './solution-index.ts';

/** Gives the join's rows, and returns the kinds of key that each side had. */
type Strategy = (
  node: NodeOf<'join'>,
  inputs: readonly Batches[],
  context: Context,
  output: PairOutput,
) => AsyncGenerator<Batch, { build: KeyKinds; probe: KeyKinds }>;

const byHash: Strategy = async function* (node, inputs, context, output) {
  const { build, probe } = rolesOf(node);
  const hashJoin = new HashJoin(node, context, output);
  const stored = context.exchangeInput(build);
  const make = async (space: Space) => ({
    built: await hashJoin.build(inputs[build], space, 0, stored?.rows),
    kinds: hashJoin.buildKeys.kinds,
  });
  const shared = stored?.broadcast || stored?.invariant;
  const { built, kinds } = await (shared ? context.keep(build, make) : make(context));
  yield* hashJoin.probe(built, inputs[probe]);
  if (!shared) built.close();
  return { build: kinds, probe: hashJoin.probeKeys.kinds };
};

const byMerge: Strategy = async function* (node, inputs, context, output) {
  const { build, probe } = rolesOf(node);
  if (node.asOf) {
    const asOf = new AsOfJoin(node, node.asOf, context, output);
    yield* asOf.join(inputs[0], inputs[1]);
    const kinds = [asOf.left.keys.kinds, asOf.right.keys.kinds];
    return { build: kinds[build], probe: kinds[probe] };
  }
  const mergeJoin = new MergeJoin(node, context, output);
  yield* mergeJoin.join(inputs[build], inputs[probe]);
  return { build: mergeJoin.buildKeys.kinds, probe: mergeJoin.probeKeys.kinds };
};

const byIndex: Strategy = async function* (node, inputs, context, output) {
  const { build, probe } = rolesOf(node);
  const operator = describeOperator(node.site);
  const key = node[node.build];
  const log = context.exchangeInput(build)?.log;
  if (!log) throw new MillraceError('BAD_PLAN', `The build side of ${operator} is no solution set.`, { operator });
  const hashJoin = new HashJoin(node, context, output);
  const index = await context.keep(build, async (space) => new SolutionIndex(space, operator, key.length));
  if (await index.update(log, hashJoin.buildKeys)) {
    yield* hashJoin.probeTable(index, inputs[probe]);
    return { build: index.kinds, probe: hashJoin.probeKeys.kinds };
  }
  const built = await hashJoin.build(latestRows(context, operator, log, key), context);
  yield* hashJoin.probe(built, inputs[probe]);
  built.close();
  return { build: hashJoin.buildKeys.kinds, probe: hashJoin.probeKeys.kinds };
};

const STRATEGIES = { hash: byHash, 'sort-merge': byMerge, index: byIndex };

/** Joins two inputs on equal keys. A key with a null part matches nothing. */
export const join: DriverOf<'join'> = async function* (node, inputs, context) {
  const checkSeenKinds = checkKeyKinds(node, context);
  const output = joinOutput(node, context);
  const { build, probe } = yield* STRATEGIES[node.strategy](node, inputs, context, output);
  if (node.build === 'left') checkSeenKinds(build, probe);
  else checkSeenKinds(probe, build);
  yield* output.rest();
};
