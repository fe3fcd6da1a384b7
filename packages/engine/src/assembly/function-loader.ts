import { reviveFunction, type ShippedFunction } from '@millrace/compiler';
import { MillraceError, type UserFunction } from '@millrace/core';
import { type JobOrigin, rebuildFunctions } from '../jobs/build-job.ts';
import type { Functions } from './environment.ts';

/** By a function's id, how a worker gets it: from the job module that made it, or from its text. Null if it cannot. */
export type FunctionSources = readonly (
  | { readonly job: JobOrigin; readonly index: number }
  | { readonly shipped: ShippedFunction }
  | null
)[];

/** A worker's functions for one job. It imports a job module only when a stage needs one of its functions. */
export function functionLoader(sources: FunctionSources): Functions {
  const built = new Map<JobOrigin, Promise<UserFunction[]>>();
  const loaded = new Map<number, UserFunction>();
  return {
    async loadFunctions(ids) {
      for (const id of ids) {
        const source = sources[id];
        if (!source || loaded.has(id)) continue;
        if ('shipped' in source) {
          loaded.set(id, reviveFunction(source.shipped));
          continue;
        }
        const functions = built.get(source.job) ?? rebuildFunctions(source.job);
        built.set(source.job, functions);
        loaded.set(id, (await functions)[source.index]);
      }
    },
    fn(id) {
      const fn = loaded.get(id);
      if (!fn) throw new MillraceError('BAD_PLAN', `A task calls function ${id}, which its stage does not list.`);
      return fn;
    },
  };
}
