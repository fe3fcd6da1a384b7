import { AsyncLocalStorage } from 'node:async_hooks';
import { type DataSet, Grouping, planOf } from '@millrace/api';
import { isDataSet } from '@millrace/api/internal';
import {
  describeOperator,
  isMillraceError,
  isPlainObject,
  type LogicalNode,
  MillraceError,
  messageOf,
  type UserFunction,
  walkPlan,
} from '@millrace/core';
import { type CompiledModule, importCompiled } from './compiled-module.ts';

/** What a job module's function returns. */
// biome-ignore lint/suspicious/noExplicitAny: a module that is loaded by its path has no static row type
export type JobResult = DataSet<any> | Readonly<Record<string, DataSet<any>>>;

/** What another thread needs to build a job again, and to check that it built the same plan. */
export interface JobOrigin {
  readonly module: CompiledModule;
  readonly args: unknown;
  /** A line for each operator. */
  readonly outline: readonly string[];
}

const building = new AsyncLocalStorage<{ refuse?(action: string): void }>();
let builds = 0;

/**
 * Refuses an action inside a job module that is being built. It fails the build and never settles, since the module may
 * not await it.
 */
export function refuseWhileBuilding(action: string): Promise<never> | undefined {
  const refuse = building.getStore()?.refuse;
  return refuse && new Promise(() => refuse(action));
}

async function withoutActions<T>({ path }: CompiledModule, work: () => Promise<T>): Promise<T> {
  const build: { refuse?(action: string): void } = {};
  builds++;
  try {
    return await new Promise<T>((resolve, reject) => {
      build.refuse = (action) => {
        const message =
          `The job ${path} runs an action (${action}) while it is being built, which every worker would do again. ` +
          'Return the DataSet instead; to use a result inside a function, pass it as a broadcast set. ' +
          'A script that runs its own actions is started with node.';
        reject(new MillraceError('ACTION_IN_JOB', message, { file: path }));
      };
      building.run(build, work).then(resolve, reject);
    });
  } finally {
    build.refuse = undefined;
    // While it is enabled, every promise on the thread is slower.
    if (--builds === 0) building.disable();
  }
}

/** Operators are named from stacks. Test runners format those their own way, and do not know the job's source map. */
function withNodeStacks<T>(work: () => T): T {
  const theirs = Error.prepareStackTrace;
  Reflect.set(Error, 'prepareStackTrace', undefined);
  try {
    return work();
  } finally {
    Reflect.set(Error, 'prepareStackTrace', theirs);
  }
}

/** Imports a job module and calls it. */
export function buildJob(module: CompiledModule, args: unknown): Promise<JobResult> {
  const bad = (problem: string, cause?: unknown) =>
    new MillraceError('BAD_JOB', `The job ${module.path} ${problem}`, { file: module.path, cause });
  const failed = (when: string) => (cause: unknown) => {
    throw isMillraceError(cause) ? cause : bad(`failed while it was ${when}: ${messageOf(cause)}`, cause);
  };
  return withoutActions(module, async () => {
    const { default: job } = await importCompiled(module).catch(failed('imported'));
    if (typeof job !== 'function') {
      throw bad('must default-export a function that returns a DataSet, such as (files) => readCsv(files).');
    }
    const result: unknown = await (async () => withNodeStacks(() => job(args)))().catch(failed('building its plan'));
    const sets = isPlainObject(result) ? Object.values(result) : [result];
    if (sets.some((set) => set instanceof Grouping))
      throw bad('returns a grouping. End it with a call such as aggregate() or count(), which gives a DataSet.');
    if (sets.length === 0 || !sets.every(isDataSet)) throw bad('must return a DataSet, or an object of them.');
    return result as JobResult;
  });
}

/** A node without the nodes that it points to, as text. */
function lineOf(node: LogicalNode, places: ReadonlyMap<unknown, number>): string {
  const detail = JSON.stringify({ ...node }, (key, value) => {
    if (places.has(value)) return places.get(value);
    // Workers get these sources from the coordinator, and a connector's options may hold a password or the time of day.
    if (key === 'site' || value?.kind === 'values' || value?.kind === 'connector') return undefined;
    return typeof value === 'function' || typeof value === 'bigint' ? String(value) : value;
  });
  return `${describeOperator(node.site)}\n${detail}`;
}

export function outlineOf(result: JobResult): { outline: string[]; functions: UserFunction[] } {
  const { nodes, functions } = walkPlan((isDataSet(result) ? [result] : Object.values(result)).map(planOf));
  const places = new Map(nodes.map((node, place) => [node, place]));
  return { outline: nodes.map((node) => lineOf(node, places)), functions };
}

/** Builds a job again, in a worker, for its functions. */
export async function rebuildFunctions({ module, args, outline }: JobOrigin): Promise<UserFunction[]> {
  const own = outlineOf(await buildJob(module, args));
  const detailOf = (line = '') => line.slice(line.lastIndexOf('\n'));
  const differing = [...outline, ...own.outline.slice(outline.length)].find(
    (_, i) => detailOf(outline[i]) !== detailOf(own.outline[i]),
  );
  if (differing === undefined) return own.functions;
  const operator = differing.slice(0, differing.lastIndexOf('\n'));
  const message =
    `The job ${module.path} built a different plan in a worker, at ${operator}. A job must build the same plan each ` +
    'time that it is called: pass what varies, such as the time or a random number, as an argument.';
  throw new MillraceError('PLAN_MISMATCH', message, { file: module.path, operator });
}
