import type { NamedAggregators, PlannedFunction, Ref } from '@millrace/core';
import type { Context } from '../../context.ts';
import type { GroupStates } from '../group-states.ts';
import { type Accumulator, nameOfAggregator } from './accumulator.ts';
import { Chosen } from './chosen.ts';
import { Count } from './count.ts';
import { CountDistinct } from './count-distinct.ts';
import { Custom } from './custom.ts';
import { Holistic } from './holistic.ts';
import { Stddev } from './stddev.ts';
import { Sum } from './sum.ts';
import { list, quantile } from './summaries.ts';

export function createAccumulator(
  { name: field, aggregator }: NamedAggregators<Ref, PlannedFunction>[number],
  states: GroupStates,
  context: Context,
  operator: string,
): Accumulator {
  const name = nameOfAggregator(operator, field, aggregator);
  const { arena } = states;
  const space = { arena, memory: context.memory, sorter: () => context.sorter() };
  switch (aggregator.kind) {
    case 'count':
      return new Count(states, aggregator.addsCounts);
    case 'sum':
    case 'mean':
      return new Sum(states, name, aggregator.kind);
    case 'min':
    case 'max':
    case 'first':
    case 'last':
      return new Chosen(states, { ...aggregator, kind: aggregator.kind });
    case 'stddev':
      return new Stddev(states, name);
    case 'quantile':
      return new Holistic(space, states, name, quantile(aggregator.q));
    case 'countDistinct':
      return new CountDistinct(space, states, name);
    case 'list':
      return new Holistic(space, states, name, list);
    case 'custom':
      return new Custom(arena, name, aggregator, (id) => context.fn(id));
  }
}
