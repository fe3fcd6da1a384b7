import { existsSync, readFileSync } from 'node:fs';
import { availableParallelism } from 'node:os';
import { dirname, join } from 'node:path';

const textOf = (...path: string[]) => (existsSync(join(...path)) ? readFileSync(join(...path), 'latin1') : '');

/** Version 2 has `max 100000` or `150000 100000` in one file. Version 1 has two files, and -1 for no limit. */
function quotaIn(folder: string): number {
  const text =
    textOf(folder, 'cpu.max') || `${textOf(folder, 'cpu.cfs_quota_us')} ${textOf(folder, 'cpu.cfs_period_us')}`;
  const [quota, period] = text.trim().split(/\s+/).map(Number);
  return quota > 0 && period > 0 ? quota / period : Infinity;
}

/**
 * How many cores' worth of time this process may use: the least that its cgroup and those above it allow. A container
 * may see only its own cgroup, at the top of the mount, and the walk ends there too.
 */
export function cpuQuota(root = '/'): number {
  const memberships = textOf(root, 'proc/self/cgroup');
  const legacy = /^\d+:(?:[^:\n]*,)?cpu(?:,[^:\n]*)?:(\/.*)$/m.exec(memberships)?.[1];
  const mount = join(root, 'sys/fs/cgroup', legacy === undefined ? '' : 'cpu');
  let least = Infinity;
  for (let group = legacy ?? /^0::(\/.*)$/m.exec(memberships)?.[1] ?? '/'; ; group = dirname(group)) {
    least = Math.min(least, quotaIn(join(mount, group)));
    if (group === '/') return least;
  }
}

let quota: number | undefined;

/** The cores that this process can keep busy. Node 20 heeds only which cores it may run on, and not a CPU quota. */
export function machineCores(): number {
  quota ??= cpuQuota();
  return Math.min(availableParallelism(), Math.ceil(quota));
}
