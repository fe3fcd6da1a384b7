import { spawn } from 'node:child_process';
import { mkdirSync, mkdtempSync, readdirSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { expect, onTestFinished } from 'vitest';

export const ENGINE = new URL('../dist/index.js', import.meta.url).href;

/** A folder for one test. Jobs are to use `tempDir`, which must be empty when the test ends. */
export function sandbox() {
  const root = mkdtempSync(join(tmpdir(), 'engine-test-'));
  const [folder, tempDir] = [join(root, 'work'), join(root, 'temp')];
  mkdirSync(folder);
  mkdirSync(tempDir);
  onTestFinished(() => {
    const left = readdirSync(tempDir);
    rmSync(root, { recursive: true });
    expect(left).toEqual([]);
  });
  const path = (name) => join(folder, name);
  function file(name, text) {
    mkdirSync(dirname(path(name)), { recursive: true });
    writeFileSync(path(name), text);
    return path(name);
  }
  /** Runs a script in a process of its own, with the engine as `m`. With a null `input`, standard input stays open. */
  function script(code, input = '') {
    const source = `import * as m from '${ENGINE}';\n${code}`;
    const child = spawn(process.execPath, ['--input-type=module', '-e', source], {
      cwd: folder,
      env: { ...process.env, TMPDIR: tempDir },
    });
    onTestFinished(() => void child.kill('SIGKILL'));
    if (input !== null) child.stdin.end(input);
    const output = { stdout: '', stderr: '' };
    for (const name of ['stdout', 'stderr'])
      child[name].on('data', (chunk) => {
        output[name] += chunk;
      });
    const ended = new Promise((resolve) =>
      child.on('close', (status, signal) => resolve({ ...output, status, signal })),
    );
    return Object.assign(ended, { child });
  }
  return { path, file, script, tempDir, names: (name = '') => readdirSync(path(name)).sort() };
}

export const numbers = (count) => Array.from({ length: count }, (_, i) => i);
export const ascending = (values) => values.toSorted((a, b) => a - b);
export const failure = (promise) =>
  promise.then(
    () => expect.unreachable('It should have failed.'),
    (error) => error,
  );
