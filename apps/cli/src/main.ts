import type { Worker } from 'node:worker_threads';
import { lendThreads } from '@millrace/engine/internal';
import { Command } from 'commander';
import manifest from '../package.json' with { type: 'json' };
import { benchCommand } from './commands/bench.ts';
import { convertCommand } from './commands/convert.ts';
import { countCommand } from './commands/count.ts';
import { diffCommand } from './commands/diff.ts';
import { distinctCommand } from './commands/distinct.ts';
import { explainCommand } from './commands/explain.ts';
import { freqCommand } from './commands/freq.ts';
import { groupCommand } from './commands/group.ts';
import { headCommand } from './commands/head.ts';
import { joinCommand } from './commands/join.ts';
import { mapreduceCommand } from './commands/mapreduce.ts';
import { runCommand } from './commands/run.ts';
import { schemaCommand } from './commands/schema.ts';
import { sortCommand } from './commands/sort.ts';
import { summarizeCommand } from './commands/summarize.ts';
import { ExitStatus, reportFailure } from './failure.ts';
import { listenForInterrupts } from './interrupt.ts';

const COMMANDS = new Map([
  ['run', runCommand],
  ['explain', explainCommand],
  ['bench', benchCommand],
  ['head', headCommand],
  ['count', countCommand],
  ['freq', freqCommand],
  ['schema', schemaCommand],
  ['summarize', summarizeCommand],
  ['sort', sortCommand],
  ['group', groupCommand],
  ['join', joinCommand],
  ['distinct', distinctCommand],
  ['diff', diffCommand],
  ['convert', convertCommand],
  ['mapreduce', mapreduceCommand],
]);

/** Carries out a command line, and gives its exit status. `worker` is one that has been started for it. */
export async function main(argv: readonly string[], worker?: Worker): Promise<number> {
  lendThreads(worker);
  listenForInterrupts();
  const program = new Command('millrace')
    .description('Runs batch jobs on every core, and on more data than fits in memory.')
    .version(manifest.version)
    .configureOutput({ outputError: (text, write) => write(text.replace(/^error:/, 'millrace:')) })
    .addHelpText('after', '\nExample:\n  millrace sort orders.csv --by amount:desc --limit 10')
    .exitOverride();
  // Declaring every command's flags takes longer than a small job does, so it is done only for help or a wrong name.
  const named = COMMANDS.get(argv[0]);
  for (const declare of named ? [named] : COMMANDS.values())
    program.addCommand(declare().copyInheritedSettings(program));

  try {
    if (argv[0] === 'bench-trial' && process.send) await (await import('./bench/trial.ts')).serveTrial();
    else await program.parseAsync(argv, { from: 'user' });
    return ExitStatus.done;
  } catch (error) {
    return reportFailure(error);
  }
}
