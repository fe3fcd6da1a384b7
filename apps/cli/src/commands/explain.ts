import { type JobResult, loadJob } from '@millrace/engine';
import { explainAll, isDataSet } from '@millrace/engine/internal';
import { Command, Option } from 'commander';
import { addEngineFlags, type EngineFlags, runOptions } from '../engine-flags.ts';
import { leaveSignalsAlone } from '../interrupt.ts';
import { print } from '../output/print.ts';
import { NO_WORKERS_AHEAD } from '../small-files.ts';

export function explainCommand(): Command {
  const command = new Command('explain')
    .description("show a job's plans and stages, and run nothing")
    .argument('<job>', 'a job module, as for run')
    .argument('[args...]', "the job's arguments; put -- before any that look like flags")
    .addOption(new Option('--format <format>', 'how to print them').choices(['text', 'json', 'svg']).default('text'))
    .addHelpText('after', '\nExample:\n  millrace explain wordcount.ts book.txt --format svg > plan.svg')
    .action(async (path: string, args: string[], flags: EngineFlags & { format: 'text' | 'json' | 'svg' }) => {
      // The module's own code runs on this thread, and there is nothing to clean up.
      leaveSignalsAlone();
      const job = await loadJob<JobResult>(path, args, NO_WORKERS_AHEAD);
      const format = flags.format === 'svg' ? 'json' : flags.format;
      const plans = await explainAll(isDataSet(job) ? [job] : Object.values(job), { ...runOptions(flags), format });
      if (flags.format !== 'svg') return print(plans);
      const { planFile } = await import('../picture/plan-picture.ts');
      await print(planFile(JSON.parse(plans).stages));
    });
  return addEngineFlags(command);
}
