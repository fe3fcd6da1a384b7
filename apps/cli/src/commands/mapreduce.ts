import { Command, type ParseOptionsResult } from 'commander';
import { addEngineFlags } from '../engine-flags.ts';

const HELP = `
Hadoop Streaming:
  -input <path,…>        files, folders or globs; may be repeated
  -output <folder>       where the parts go; it must not exist
  -mapper <command>      no shell runs it (default: lines pass unchanged)
  -combiner <command>    runs on each map task's sorted output
  -reducer <command>     or NONE, for the mappers' output alone
  -numReduceTasks <n>    (default: 1)
  -partitioner <class>   org.apache.hadoop.mapred.lib.KeyFieldBasedPartitioner
  -files <path[#name],…> what the commands find in their working folder
  -cmdenv <name=value>   sets a variable for the commands; may be repeated
  -D <property=value>    separators, key fields and key order; may be repeated

Example:
  millrace mapreduce -input books -output counts -files map.py,reduce.py -mapper map.py -reducer reduce.py`;

const TAKES_SEVERAL = ['-input', '-file'];

/** Hadoop's flags have one dash, so commander would read `-partitioner` as `-p artitioner`. They go round it. */
class MapReduceCommand extends Command {
  readonly hadoopFlags: [flag: string, value: string | undefined][] = [];

  override parseOptions(args: string[]): ParseOptionsResult {
    const own: string[] = [];
    for (let at = 0; at < args.length; at++) {
      const word = args[at];
      if (/^-D./.test(word)) this.hadoopFlags.push(['-D', word.slice(2)]);
      else if (word === '-help' || word === '-info') own.push('--help');
      else if (!/^-(D|[a-zA-Z]{2,})$/.test(word)) own.push(word);
      else {
        this.hadoopFlags.push([word, args[++at]]);
        // The shell may have made several words of a glob.
        while (TAKES_SEVERAL.includes(word) && /^[^-]/.test(args[at + 1] ?? ''))
          this.hadoopFlags.push([word, args[++at]]);
      }
    }
    return super.parseOptions(own);
  }
}

export function mapreduceCommand(): Command {
  const command = new MapReduceCommand('mapreduce');
  command
    .description("run Hadoop Streaming's mapper and reducer programs")
    .usage('-input <path> -output <folder> -mapper <command> -reducer <command> [options]')
    .option('--encoding <label>', "the input's encoding, if it is not UTF-8")
    .option('--report <file>', 'write what the job did, with its counters')
    .option('-q, --quiet', 'print no notes and no counters')
    .addHelpText('after', HELP)
    .action(async (flags) => {
      const { runMapReduce } = await import('../mapreduce/run.ts');
      await runMapReduce(command.hadoopFlags, flags);
    });
  return addEngineFlags(command);
}
