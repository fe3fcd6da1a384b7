import { inputOf, nodesOf, type PhysicalPlan, StrictMap } from '@millrace/core';
import { fieldsOf, schemaOf } from '../analysis/columns.ts';
import { expectedFields } from '../analysis/expected-fields.ts';
import { inferredIn } from '../analysis/spellings.ts';
import type { Operator } from '../operators.ts';
import { withClusteredScans } from '../rules/cluster-scans.ts';
import { neededMembers } from '../rules/prune-columns.ts';
import { lowerArrangement, lowerLimit } from './arrangements.ts';
import { Builder, type Planning, type Stream } from './builder.ts';
import { lowerDistinct, lowerGrouping } from './groups.ts';
import { lowerAsOfJoin, lowerCoGroup, lowerCross, lowerJoin } from './joins.ts';
import { lowerLoop, lowerVariable } from './loops.ts';
import { lowerSample, lowerSortByPlace } from './places.ts';
import { NO_PROPERTIES } from './properties.ts';
import { lowerOpaque, lowerProject, lowerStep } from './records.ts';
import { lowerScan } from './scans.ts';

/** Turns each logical operator into physical nodes, from the sources up, so each knows what its inputs deliver. */
export function lower(
  roots: readonly Operator[],
  {
    settings,
    functions,
    types,
    unseen,
    premises,
    sizes,
  }: Pick<Planning, 'settings' | 'functions' | 'types' | 'unseen' | 'premises' | 'sizes'>,
): Planning & { plan: PhysicalPlan } {
  const operators = nodesOf(roots);
  const readers = new StrictMap(operators.map((operator): [Operator, Operator[]] => [operator, []]));
  for (const operator of operators) for (const input of operator.inputs) readers.of(input).push(operator);
  let ids = 0;
  const planning: Planning = {
    settings,
    functions,
    types,
    unseen,
    premises,
    readers,
    sinks: new Set(roots),
    sizes,
    needs: settings.optimize ? neededMembers(operators, roots, functions, types, unseen) : new Map(),
    rigid: new Set(),
    seekable: new Set(),
    rereadable: new Set(),
    scanned: new Map(),
    clustered: new Map(),
    newId: () => ids++,
  };

  const streams = new StrictMap<Operator, Stream>();
  for (const operator of operators) {
    const builder = new Builder(planning, operator);
    const inputs = operator.inputs.map((input) => streams.of(input));
    const stream = builder.dropSlots(lowerOperator(builder, operator, inputs));
    streams.set(operator, { ...stream, pruneTo: surplusOf(planning, operator, stream) });
  }
  const tops = withClusteredScans(
    roots.map((root) => streams.of(root).node),
    planning,
  );
  const sinks = roots.map((root, at) => ({
    node: tops[at],
    fields: fieldsOf(types.of(root)),
    expectedFields: expectedFields(root, types),
    schema: schemaOf(types.of(root)),
    ...(settings.fillsCache && { inferred: inferredIn(types.likely.of(root)) }),
  }));
  return { ...planning, plan: { sinks } };
}

/** The members to prune an operator's output to, or nothing if it is known to have no others. */
function surplusOf({ needs, types }: Planning, operator: Operator, stream: Stream): Stream['pruneTo'] {
  const needed = needs.get(operator);
  if (!needed) return undefined;
  if (operator.kind === 'scan') return operator.whole ? needed : undefined;
  const input = inputOf(operator);
  const passesOn = operator.inputs.length === 1 && types.of(input) === types.of(operator) && !('fn' in operator);
  return passesOn && !stream.pruneTo && needs.get(input)?.length === needed.length ? undefined : needed;
}

function lowerOperator(builder: Builder, operator: Operator, inputs: readonly Stream[]): Stream {
  const [input, ...others] = inputs as [Stream, ...Stream[]];
  const pair = inputs as [Stream, Stream];
  switch (operator.kind) {
    case 'scan':
      return lowerScan(builder, operator);
    case 'map':
    case 'filter':
    case 'flatMap':
    case 'mapPartition':
      return lowerStep(builder, operator, input, others);
    case 'project':
      return lowerProject(builder, operator, input);
    case 'mapAsync':
    case 'pipe':
    case 'batch':
    case 'zipWithIndex':
      return lowerOpaque(builder, operator, input);
    case 'cache':
      return input;
    case 'union': {
      const properties = { ...NO_PROPERTIES, arranged: inputs.some((stream) => stream.properties.arranged) };
      return builder.produce(input, { kind: 'union' }, { others, properties });
    }
    case 'sample':
      return lowerSample(builder, operator, input);
    case 'sortByPlace':
      return lowerSortByPlace(builder, operator, input);
    case 'limit':
      return lowerLimit(builder, operator, input);
    case 'sort':
    case 'sortPartition':
    case 'topK':
    case 'partitionByHash':
    case 'partitionByRange':
    case 'partitionCustom':
    case 'rebalance':
      return lowerArrangement(builder, operator, input);
    case 'distinct':
      return lowerDistinct(builder, operator, input);
    case 'aggregate':
    case 'reduce':
    case 'best':
    case 'first':
    case 'window':
    case 'mapGroup':
    case 'reduceGroup':
    case 'combineGroup':
      return lowerGrouping(builder, operator, input);
    case 'join':
      return lowerJoin(builder, operator, pair);
    case 'asOfJoin':
      return lowerAsOfJoin(builder, operator, pair);
    case 'coGroup':
      return lowerCoGroup(builder, operator, pair);
    case 'cross':
      return lowerCross(builder, operator, pair);
    case 'variable':
      return lowerVariable(builder, operator, input);
    case 'loop':
      return lowerLoop(builder, operator, inputs);
  }
}
