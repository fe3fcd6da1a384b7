import {
  chmodSync,
  copyFileSync,
  existsSync,
  mkdirSync,
  mkdtempSync,
  readdirSync,
  rmSync,
  statSync,
  symlinkSync,
} from 'node:fs';
import { tmpdir } from 'node:os';
import { basename, delimiter, isAbsolute, join, resolve } from 'node:path';
import { normalPath, programAt } from '@millrace/engine/internal';
import { UsageError } from '../failure.ts';

const isFile = (path: string) => existsSync(path) && statSync(path).isFile();

/** Cuts a command as Hadoop does: at spaces and at either end of a quotation, with no escapes and no empty words. */
function wordsOf(command: string): string[] {
  const words = [...command.matchAll(/'([^']*)'?|"([^"]*)"?|([^ '"]+)/g)];
  return words.map(([, single, double, bare]) => single ?? double ?? bare).filter((word) => word !== '');
}

/** By the name that the commands know it by, the path of each of `-files`. */
function shippedFiles(entries: readonly string[]): Map<string, string> {
  const shipped = new Map<string, string>();
  for (const entry of entries) {
    const [place, alias] = entry.split('#');
    if (/^(?!file:)\w+:\/\//.test(place)) throw new UsageError(`-files has ${place}, but takes only local files.`);
    const path = resolve(normalPath(place));
    const name = alias ?? basename(path);
    if (!existsSync(path)) throw new UsageError(`-files has ${place}, which does not exist.`);
    if (!/^(?!\.\.?$)[^/]+$/.test(name)) throw new UsageError(`-files has '${entry}'. Put a plain name after the #.`);
    if ((shipped.get(name) ?? path) !== path) {
      throw new UsageError(`-files has two files called ${name}. Give one another name, as in ${place}#other.`);
    }
    shipped.set(name, path);
  }
  return shipped;
}

/** What the commands find where they run: a private folder of links to `-files`, or the current one if there are none. */
export class WorkFolder {
  readonly path: string;
  readonly hasFiles: boolean;
  /** An empty folder that all the job's commands share. */
  readonly scratch: string;
  readonly #shipped: ReadonlyMap<string, string>;

  constructor(files: readonly string[], tempDir = tmpdir()) {
    this.#shipped = shippedFiles(files);
    mkdirSync(tempDir, { recursive: true });
    const root = mkdtempSync(resolve(tempDir, 'mapreduce-'));
    // The command always ends by exiting, after a signal too.
    process.once('exit', () => rmSync(root, { recursive: true, force: true }));
    this.scratch = join(root, 'scratch');
    this.hasFiles = this.#shipped.size > 0;
    this.path = this.hasFiles ? join(root, 'files') : process.cwd();
    mkdirSync(this.scratch);
    if (this.hasFiles) mkdirSync(this.path);
    for (const [name, path] of this.#shipped) symlinkSync(path, join(this.path, name));
  }

  /** Changes when one of `-files` does, or one of these other files. */
  stampsWith(others: readonly string[]): unknown[] {
    const outside = others.filter((path) => isFile(path) && !(this.hasFiles && path.startsWith(this.path)));
    const within = (path: string) =>
      isFile(path) ? [path] : readdirSync(path, { recursive: true, encoding: 'utf8' }).map((name) => join(path, name));
    const stamps = [...[...this.#shipped.values()].flatMap(within), ...outside].sort().map((path) => {
      const stats = statSync(path, { throwIfNoEntry: false });
      return stats?.isFile() && [path, stats.size, stats.mtimeMs, stats.ctimeMs];
    });
    return [[...this.#shipped], stamps];
  }

  /** The program and arguments of a command. The program is looked for here, in the current folder, and on `PATH`. */
  commandOf(flag: string, command: string, searchPath = process.env.PATH ?? ''): [string, string[]] {
    const [program = '', ...args] = wordsOf(command);
    const name = program.replace(/^\.\//, '');
    const original = this.#shipped.get(name);
    if (original !== undefined && isFile(original) && !programAt(join(this.path, name))) {
      // Hadoop makes its copy of a program executable. The user's own file is left as it is.
      rmSync(join(this.path, name));
      copyFileSync(original, join(this.path, name));
      chmodSync(join(this.path, name), 0o700);
    }
    const folders = [this.path, '.', ...(program.includes('/') ? [] : searchPath.split(delimiter))];
    const places = isAbsolute(program) ? [program] : folders.map((folder) => resolve(folder, program));
    const found = places.map(programAt).find(Boolean);
    if (found !== undefined) return [found, args];
    const problem = places.some(isFile) ? 'is not executable. Name it in -files, or use chmod +x' : 'was not found';
    throw new UsageError(`The program '${program}' of ${flag} ${problem}.`);
  }
}
