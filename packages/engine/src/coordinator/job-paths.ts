import { type FileSystem, type LogicalNode, MillraceError, walkPlan } from '@millrace/core';
import { identityOf, normalPath, schemeOf } from '@millrace/files/platform';
import { badRowsPathOf } from './bad-row-files.ts';
import { canonicalPath, statsOf } from './canonical-path.ts';

/** What a job writes, beside its sources' bad rows. */
export interface WrittenPaths {
  readonly outputs?: readonly string[];
  readonly report?: string;
}

/** A path that a job reads or writes. */
interface Use {
  readonly role: 'input' | 'output' | 'file of bad rows' | 'report';
  readonly path: string;
  /** The path with its links resolved, and no final slash. */
  readonly place: string;
  /** Identifies the file itself, if it is a plain file that exists. */
  readonly identity?: string;
  /** Whether it is a pipe or a device, which loses nothing by being shared. */
  readonly isStream?: boolean;
}

function useOf(role: Use['role'], path: string): Use {
  const local = path !== '-' ? normalPath(path) : role === 'input' ? '/dev/stdin' : '/dev/stdout';
  const stats = schemeOf(local) === undefined ? statsOf(local) : undefined;
  const isStream = stats && !stats.isFile() && !stats.isDirectory();
  return {
    role,
    path,
    place: canonicalPath(local),
    identity: stats?.isFile() ? identityOf(local) : undefined,
    isStream,
  };
}

function refuseOverlap(a: Use, b: Use): void {
  const isSame = a.place === b.place || (a.identity !== undefined && a.identity === b.identity);
  if (isSame && a.isStream && a.role !== b.role) return;
  const [inner, outer] = b.place.startsWith(`${a.place}/`) ? [b, a] : [a, b];
  if (!isSame && !inner.place.startsWith(`${outer.place}/`)) return;
  const message =
    isSame && a.role === b.role
      ? `Two results go to ${a.path}.`
      : `The ${inner.role} ${inner.path} is ${isSame ? 'also' : 'inside'} the ${outer.role} ${outer.path}.`;
  throw new MillraceError('BAD_OPTION', `${message} Give each a path of its own.`, { file: a.path });
}

/**
 * Refuses a job whose paths collide. Only a result may replace an input, since the user means it to. Several inputs may
 * share a file of bad rows.
 */
export async function checkJobPaths(
  roots: readonly LogicalNode[],
  { outputs = [], report }: WrittenPaths,
  files: Pick<FileSystem, 'list'>,
): Promise<void> {
  const sources = walkPlan(roots).nodes.flatMap((node) => (node.kind === 'source' ? [node.source] : []));
  const badRows = sources.flatMap((source) => badRowsPathOf(source) ?? []);
  if (outputs.length < 2 && badRows.length === 0 && report === undefined) return;
  const extras = [
    ...new Map(badRows.map((path) => [canonicalPath(path), useOf('file of bad rows', path)])).values(),
    ...(report === undefined ? [] : [useOf('report', report)]),
  ];
  const written = [...outputs.map((path) => useOf('output', path)), ...extras];
  for (const [i, use] of written.entries()) for (const other of written.slice(0, i)) refuseOverlap(use, other);

  // Only a file that exists can be among those that a glob or a link leads to.
  const mayBeListed = extras.some(({ identity, path }) => identity !== undefined || schemeOf(path) !== undefined);
  for (const path of extras.length === 0 ? [] : sources.flatMap((each) => (each.kind === 'files' ? each.paths : []))) {
    const listed = mayBeListed ? await files.list(path).catch(() => []) : [];
    for (const input of new Set([path, ...listed.map((file) => file.path)])) {
      const use = useOf('input', input);
      for (const extra of extras) refuseOverlap(extra, use);
    }
  }
}
