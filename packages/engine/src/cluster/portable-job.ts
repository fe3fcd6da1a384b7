import { fileURLToPath } from 'node:url';
import type { Shipped } from '@millrace/compiler';
import { type LogicalNode, MillraceError, type PortableJob } from '@millrace/core';
import type { Storage } from '@millrace/runtime';
import type { FunctionSources } from '../assembly/function-loader.ts';
import type { Pinned } from '../coordinator/placement.ts';
import type { Settings } from '../coordinator/settings.ts';
import { bundleModule } from '../jobs/bundle-module.ts';
import { type CompiledModule, filesOf } from '../jobs/compiled-module.ts';
import { ENGINE_URL } from '../this-thread.ts';
import type { ProcessSetup } from './task-process.ts';

export const taskEntry = (): string => fileURLToPath(new URL('task-process.js', ENGINE_URL));

/** An executor has none of this machine's packages. A module that was not bundled imports none. */
async function withPackages(module: CompiledModule): Promise<CompiledModule> {
  if (!module.mapped && module.imports.length === 0) return module;
  const name = `module ${module.path}, with the packages that it needs on Spark,`;
  return {
    ...module,
    mapped: true,
    imports: [],
    code: await bundleModule(fileURLToPath(module.url), name, { packages: 'inside' }),
  };
}

async function portable(sources: FunctionSources): Promise<FunctionSources> {
  const isRun = (job: number) => sources.functions.some((fn) => fn?.needsModule && fn.origin?.job === job);
  const jobs = sources.jobs.map(async (job, i) =>
    isRun(i) ? { ...job, module: await withPackages(job.module) } : job,
  );
  return { ...sources, jobs: await Promise.all(jobs) };
}

interface JobParts {
  /** The functions that cannot leave the calling thread. */
  readonly pinned: readonly Pinned[];
  /** Those of the logical plan. */
  readonly nodes: readonly LogicalNode[];
  /** The paths that tasks write to. */
  readonly outputs: readonly string[];
  readonly functions: FunctionSources;
  readonly settings: Settings;
  /** The size of the whole budget. */
  readonly bytes: number;
  readonly storage: Storage;
  readonly signal: AbortSignal;
}

/** Packs a job's code with the packages that it imports, or says why it cannot leave this machine. */
export async function portableJob(job: JobParts): Promise<PortableJob<Storage>> {
  const { pinned, nodes, outputs, functions, settings, bytes, storage, signal } = job;
  for (const { operator, why, cure } of pinned) {
    const message = `The job cannot run on Spark, because the function of ${operator} cannot be sent: it ${why}. ${cure}`;
    throw new MillraceError('UNSUPPORTED', message, { operator });
  }
  const { values } = functions.shipment;
  const isImported = (value: Shipped) =>
    value.kind === 'function' ? value.file : value.kind === 'named' && value.path[0] === 'require';
  if (!settings.master?.startsWith('local') && [...values.values()].some(isImported)) {
    const message =
      "The job cannot run on this cluster, because a perThread() imports from this machine's files. Put the job in a " +
      'job module, whose packages are sent with it, and use loadJob or `millrace run`.';
    throw new MillraceError('UNSUPPORTED', message);
  }
  const { parallelism, sorter } = settings;
  const modules = new Set([...functions.jobs.map(({ module }) => module), ...settings.plugins]);
  const setup: ProcessSetup = {
    bytes: Math.floor(bytes / parallelism),
    sorter,
    replicas: !settings.master?.startsWith('local'),
    plugins: await Promise.all(settings.plugins.map(withPackages)),
    functions: await portable(functions),
    folder: process.cwd(),
    engineUrl: ENGINE_URL,
  };
  const master = settings.master as string;
  const code = [...modules].flatMap(filesOf);
  return {
    master,
    parallelism,
    processBytes: setup.bytes,
    entry: taskEntry(),
    setup,
    code,
    nodes,
    outputs,
    storage,
    signal,
  };
}
