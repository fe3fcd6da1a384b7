import { explainAll, isDataSet, type JobResult, loadJob } from '@millrace/engine';
import { Command, Option } from 'commander';
import { addEngineFlags, type EngineFlags, runOptions } from '../engine-flags.ts';
import { print } from '../output/print.ts';
import { NO_WORKERS_AHEAD } from '../small-files.ts';

export function explainCommand(): Command {
  const command = new Command('explain')
    .description("show a job's plans and stages, and run nothing")
    .argument('<job>', 'a job module, as for run')
    .argument('[args...]', "the job's arguments; put -- before any that look like flags")
    .addOption(new Option('--format <format>', 'how to print them').choices(['text', 'json']).default('text'))
    .addHelpText('after', '\nExample:\n  millrace explain wordcount.ts book.txt --format json')
    .action(async (path: string, args: string[], flags: EngineFlags & { format: 'text' | 'json' }) => {
      const job = await loadJob<JobResult>(path, args, NO_WORKERS_AHEAD);
      await print(
        await explainAll(isDataSet(job) ? [job] : Object.values(job), { ...runOptions(flags), format: flags.format }),
      );
    });
  return addEngineFlags(command);
}
