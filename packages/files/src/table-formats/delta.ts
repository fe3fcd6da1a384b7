import { type FileSystem, mapAhead } from '@millrace/core';
import { listIfAny, parsing, REQUESTS_AT_ONCE, readWhole, refusal, type Table } from './table.ts';

/** One line of a commit. */
interface Action {
  readonly add?: { readonly path: string; readonly deletionVector?: object | null } | null;
  readonly remove?: { readonly path: string } | null;
  readonly metaData?: { readonly configuration?: Readonly<Record<string, string>> } | null;
  readonly protocol?: { readonly readerFeatures?: readonly string[] | null } | null;
}

/** These leave a data file's meaning alone, or are refused only where a table makes use of them. */
const KNOWN_FEATURES = /^(timestampNtz|v2Checkpoint|vacuumProtocolCheck|typeWidening|deletionVectors|columnMapping)$/;

/** Replays the log of the Delta Lake table at `root`, if there is one. */
export async function deltaTable(root: string, files: FileSystem): Promise<Table | undefined> {
  const log = await listIfAny(`${root}/_delta_log`, files);
  if (log.length === 0) return undefined;
  const refuse = (reason: string) => refusal(root, 'a Delta Lake', reason);
  const commits = log.filter(({ path }) => /\/_delta_log\/\d{20}\.json$/.test(path));
  if (commits.length === 0 || commits.some(({ path }, version) => Number(path.slice(-25, -5)) !== version)) {
    throw refuse('its log no longer has every commit, and millrace reads no checkpoints');
  }

  /** By path, whether some of the file's rows are deleted. */
  const added = new Map<string, boolean>();
  let [mapping, features]: [string, readonly string[]] = ['none', []];
  const read = mapAhead(commits, REQUESTS_AT_ONCE, async (file) => ({ file, bytes: await readWhole(file, files) }));
  for await (const { file, bytes } of read) {
    parsing(file, () => {
      const lines = bytes.toString().split('\n');
      const actions: Action[] = lines.filter((line) => line.trim() !== '').map((line) => JSON.parse(line));
      // A commit's lines have no order, and it gives a file a deletion vector by removing it and adding it.
      for (const { remove } of actions) if (remove) added.delete(decodeURIComponent(remove.path));
      for (const { add, metaData, protocol } of actions) {
        if (add) added.set(decodeURIComponent(add.path), Boolean(add.deletionVector));
        if (metaData) mapping = metaData.configuration?.['delta.columnMapping.mode'] ?? 'none';
        if (protocol) features = protocol.readerFeatures ?? [];
      }
    });
  }

  const paths = [...added.keys()];
  const unknown = features.find((feature) => !KNOWN_FEATURES.test(feature));
  if (unknown) throw refuse(`it needs the feature ${unknown}`);
  if (mapping !== 'none') throw refuse('its columns have other names in its files');
  if ([...added.values()].includes(true)) throw refuse('it has deletion vectors');
  if (paths.some((path) => /^(\w+:)?\//.test(path))) throw refuse('it has files in other folders');
  return { root, current: new Set(paths.map((path) => `${root}/${path}`)) };
}
