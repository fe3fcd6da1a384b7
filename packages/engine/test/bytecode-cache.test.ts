import { execFileSync } from 'node:child_process';
import { chmodSync, copyFileSync, readdirSync, readFileSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it, onTestFinished, vi } from 'vitest';
import { compileCached } from '../src/loader/bytecode-cache.ts';
import { ENGINE, sandbox } from './sandbox.fixture.ts';

/** A script whose bytecode is in a cache of the test's own. */
function cached() {
  const { path, file } = sandbox();
  vi.stubEnv('XDG_CACHE_HOME', path('cache'));
  onTestFinished(() => void vi.unstubAllEnvs());
  const script = file('script.cjs', '(() => 1)()');
  const folder = path('cache/millrace/bytecode');
  // V8 sets this only if it was given bytecode.
  const usesCache = () => compileCached(script).cachedDataRejected !== undefined;
  expect([usesCache(), usesCache()]).toEqual([false, true]);
  return { path, file, script, folder, entry: join(folder, readdirSync(folder)[0]), usesCache };
}

describe('bytecode', () => {
  it("is made by the engine's first run, and accepted by V8 on the next", () => {
    const { path } = sandbox();
    const watching = `const vm = require('node:vm');
      vm.Script = class extends vm.Script { constructor(...all) { super(...all); console.log(this.cachedDataRejected); } };
      import('${ENGINE}');`;
    const env = { ...process.env, XDG_CACHE_HOME: path('cache'), NO_COLOR: '1', FORCE_COLOR: undefined };
    const run = () => execFileSync(process.execPath, ['-e', watching], { env, encoding: 'utf8' });
    expect([run(), run()]).toEqual(['undefined\n', 'false\n']);
  });

  it('is not loaded by another binary, even one at the same path or under the same name in the cache', () => {
    const { file, folder, entry, usesCache } = cached();
    const { execPath } = process;
    onTestFinished(() => {
      process.execPath = execPath;
    });
    process.execPath = file('node', 'one build');
    expect([usesCache(), usesCache()]).toEqual([false, true]);
    for (const name of readdirSync(folder)) copyFileSync(entry, join(folder, name));
    expect([usesCache(), usesCache()]).toEqual([false, true]);
    file('node', 'another build');
    expect(usesCache()).toBe(false);
  });

  it('is not used for a script that has changed, though its length has not', () => {
    const { script } = cached();
    rmSync(script);
    writeFileSync(script, '(() => 2)()');
    expect(compileCached(script).runInThisContext()).toBe(2);
  });

  it('is not loaded from a file or a folder that others can write', () => {
    const { folder, entry, usesCache } = cached();
    expect([statSync(folder).mode & 0o777, statSync(entry).mode & 0o777]).toEqual([0o700, 0o600]);
    chmodSync(entry, 0o620);
    expect([usesCache(), usesCache()]).toEqual([false, true]);
    chmodSync(folder, 0o777);
    expect([usesCache(), usesCache()]).toEqual([false, false]);
  });

  it('is made again if its file was cut short', () => {
    const { entry, usesCache } = cached();
    writeFileSync(entry, readFileSync(entry).subarray(0, 100));
    expect([usesCache(), usesCache()]).toEqual([false, true]);
  });

  it('is done without where there can be no cache', () => {
    const { script } = cached();
    vi.stubEnv('XDG_CACHE_HOME', script);
    expect(compileCached(script).runInThisContext()).toBe(1);
  });

  it('is kept for only the latest scripts', () => {
    const { file, folder } = cached();
    for (let i = 0; i < 28; i++) compileCached(file(`${i}.cjs`, String(i)));
    expect(readdirSync(folder)).toHaveLength(24);
  });
});
