import type { Environment } from '@millrace/runtime';
import { attachBudget, type BudgetHandle } from '@millrace/runtime-memory';
import type { CompiledModule } from '../jobs/compiled-module.ts';
import { type EnvironmentSettings, environmentOf } from './environment.ts';
import { type FunctionSources, functionLoader } from './function-loader.ts';
import { assembleParts } from './parts.ts';

/** All that a thread of the pool needs to take part in a job. */
export interface JobSetup extends EnvironmentSettings {
  readonly budget: BudgetHandle;
  readonly plugins: readonly CompiledModule[];
  readonly functions: FunctionSources;
}

export async function environmentFor(setup: JobSetup): Promise<Environment> {
  const parts = await assembleParts(setup.plugins);
  return environmentOf(parts, attachBudget(setup.budget), functionLoader(setup.functions), setup);
}
