// The Node process that a Spark executor starts. It is also what a job's `import … from 'millrace'` gets there.
import { existsSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import { compileKernels } from '@millrace/columns';
import { localMemory } from '@millrace/runtime-memory';
import { serveExecutor } from '@millrace/spark';
import { type EnvironmentSettings, environmentOf } from '../assembly/environment.ts';
import { type FunctionSources, functionLoader } from '../assembly/function-loader.ts';
import { assembleParts } from '../assembly/parts.ts';
import type { CompiledModule } from '../jobs/compiled-module.ts';
import { becomeWorker } from '../this-thread.ts';

export * from '../index.ts';

/** All that a process needs to take part in a job. */
export interface ProcessSetup extends EnvironmentSettings {
  /** This process's part of the budget. */
  readonly bytes: number;
  readonly plugins: readonly CompiledModule[];
  readonly functions: FunctionSources;
  /** The coordinator's working folder, which relative paths start from. */
  readonly folder: string;
  /** Where the modules' code expects the engine to be. */
  readonly engineUrl: string;
}

function relink({ plugins, functions, engineUrl }: ProcessSetup): void {
  const jobs = functions.jobs.map(({ module }) => module);
  for (const module of new Set([...plugins, ...jobs])) {
    const code = module.code
      .replaceAll(JSON.stringify(engineUrl), () => JSON.stringify(import.meta.url))
      .replaceAll(JSON.stringify(fileURLToPath(engineUrl)), () => JSON.stringify(import.meta.filename));
    Object.assign(module, { code });
  }
}

const tempDir = process.argv[2];
becomeWorker(compileKernels());

void serveExecutor(async (setup: ProcessSetup) => {
  if (existsSync(setup.folder)) process.chdir(setup.folder);
  relink(setup);
  const parts = await assembleParts(setup.plugins);
  const budget = localMemory({ bytes: setup.bytes, tempDir });
  const environment = environmentOf(parts, budget.memory, functionLoader(setup.functions), setup);
  // What a failed clean-up leaves goes with the executor's folder.
  return { ...environment, close: () => void budget.close().catch(() => {}) };
});
