// Becomes dist/launch.cjs, beside the script of main.ts.
import { join } from 'node:path';
import { runScript, spawnWorker } from '@millrace/engine/loader';
import type { main } from './main.ts';
import { namesLargeInput } from './small-files.ts';

/**
 * Loads the command and carries it out. A worker takes as long to start as all that does to load, so where the input
 * will need one, the first starts now, on another core.
 */
export function launch(argv: readonly string[]): Promise<number> {
  const worker = namesLargeInput(argv) ? spawnWorker() : undefined;
  return runScript<{ main: typeof main }>(join(__dirname, 'main.cjs'), require).main(argv, worker);
}
