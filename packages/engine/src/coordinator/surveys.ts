// Decides when an action begins again, with a survey of the columns whose inferred types are in doubt.
import { tmpdir } from 'node:os';
import { isDeepStrictEqual } from 'node:util';
import {
  type FileInfo,
  type FileSystem,
  GiB,
  isMillraceError,
  type JobGraph,
  type LogicalNode,
  type Member,
  MiB,
  nodesOf,
  type Premise,
  type Sink,
  type Source,
  type SourceFacts,
  type Stage,
  type Step,
  type Survey,
} from '@millrace/core';
import { formats } from '@millrace/formats';
import { exchangesOf, stagesOf } from '@millrace/runtime';
import { isReadOnce } from '@millrace/sources';
import { formatByExtension } from '../assembly/formats.ts';
import type { Parts } from '../assembly/parts.ts';
import { badRowsPathOf } from './bad-row-files.ts';
import { PipeReplay } from './pipe-replay.ts';

/**
 * How much is surveyed as a precaution, before any cell has contradicted a type. It takes about as long as starting the
 * workers.
 */
const PRECAUTION = 16 * MiB;
/** How much of a pipe is kept in case a survey needs it, and how much of one a survey reads: it may never end. */
const [MOST_KEPT, MOST_PIPED] = [512 * MiB, 4 * GiB];
/** More than any reader takes ahead. */
const READ_AHEAD = 8 * MiB;

/** Thrown to end an attempt before it runs, so that the next one starts with a survey. */
const SURVEY_FIRST = new Error('The sources are to be surveyed first.');

/** The columns of one source whose inferred types could be wrong in a way that matters to the plan. */
interface Doubts extends Pick<Survey, 'members' | 'keys' | 'premises'> {
  readonly isPiped: boolean;
}

/** Whether a source that may be a pipe is text, of which a plan knows only a sample. */
export function isText(source: Source, parts: Parts): boolean {
  const format = source.kind === 'files' && (source.format ?? formatByExtension(source.paths[0], parts));
  return typeof format === 'string' && Object.hasOwn(formats, format);
}

/** The steps that must have ended before this one starts. Any other may run beside it. */
function stepsAwaited(last: Step, { steps }: JobGraph): Set<Step> {
  const needed = new Set(exchangesOf(last).reads);
  const awaited = new Set<Step>();
  for (const step of steps.slice(0, steps.indexOf(last)).reverse()) {
    const { reads, writes } = exchangesOf(step);
    if (!writes.some((id) => needed.has(id))) continue;
    awaited.add(step);
    for (const id of reads) needed.add(id);
  }
  return awaited;
}

/** What the attempts of one action have learnt about its sources, and the pipes that they share. */
export class Surveys {
  /** An earlier attempt has claimed the pipes. */
  isRerun = false;
  readonly #asked = new Map<LogicalNode, Survey>();
  readonly #replays = new Map<string, PipeReplay>();
  readonly #folder: string;
  /** Whether the job can run only once, because it reads an iterator or shares a file of bad rows with another job. */
  readonly #isOnly: boolean;
  /** Of the current attempt: the sources that infer types, and once it is planned, what is in doubt. */
  #inferring = new Map<LogicalNode, { readonly facts: SourceFacts; readonly paths: ReadonlySet<string> }>();
  #planned:
    | {
        readonly doubts: ReadonlyMap<LogicalNode, Doubts>;
        readonly sinks: readonly Sink[];
        readonly hasEffects: boolean;
      }
    | undefined;

  /** `isCaching` is for a job that fills a cache, or has one filled. */
  constructor(nodes: readonly LogicalNode[], isCaching: boolean, tempDir = tmpdir()) {
    this.#folder = tempDir;
    this.#isOnly = nodes.some(
      (node) =>
        node.kind === 'source' &&
        (node.source.kind === 'values'
          ? isReadOnce(node.source.values)
          : isCaching && badRowsPathOf(node.source) !== undefined),
    );
  }

  surveyOf(node: LogicalNode): Survey | undefined {
    return this.#asked.get(node);
  }

  /** The same files, whose pipes can be opened again. */
  replaying(files: FileSystem): FileSystem {
    const open: FileSystem['open'] = async (file) => {
      if (file.size !== null) return files.open(file);
      const key = file.version + file.path;
      const replay =
        this.#replays.get(key) ?? new PipeReplay(file.path, await files.open(file), this.#folder, MOST_KEPT);
      this.#replays.set(key, replay);
      return { read: (into, position) => replay.read(into, position), close() {} };
    };
    return { ...files, open };
  }

  bound(node: LogicalNode, facts: SourceFacts, files: readonly FileInfo[]): void {
    if (facts.guesses || facts.isText)
      this.#inferring.set(node, { facts, paths: new Set(files.map(({ path }) => path)) });
  }

  /**
   * Call this before a job runs. It ends the attempt, to survey first, if a source with doubtful types would still be
   * read when the job does something that cannot be undone. `nodes` give the sources their numbers.
   */
  planned(graph: JobGraph, nodes: readonly LogicalNode[], sinks: readonly Sink[]): void {
    const isFinal = ({ effects, output }: Stage) => effects || (output.kind === 'sink' && sinks[output.sink].isDirect);
    const finals = graph.steps
      .filter((step) => stagesOf([step]).some(isFinal))
      .map((step) => stepsAwaited(step, graph));
    const hasEffects = stagesOf(graph.steps).some(({ effects }) => effects);
    const doubts = new Map<LogicalNode, Doubts>();
    const exposed = new Set<LogicalNode>();
    const kinds = new Set(nodesOf(stagesOf(graph.steps).map(({ root }) => root)).map(({ kind }) => kind));
    let isAsking = false;
    for (const step of graph.steps) {
      for (const scan of nodesOf(stagesOf([step]).map(({ root }) => root))) {
        if (scan.kind !== 'scan') continue;
        const node = nodes[scan.source];
        const facts = this.#inferring.get(node)?.facts;
        // A function would meet the first value of a blank column with no check of how it uses that type.
        const blank = facts?.guesses?.blank.filter((member) => scan.uses?.inspected?.includes(member)) ?? [];
        if (blank.length > 0 && !kinds.has('limit')) isAsking = this.#extend(node) || isAsking;
        const premises = scan.premises?.filter(({ isFatal }) => !isFatal) ?? [];
        // A scan could not tell whether two spellings of a group's key are one value.
        if (premises.some(({ isGrouped }) => isGrouped)) isAsking = this.#extend(node) || isAsking;
        const isSurveyed = this.surveyOf(node)?.isLast ?? false;
        if (isSurveyed) isAsking = this.#addPremises(node, premises) || isAsking;
        const members = [
          ...((scan.uses && facts?.guesses?.doubts(scan.members, scan.uses)) ?? []),
          ...(isSurveyed ? [] : premises.map(({ member }) => member)),
        ];
        if (!facts || members.length === 0) continue;
        const all: Member[] = [...(doubts.get(node)?.members ?? []), ...members];
        doubts.set(node, { members: all, keys: scan.uses?.keys ?? [], premises, isPiped: facts.once });
        // Text is parsed where it is used, which may be in any later stage.
        const mayFailLater = hasEffects && Boolean(scan.uses?.parsed.length);
        if (this.#isOnly || mayFailLater || finals.some((awaited) => !awaited.has(step))) exposed.add(node);
      }
    }
    this.#planned = { doubts, sinks, hasEffects };
    // Beside a call for each row, to read a file twice costs little, and less than to fail halfway.
    const isSlow = kinds.has('mapAsync') && !kinds.has('limit');
    for (const [node, doubt] of doubts)
      if (exposed.has(node)) this.#ask(node, doubt, isSlow && !doubt.isPiped ? Infinity : PRECAUTION);
    if (exposed.size > 0 || isAsking) throw SURVEY_FIRST;
    for (const replay of this.#replays.values())
      replay.limit = doubts.size > 0 ? Math.max(MOST_KEPT, replay.length + READ_AHEAD) : 0;
  }

  /** Whether the attempt that failed with `error` is to be followed by another. */
  tryAgainAfter(error: unknown): boolean {
    const canReplay = [...this.#replays.values()].every(({ isWhole }) => isWhole);
    const isSpent = this.#isOnly && this.#planned !== undefined;
    const again = error === SURVEY_FIRST || (canReplay && !isSpent && this.#askAfter(error));
    if (!again) return false;
    for (const replay of this.#replays.values()) replay.limit = Infinity;
    [this.isRerun, this.#inferring, this.#planned] = [true, new Map(), undefined];
    return true;
  }

  async close(): Promise<void> {
    await Promise.allSettled([...this.#replays.values()].map(async (replay) => replay.close()));
  }

  #askAfter(error: unknown): boolean {
    if (!isMillraceError(error)) return false;
    if (!this.#planned) {
      // The planner's type errors may come from too small a sample, so they earn a survey too.
      if (error.code !== 'TYPE_MISMATCH' && error.code !== 'KEY_TYPE_MISMATCH') return false;
      const open = [...this.#inferring].filter(
        ([node, { facts }]) => facts.guesses && !facts.sampleIsAll && !this.#asked.has(node),
      );
      for (const [node] of open)
        this.#asked.set(node, { members: null, keys: [], bytes: 4 * PRECAUTION, isLast: false });
      return open.length > 0;
    }
    const { guessed, file, column } = error.place;
    if (this.#planned.sinks.some(({ isDirect, rows }) => isDirect && rows > 0)) return false;
    if (error.code === 'BAD_ROW' && !this.#planned.hasEffects) {
      // The job was not to run twice, but as it happens, nobody has seen any of it.
      const misread = [...this.#inferring].filter(
        ([, { facts, paths }]) =>
          !facts.once &&
          paths.has(file ?? '') &&
          (guessed || facts.guesses?.members.map(String).includes(column ?? '')),
      );
      if (misread.filter(([node]) => this.#extend(node)).length > 0) return true;
    }
    if (!guessed) return false;
    const open = [...this.#planned.doubts].filter(
      ([node]) => file === undefined || this.#inferring.get(node)?.paths.has(file),
    );
    for (const [node, doubts] of open) this.#ask(node, doubts, doubts.isPiped ? MOST_PIPED : Infinity);
    return open.length > 0;
  }

  /** Has a survey that stopped short go on, if there was one. */
  #extend(node: LogicalNode): boolean {
    const [survey, source] = [this.#asked.get(node), this.#inferring.get(node)];
    const bytes = source?.facts.once ? MOST_KEPT : Infinity;
    if (!survey?.isLast || survey.bytes >= Math.min(bytes, source?.facts.bytes ?? Infinity)) return false;
    this.#asked.set(node, { ...survey, bytes });
    return true;
  }

  /** What a survey finds may lead to a plan with new premises, and then it has to look again. */
  #addPremises(node: LogicalNode, premises: readonly Premise[]): boolean {
    const survey = this.#asked.get(node);
    const known = survey?.premises ?? [];
    const added = premises.filter((premise) => !known.some((each) => isDeepStrictEqual(each, premise)));
    if (!survey || added.length === 0) return false;
    this.#asked.set(node, { ...survey, premises: [...known, ...added] });
    return true;
  }

  #ask(node: LogicalNode, { members, keys, premises }: Doubts, bytes: number): void {
    const earlier = this.#asked.get(node);
    this.#asked.set(node, {
      members: earlier ? null : members,
      keys,
      premises,
      bytes: Math.max(bytes, earlier?.bytes ?? 0),
      isLast: true,
    });
  }
}
