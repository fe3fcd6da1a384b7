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

  return fileCommand(command, async (open, flags) => refine(await open(command.args, { wholeLines: true }), flags));
}
