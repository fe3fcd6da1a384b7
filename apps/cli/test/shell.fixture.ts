import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, mkdtempSync, readdirSync, readFileSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { text } from 'node:stream/consumers';
import { onTestFinished } from 'vitest';

/** A folder with `files` in it, and a shell there that has the built command on its path. */
export function shellWith(files = {}) {
  const root = mkdtempSync(join(tmpdir(), 'cli-test-'));
  onTestFinished(() => rmSync(root, { recursive: true }));
  const [cwd, temp, bin] = ['work', 'temp', 'bin'].map((name) => join(root, name));
  for (const folder of [cwd, temp, bin]) mkdirSync(folder);
  symlinkSync(join(import.meta.dirname, '../bin/millrace.js'), join(bin, 'millrace'));
  for (const [name, contents] of Object.entries(files)) {
    mkdirSync(dirname(join(cwd, name)), { recursive: true });
    writeFileSync(join(cwd, name), contents);
  }

  const given = readdirSync(cwd);
  const env = { ...process.env, PATH: `${bin}:${dirname(process.execPath)}:${process.env.PATH}`, TMPDIR: temp };
  const start = (line, stdin = 'ignore') =>
    spawn('bash', ['-o', 'pipefail', '-c', line], { cwd, env, stdio: [stdin, 'pipe', 'pipe'] });
  return {
    start,
    async run(line) {
      const child = start(line);
      const [stdout, stderr, [status]] = await Promise.all([
        text(child.stdout),
        text(child.stderr),
        once(child, 'exit'),
      ]);
      return { status, stdout, stderr };
    },
    read: (name) => readFileSync(join(cwd, name), 'utf8'),
    /** Whatever is now in the folder, or among the temporary files, and was not there at first. */
    made: () => [...readdirSync(cwd), ...readdirSync(temp)].filter((name) => !given.includes(name)).sort(),
  };
}

export const sortedLines = (output) => output.trimEnd().split('\n').sort();
