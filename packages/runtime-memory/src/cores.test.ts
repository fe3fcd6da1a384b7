import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { cpuQuota } from './cores.ts';

const legacy = (folder, quota) => ({
  [`${folder}/cpu.cfs_quota_us`]: `${quota}\n`,
  [`${folder}/cpu.cfs_period_us`]: '100000\n',
});

test.each([
  ['a container', '0::/\n', { 'cpu.max': '150000 100000\n' }, 1.5],
  ['no limit', '0::/\n', { 'cpu.max': 'max 100000\n' }, Infinity],
  ['a lower limit above', '0::/a/b\n', { 'a/cpu.max': '50000 100000\n', 'a/b/cpu.max': '400000 100000\n' }, 0.5],
  ['version 1', '3:cpuset:/x\n2:cpu,cpuacct:/a\n0::/\n', { ...legacy('cpu', -1), ...legacy('cpu/a', 300000) }, 3],
  ['version 1, in a container that sees only its own', '2:cpuacct,cpu:/docker/1f\n', legacy('cpu', 200000), 2],
  ['no cgroups', '', {}, Infinity],
])('finds the CPU quota: %s', (_, memberships, files, cores) => {
  const root = mkdtempSync(join(tmpdir(), 'cgroup-'));
  onTestFinished(() => rmSync(root, { recursive: true }));
  for (const [name, text] of Object.entries({ ...files, '../../../proc/self/cgroup': memberships })) {
    const path = join(root, 'sys/fs/cgroup', name);
    mkdirSync(dirname(path), { recursive: true });
    writeFileSync(path, text);
  }
  expect(cpuQuota(root)).toBe(cores);
});
