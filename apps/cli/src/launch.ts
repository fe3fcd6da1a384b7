import { spawnWorker } from '@millrace/engine/spawn-worker';
import { namesLargeInput } from './small-files.ts';

/**
 * Loads the command and carries it out. A worker takes as long to start as all that does to load, so where the input
 * will need one, the first starts now, on another core.
 */
export async function launch(argv: readonly string[]): Promise<number> {
  const worker = namesLargeInput(argv) ? spawnWorker() : undefined;
  const { main } = await import('./main.ts');
  return main(argv, worker);
}
