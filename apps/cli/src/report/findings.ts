import type { ExchangeReport, Report, StageReport } from '@millrace/engine';
import { formatSize, type StageOutline } from '@millrace/engine/internal';
import { counted, duration, percent } from '../figures.ts';
import { stagesIn } from '../picture/steps.ts';

/** Something that the measurements show to have cost time, and what to try. */
export interface Finding {
  readonly kind: 'pinned' | 'gzip' | 'hot-key' | 'one-task' | 'spill' | 'not-compiled' | 'retries';
  readonly stage: number;
  readonly evidence: string;
  readonly advice: string;
}

interface Subject {
  readonly outline: StageOutline;
  readonly stage: StageReport;
  readonly report: Report;
}

type Rule = (subject: Subject) => Omit<Finding, 'stage'> | undefined;

/** A stage that took less of the job than this is not why the job was slow. */
const NOTABLE_SHARE = 0.15;
const NOTABLE_TASK_MS = 500;
const SKEW_FACTOR = 4;

const pinned: Rule = ({ outline, report }) => {
  if (outline.pinned === undefined || report.parallelism === 1) return undefined;
  return {
    kind: 'pinned',
    evidence: `It ran on the calling thread alone, because ${outline.pinned}.`,
    advice: 'let the function only read what is outside it, and make caches, models and packages with `perThread()`.',
  };
};

const gzip: Rule = ({ outline, stage, report }) => {
  const source = outline.operators.find(({ source }) => source?.gzip)?.source;
  const starved = stage.inputWaitMs > stage.wallMs / 2 || stage.tasks < report.parallelism * stage.runs;
  if (!source || !starved || report.parallelism === 1) return undefined;
  const busy = percent(stage.taskMs / stage.wallMs / report.parallelism);
  return {
    kind: 'gzip',
    evidence: `${source.description} is gzip, which has a single reader, so the threads were busy for ${busy} of that time.`,
    advice: 'unpack it first, or split it into several files.',
  };
};

/** The fullest partition, if it has several times what the others have on average. */
export function hotPartition({ partitionBytes }: ExchangeReport): { partition: number; share: number } | undefined {
  const total = partitionBytes.reduce((sum, bytes) => sum + bytes, 0);
  const most = partitionBytes.reduce((a, b) => Math.max(a, b), 0);
  if (partitionBytes.length === 1) return undefined;
  const others = (total - most) / Math.max(1, partitionBytes.filter((bytes) => bytes > 0).length - 1);
  return most > SKEW_FACTOR * others ? { partition: partitionBytes.indexOf(most), share: most / total } : undefined;
}

const hotKey: Rule = ({ outline, stage, report }) => {
  // Uneven partitions cost nothing unless the stage had to wait for one task.
  if (stage.slowestTaskMs < stage.wallMs / 2 || stage.taskMs > stage.slowestTaskMs * report.parallelism * 0.85) return;
  const read = report.exchanges.filter(({ id }) => outline.reads.includes(id));
  const [exchange] = read.sort((a, b) => b.bytesWritten - a.bytesWritten);
  const hot = exchange && exchange.recordsWritten > 100 * exchange.partitionBytes.length && hotPartition(exchange);
  if (!hot) return undefined;
  return {
    kind: 'hot-key',
    evidence:
      `One task took ${duration(stage.slowestTaskMs)} of that, and partition ${hot.partition} of exchange #${exchange.id} ` +
      `holds ${percent(hot.share)} of its bytes, which points to a hot key.`,
    advice: outline.operators.some(({ name }) => name === 'join' || name === 'coGroup')
      ? 'filter out that key if it is a placeholder such as null, or broadcast the smaller side.'
      : 'use `reduce` or `aggregate`, which shrink a key before the shuffle, or treat that key apart.',
  };
};

const oneTask: Rule = (subject) => {
  const { stage, report } = subject;
  if (stage.tasks > stage.runs || report.parallelism === 1 || stage.taskMs < NOTABLE_TASK_MS) return undefined;
  if (pinned(subject) ?? gzip(subject) ?? hotKey(subject)) return undefined;
  return {
    kind: 'one-task',
    evidence: 'It was a single task, so the other threads had nothing to do.',
    advice: 'shrink its input in an earlier stage, or spread the rows with `rebalance()` before a costly function.',
  };
};

const spill: Rule = ({ stage, report }) => {
  if (stage.spilledBytes === 0 || stage.spilledBytes < Math.max(stage.bytesIn, stage.bytesOut) / 10) return undefined;
  return {
    kind: 'spill',
    evidence: `It spilled ${formatSize(stage.spilledBytes)} to disk, under a budget of ${formatSize(report.memory.budget)}.`,
    advice: 'raise `--memory`, carry fewer columns, or point `--temp-dir` at a faster disk.',
  };
};

const notCompiled: Rule = ({ outline, stage }) => {
  const work = new Map(stage.operators.map(({ id, functions }) => [id, functions]));
  const [called] = outline.operators
    .map((operator) => ({ ...operator, rowsCalled: 0, rowsOnColumns: 0, ...work.get(operator.id) }))
    .filter(({ rowsCalled, rowsOnColumns }) => rowsCalled > rowsOnColumns)
    .sort((a, b) => b.rowsCalled - a.rowsCalled);
  if (!called) return undefined;
  const why =
    called.notCompiled === undefined
      ? 'although it is compiled: it follows a function that is called, or columns could not give its result'
      : `and is not compiled: ${called.notCompiled}`;
  return {
    kind: 'not-compiled',
    evidence: `The function of ${called.operator} was called for ${counted(called.rowsCalled, 'row')} ${why}.`,
    advice: 'write it as plain expressions on fields, which run on whole columns, or filter before it.',
  };
};

const retries: Rule = ({ stage, report }) => {
  const lost = report.timeline.filter((span) => span.stage === stage.id && span.outcome === 'failed');
  const lostMs = lost.reduce((sum, { busyMs }) => sum + busyMs, 0);
  if (stage.retries === 0 || lostMs < stage.taskMs / 5) return undefined;
  return {
    kind: 'retries',
    evidence: `It needed ${counted(stage.retries, 'retry')}, and the attempts that failed took ${duration(lostMs)}.`,
    advice: 'run it with `--retries 0` to see the error.',
  };
};

/** Causes of idle threads come before causes of slow ones. */
const RULES = [pinned, gzip, hotKey, oneTask, spill, retries, notCompiled];

/** The findings of the stages that took a notable share of the time, the longest stage first. */
export function findingsOf(report: Report): Finding[] {
  const outlines = new Map(stagesIn(report.plan).map((stage) => [stage.id, stage]));
  const stages = report.stages.toSorted((a, b) => b.wallMs - a.wallMs);
  return stages
    .filter(({ wallMs }, i) => i === 0 || wallMs >= report.wallMs * NOTABLE_SHARE)
    .flatMap((stage) => {
      const outline = outlines.get(stage.id);
      const found = outline ? RULES.flatMap((rule) => rule({ outline, stage, report }) ?? []) : [];
      return found.map((finding) => ({ ...finding, stage: stage.id }));
    });
}
