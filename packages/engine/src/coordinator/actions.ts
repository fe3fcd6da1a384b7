import {
  type ExplainOptions,
  type FileOutput,
  type LogicalNode,
  MillraceError,
  type Report,
  type RunOptions,
} from '@millrace/core';
import { describeJobGraph, jobGraphToJson } from '@millrace/jobgraph';
import { describeLogical, describePhysical, logicalToJson, physicalToJson } from '@millrace/optimizer';
import { BlockSink, CountSink, type JobSource, streamRecords } from '@millrace/runtime';
import type { SourceDescription } from '../runner.ts';
import { threadHeap } from '../threads.ts';
import { Action } from './action.ts';
import { destinationsOf, sinkFor } from './outputs.ts';
import { settle } from './settings.ts';

export { uncache } from './caches.ts';

export function stream(node: LogicalNode, options: RunOptions): AsyncIterable<unknown[]> {
  return streamRecords(threadHeap(), async (take, stop) => {
    const work = (action: Action) => {
      const sink = new BlockSink(action.host.environment.memory, (block) => take(block, action.signal));
      return action.run((_plan, sinks) => sinks.push(sink));
    };
    return Action.perform([node], await settle(options), work, { stop });
  });
}

export async function count(node: LogicalNode, options: RunOptions): Promise<number> {
  const work = (action: Action) => action.run((_plan, sinks) => sinks.push(new CountSink()));
  return (await Action.perform([node], await settle(options), work)).outputs[0].rows;
}

export async function write(outputs: readonly FileOutput[], options: RunOptions): Promise<Report> {
  const settings = await settle(options);
  const destinations = await destinationsOf(outputs, settings.parts);
  const roots = destinations.map(({ node }) => node);
  return Action.perform(roots, settings, (action) =>
    action.run(async (plan, sinks) => {
      for (const [i, destination] of destinations.entries()) {
        const sink = sinkFor(destination, plan.sinks[i].fields, action);
        sinks.push(sink);
        await sink.open();
      }
    }),
  );
}

export async function explain(nodes: readonly LogicalNode[], options: ExplainOptions): Promise<string> {
  const roots = [...nodes];
  async function work(action: Action): Promise<string> {
    await action.bind();
    const { physical, graph } = action.plan();
    const settings = { shuffleOf: action.shuffleOf.bind(action) };
    if (options.format === 'json') {
      const plans = {
        logical: logicalToJson(roots),
        physical: physicalToJson(physical),
        stages: jobGraphToJson(graph, settings),
      };
      return JSON.stringify(plans, (_key, value) => (typeof value === 'bigint' ? String(value) : value), 2);
    }
    const sections = {
      'Logical plan': describeLogical(roots),
      'Physical plan': describePhysical(physical),
      Stages: describeJobGraph(graph, settings),
    };
    return Object.entries(sections)
      .map(([title, text]) => `== ${title} ==\n${text.trimEnd()}`)
      .join('\n\n');
  }
  return Action.perform(roots, await settle(options), work, { peek: true });
}

export async function describeSource(node: LogicalNode, options: RunOptions): Promise<SourceDescription> {
  if (node.kind !== 'source')
    throw new MillraceError('BAD_PLAN', 'describeSource needs a source, with no operator after it.');
  async function work(action: Action): Promise<SourceDescription> {
    const { format, bound } = (await action.bind()).get(node) as JobSource;
    return { ...bound.facts, format, sample: bound.facts.sample() };
  }
  return Action.perform([node], await settle(options), work, { peek: true });
}
