import type { PlanFingerprint } from './plan-fingerprint.ts';

/** A file as a stage last read it. */
export interface FileMetadata {
  /** Changes when the file does. */
  readonly stamp: string;
  /** The size of its splits. */
  readonly splitBytes: number;
}

/** What a stage was made of when it last began. It holds digests, and no captured value. */
export interface StageMetadata {
  /** A digest for each of the things that every stage depends on, by what it is called. */
  readonly surroundings: ReadonlyMap<string, string>;
  readonly plan: string;
  readonly functions: readonly Pick<PlanFingerprint['functions'][number]['fingerprint'], 'digest' | 'parts'>[];
  readonly files: ReadonlyMap<string, FileMetadata>;
}

const MOST_BLAMED = 3;

const counted = (count: number, what: string) =>
  count === 0 ? [] : [`${count} ${what} file${count === 1 ? '' : 's'}`];

function changedFunctions(before: StageMetadata, { functions }: PlanFingerprint): string[] {
  return functions.flatMap(({ operator, fingerprint }, i) => {
    const old = before.functions[i];
    if (before.functions.some(({ digest }) => digest === fingerprint.digest)) return [];
    const names = [...fingerprint.parts].filter(([name, digest]) => (old?.parts.get(name) ?? digest) !== digest);
    if (names.length === 0 || names[0][0] === '') return [`the function of ${operator} changed`];
    return names.slice(0, MOST_BLAMED).map(([name]) => `\`${name}\` changed`);
  });
}

/** How a stage differs from what it was, in words. */
export function changesSince(before: StageMetadata, now: StageMetadata, plan: PlanFingerprint): string[] {
  const surroundings = [...now.surroundings].filter(([name, digest]) => before.surroundings.get(name) !== digest);
  const functions = [...new Set(changedFunctions(before, plan))];
  const added = [...now.files.keys()].filter((path) => !before.files.has(path));
  const changed = [...now.files].filter(([path, { stamp }]) => (before.files.get(path)?.stamp ?? stamp) !== stamp);
  return [
    ...surroundings.map(([name]) => `${name} changed`),
    ...(functions.length === 0 && before.plan !== now.plan ? ['its plan changed'] : functions),
    ...counted(added.length, 'new'),
    ...counted(changed.length, 'changed'),
  ];
}
