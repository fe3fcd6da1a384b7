// The entry of a process that runs one implementation once in one cell, and prints its footprint. A process keeps the
// memory that it has once had, so the one that is timed in every cell cannot tell.
import { watchFootprint } from '@millrace/testkit/measuring';
import { SUITES } from '../suites/index.ts';
import type { Assignment } from './measure.ts';
import { loadPlugins } from './plugins.ts';
import { nameOf } from './suite.ts';

const assignment: Assignment = JSON.parse(process.argv[2]);
const suite = await SUITES[assignment.suite].load();
const plugin = await loadPlugins(assignment.pluginPaths, assignment.folder);
const [cell] = suite.cells.filter((each) => nameOf(each) === process.argv[3]);
const trial = await suite.trial(assignment.implementation, cell, { ...assignment, plugin });
const footprint = watchFootprint();
await trial.run();
process.send?.(footprint(), () => process.exit());
