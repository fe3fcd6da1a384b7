// Reads the commands and their flags from the built command's own help.
import { execFile } from 'node:child_process';
import { promisify } from 'node:util';

const FLAG = /^(-\w, )?-[\w-]+( [<[]\S*[>\]])?/;

/** The entries of a help page, each on one line. */
const entriesOf = (help: string) =>
  Array.from(help.replace(/\n {3,}/g, ' ').matchAll(/^ {2}(.*)/gm), ([, text]) => text);

/** The usage line, and each flag with its argument and choices. What the help says about them may change freely. */
export function describeHelp(help: string): string {
  const flags = entriesOf(help).flatMap((entry) => {
    const [flag] = FLAG.exec(entry) ?? [];
    const [, choices] = /\(choices: (.*?)(, default: .*)?\)$/.exec(entry) ?? [];
    return flag ? [`  ${flag}${choices ? `: ${choices}` : ''}`] : [];
  });
  return [/^Usage: (.*)/.exec(help)[1], ...flags.sort()].join('\n');
}

export async function describeCommand(bin: string): Promise<string> {
  const helpOf = async (...command: string[]) =>
    (await promisify(execFile)(process.execPath, [bin, ...command, '--help'])).stdout;
  const help = await helpOf();
  const commands = entriesOf(help.split('\nCommands:')[1].split('\n\n')[0]).map((entry) => entry.split(' ')[0]);
  const pages = await Promise.all(commands.filter((name) => name !== 'help').map((name) => helpOf(name)));
  return `${[help, ...pages].map(describeHelp).join('\n\n')}\n`;
}
