import { isMillraceError } from '@millrace/engine/internal';
import { Command } from 'commander';
import { FILES, fileCommand } from '../files/command.ts';
import { refine } from '../files/refine.ts';

const EXAMPLES = `
Examples:
  millrace convert orders.csv -o orders.jsonl.gz
  millrace convert orders.csv --where 'amount > 100' --select id,amount`;

export function convertCommand(): Command {
  const command = new Command('convert')
    .description('change the format of rows, filter them, or pick and compute columns')
    .addArgument(FILES)
    .addHelpText('after', EXAMPLES);

  return fileCommand(command, async (open, flags) => {
    const input = await open(command.args, { wholeLines: true }).catch((error: unknown) => {
      // As in `convert in.csv out.parquet`.
      const last = command.args.length > 1 && flags.output === undefined ? command.args.at(-1) : undefined;
      if (last && isMillraceError(error) && error.code === 'FILE_NOT_FOUND' && error.place.file === last)
        error.message = `There is no file ${last}. To write it, put -o before its name.`;
      throw error;
    });
    return refine(input, flags);
  });
}
