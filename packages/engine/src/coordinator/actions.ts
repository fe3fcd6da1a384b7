import {
  type ConnectorUse,
  describeOperator,
  type ExplainOptions,
  type FileInfo,
  type FileOutput,
  type JobSource,
  type LogicalNode,
  MillraceError,
  type Report,
  type RunOptions,
  walkPlan,
} from '@millrace/core';
import { describeJobGraph } from '@millrace/jobgraph';
import { describeLogical, describePhysical } from '@millrace/optimizer';
import { logicalToJson, physicalToJson } from '@millrace/optimizer/internal';
import { BlockSink, ConnectorSink, CountSink, streamRecords } from '@millrace/runtime';
import { loadConnector } from '../assembly/connectors.ts';
import { routeFiles } from '../assembly/file-systems.ts';
import type { SourceDescription } from '../runner.ts';
import { threadHeap } from '../this-thread.ts';
import { Action } from './action.ts';
import { checkJobPaths, type WrittenPaths } from './job-paths.ts';
import { destinationsOf, sinkFor, takesCellsAsRead } from './outputs.ts';
import { outlineOf, shuffleOf } from './planning.ts';
import { type Settings, settingsFrom } from './settings.ts';

export { uncache } from './caches.ts';

/** Resolves the settings of a job that is about to run, and checks that its paths do not collide. */
export async function settingsToRun(
  roots: readonly LogicalNode[],
  options: RunOptions,
  paths: WrittenPaths = {},
): Promise<Settings> {
  const settings = await settingsFrom(options, true);
  const remembers =
    settings.state === undefined && walkPlan(roots).nodes.find((node) => node.kind === 'mapAsync' && node.remember);
  if (remembers) {
    const operator = describeOperator(remembers.site);
    const message = `${operator} has \`remember\`, which keeps results in the state folder. Set \`state\` (--state) to a folder.`;
    throw new MillraceError('BAD_OPTION', message, { operator });
  }
  await checkJobPaths(roots, paths, routeFiles(settings.parts));
  return settings;
}

export function stream(node: LogicalNode, options: RunOptions, forget?: () => void): AsyncIterable<unknown[]> {
  return streamRecords(threadHeap(), async (take, stop) => {
    const work = (action: Action) => {
      const sink = new BlockSink(action.scope.host.environment, (block) => take(block, action.scope.signal), !forget);
      return action.run((_plan, sinks) => {
        forget?.();
        sinks.push(sink);
      });
    };
    return Action.perform([node], await settingsToRun([node], options), work, { stop });
  });
}

export async function count(node: LogicalNode, options: RunOptions): Promise<number> {
  const work = (action: Action) => action.run((_plan, sinks) => sinks.push(new CountSink()));
  return (await Action.perform([node], await settingsToRun([node], options), work)).outputs[0].rows;
}

export async function write(outputs: readonly FileOutput[], options: RunOptions): Promise<Report> {
  const nodes = outputs.map(({ node }) => node);
  const settings = await settingsToRun(nodes, options, { outputs: outputs.map(({ path }) => path) });
  let destinations = await destinationsOf(outputs, settings.parts);
  const { state } = settings;
  if (state !== undefined) {
    const { withState } = await import('./state.ts');
    destinations = destinations.map((destination) => withState(destination, state));
  }
  const roots = destinations.map(({ node }) => node);
  // Check the folders now. Sinks are opened only after caches are filled, and a refusal should not wait for that.
  for (const { path, folder } of walkPlan(roots).nodes.some(({ kind }) => kind === 'cache') ? destinations : []) {
    if (folder && folder.mode === undefined)
      await (await routeFiles(settings.parts).createFolder(path, folder)).abort();
  }
  const work = (action: Action) =>
    action.run(async (plan, sinks) => {
      for (const [i, destination] of destinations.entries()) {
        const sink = sinkFor(destination, plan.sinks[i], action);
        sinks.push(sink);
        await sink.open();
      }
    });
  return Action.perform(roots, settings, work, { writesCells: destinations.every(takesCellsAsRead) });
}

export async function send(node: LogicalNode, target: ConnectorUse, options: RunOptions): Promise<Report> {
  const connector = await loadConnector(target.connector);
  return Action.perform([node], await settingsToRun([node], options), (action) => {
    const sink = new ConnectorSink(
      connector.writer(target.options),
      action.scope.host.environment,
      action.scope.signal,
    );
    return action.run((_plan, sinks) => {
      sinks.push(sink);
      return sink.open();
    });
  });
}

export async function explain(nodes: readonly LogicalNode[], options: ExplainOptions): Promise<string> {
  const roots = [...nodes];
  async function work(action: Action): Promise<string> {
    await action.openState();
    await action.bind();
    const { physical, graph } = action.plan();
    const reuse = await action.forecast(graph);
    const settings = { shuffleOf: shuffleOf.bind(null, action.scope) };
    if (options.format === 'json') {
      const plans = {
        logical: logicalToJson(roots),
        physical: physicalToJson(physical),
        stages: outlineOf(action.scope, action.sources, graph),
        reuse,
      };
      return JSON.stringify(plans, (_key, value) => (typeof value === 'bigint' ? String(value) : value), 2);
    }
    const sections = {
      'Logical plan': describeLogical(roots),
      'Physical plan': describePhysical(physical),
      Stages: describeJobGraph(graph, settings),
      ...(reuse && { State: (await import('./state.ts')).describeReuse(reuse) }),
    };
    return Object.entries(sections)
      .map(([title, text]) => `== ${title} ==\n${text.trimEnd()}`)
      .join('\n\n');
  }
  return Action.perform(roots, await settingsFrom(options), work, { peek: true });
}

export async function describeSource(node: LogicalNode, options: RunOptions): Promise<SourceDescription> {
  if (node.kind !== 'source')
    throw new MillraceError('BAD_PLAN', 'describeSource needs a source, with no operator after it.');
  async function work(action: Action): Promise<SourceDescription> {
    await action.bind();
    const { format, bound } = action.sources.get(node) as JobSource;
    return { ...bound.facts, format, sample: bound.facts.sample() };
  }
  return Action.perform([node], await settingsFrom(options), work, { peek: true });
}

export async function listFiles(path: string, options: RunOptions): Promise<FileInfo[]> {
  return routeFiles((await settingsFrom(options)).parts).list(path);
}
