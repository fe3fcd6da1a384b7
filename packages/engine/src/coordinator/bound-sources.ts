import {
  type FileInfo,
  type FileSystem,
  inTurn,
  type JobSource,
  type LogicalNode,
  mapConcurrently,
  type SkippedRow,
  type SourceFacts,
  type UserFunction,
  unlessAborted,
} from '@millrace/core';
import { recordsWanted, wantedSamples } from '@millrace/optimizer/internal';
import type { Listing } from '@millrace/sources';
import { claimPipes } from '@millrace/sources';
import type { JobState } from '@millrace/state';
import { startWorkers } from '../threads.ts';
import type { ActionScope } from './action-scope.ts';
import { type BadRowFiles, badRowsPathOf } from './bad-row-files.ts';
import { bindCache, leavesOf } from './caches.ts';
import { SMALL_INPUT } from './executors.ts';
import { isInMemory, withHeldInputs } from './held-inputs.ts';
import { withSample } from './samples.ts';
import { sourceFiles } from './source-files.ts';
import type { SourceContext } from './sources.ts';
import { bindSource, listSource, SOURCES_AT_ONCE, type SourceNode } from './sources.ts';
import { isText } from './surveys.ts';

/** A source whose files have been listed. */
interface Listed {
  readonly node: SourceNode;
  readonly listings: readonly Listing[];
  readonly context: SourceContext;
}

export interface BindOptions {
  /** The job is about to run, and is not only looked at. */
  readonly toRun: boolean;
  readonly state: JobState | undefined;
  readonly badRows: BadRowFiles | undefined;
}

/** The sources of one action: it lists their files, binds them, samples them for the optimizer, and closes them. */
export class BoundSources {
  readonly #scope: ActionScope;
  readonly #sources = new Map<LogicalNode, JobSource>();
  readonly #files = new Map<LogicalNode, readonly FileInfo[]>();

  constructor(scope: ActionScope) {
    this.#scope = scope;
  }

  /** There is none for a source that a filled cache stands in for. */
  get(node: LogicalNode): JobSource | undefined {
    return this.#sources.get(node);
  }

  /** By a `scan` node's `source`. */
  byId(): Map<number, JobSource> {
    return new Map([...this.#sources].map(([node, source]) => [this.#scope.nodes.indexOf(node), source]));
  }

  /** Infinity if that of any is unknown. */
  get bytes(): number {
    return [...this.#sources.values()].reduce((sum, { bound }) => sum + (bound.facts.bytes ?? Infinity), 0);
  }

  /** Whether tasks read all of them by themselves. A pipe or a gzip file is read by the coordinator. */
  get areSeekable(): boolean {
    return [...this.#sources.values()].every(({ bound }) => bound.facts.seekable);
  }

  /** What the optimizer is told of the sources and the functions. */
  knowledge() {
    const { host, placement, settings } = this.#scope;
    const sources = new Map([...this.#sources].map(([node, { bound }]) => [node, bound.facts]));
    const captured = (index: number) => host.environment.captured(index);
    return { sources, closures: placement.closures, captured, compile: settings.compile };
  }

  /** The sources' facts, with the estimates that the first run with this state had. */
  asFirstPlanned(state: JobState): Map<LogicalNode, SourceFacts> {
    const facts = [...this.#sources].map(([node, bound]) => {
      const source = node.kind === 'source' ? node.source : undefined;
      return [
        node,
        state.addSource(this.#scope.nodes.indexOf(node), source, bound, this.#files.get(node) ?? []),
      ] as const;
    });
    return new Map(facts);
  }

  async bind(options: BindOptions): Promise<void> {
    const { roots, settings, signal, surveys } = this.#scope;
    const leaves = leavesOf(roots);
    for (const node of leaves) if (node.kind === 'cache') this.#sources.set(node, bindCache(node));
    const listed = await this.#list(leaves, options);

    // A pipe may keep its reader waiting for ever, and connectors report their ranges in the order of the plan.
    const mustWait = ({ node }: Listed) =>
      node.source.kind === 'connector' || this.#files.get(node)?.some(({ size }) => size === null);
    const width = listed.some(mustWait) ? 1 : SOURCES_AT_ONCE;
    const forEach = <T>(work: (source: Listed) => Promise<T>) =>
      unlessAborted(mapConcurrently(listed, width, work), signal);

    const bound = await forEach(async ({ node, listings, context }) => {
      const source = await inTurn(() => bindSource(node, listings, settings.parts, context));
      this.#sources.set(node, source);
      surveys.bound(node, source.bound.facts, this.#files.get(node) ?? []);
      return source;
    });
    // The sources were added as they were opened. Put them in the plan's order.
    for (const [i, { node }] of listed.entries()) if (this.#sources.delete(node)) this.#sources.set(node, bound[i]);

    if (!settings.optimize) return;
    const wanted = wantedSamples(roots, this.knowledge());
    await forEach(async ({ node, context }) => {
      const source = this.#sources.get(node) as JobSource;
      const members = wanted.get(source.bound.facts);
      if (members !== undefined) this.#sources.set(node, await withSample(source, members, settings.parts, context));
    });
  }

  /** After a failure to close one, it can be called again for the others. */
  async close(succeeded: boolean): Promise<void> {
    for (const [node, { bound }] of this.#sources) {
      this.#sources.delete(node);
      await bound.close?.(succeeded);
    }
  }

  /** Closes all that are still open, whatever fails. */
  async abandon(): Promise<void> {
    while (this.#sources.size > 0) await this.close(false).catch(() => {});
  }

  /** If the job is to run, workers start as soon as it seems to need them. */
  async #list(leaves: readonly LogicalNode[], { toRun, state, badRows }: BindOptions): Promise<Listed[]> {
    const { settings, signal, surveys, purpose } = this.#scope;
    const nodes = leaves.filter((leaf): leaf is SourceNode => leaf.kind === 'source');
    const fileSystemOf = ({ source }: SourceNode) => withHeldInputs(this.#scope.files, source, purpose.peek ?? false);
    const list = (node: SourceNode) => listSource(node.source, fileSystemOf(node));
    const lists = await unlessAborted(mapConcurrently(nodes, SOURCES_AT_ONCE, list), signal);
    const pipes = new Set<string>();
    const listed: Listed[] = [];
    let bytes = 0;
    for (const [i, node] of nodes.entries()) {
      const files = lists[i].flatMap((listing) => listing.files);
      this.#files.set(node, files);
      state?.checkInput(files);
      for (const { size } of files) bytes += size ?? Infinity;
      if (toRun && !surveys.isRerun) claimPipes(node.source, files, pipes);
      if (toRun && bytes >= SMALL_INPUT && settings.executor === 'threads') startWorkers(settings);
      const mayRerun = toRun && !isInMemory(node.source) && (leaves.length > 1 || isText(node.source, settings.parts));
      const fileSystem = mayRerun ? surveys.replaying(fileSystemOf(node)) : fileSystemOf(node);
      listed.push({ node, listings: lists[i], context: await this.#contextFor(node, fileSystem, toRun, badRows) });
    }
    return listed;
  }

  async #contextFor(
    node: SourceNode,
    files: FileSystem,
    toRun: boolean,
    badRows: BadRowFiles | undefined,
  ): Promise<SourceContext> {
    const { roots, settings, signal, host, report, surveys, purpose, defer } = this.#scope;
    const workspace = host.workspace();
    const own = sourceFiles(files);
    defer(() => own.close(workspace.close));
    const badRowsPath = badRowsPathOf(node.source);
    const keep = (rows: readonly SkippedRow[]) =>
      badRowsPath === undefined ? undefined : badRows?.add(badRowsPath, rows);
    // The file is made even if no row is bad.
    await keep([]);
    return {
      ...workspace,
      files: own.files,
      signal,
      note: (text) => report.note(text),
      skipped(count, rows, whole = rows) {
        report.skipped(count, rows);
        return keep(whole);
      },
      recordsWanted: settings.optimize ? () => this.#recordsWanted(node) : undefined,
      survey: surveys.surveyOf(node),
      writesCells: purpose.writesCells,
      isLook: !toRun && roots.includes(node),
      addRange: (range) => report.addRange(range),
    };
  }

  async #recordsWanted(source: LogicalNode) {
    const { roots, functions, placement, host } = this.#scope;
    await host.environment.loadFunctions([...functions.keys()]);
    const asAtStart = (fn: UserFunction) => host.environment.fn(functions.indexOf(fn));
    return recordsWanted(source, roots, { closures: placement.closures, asAtStart });
  }
}
