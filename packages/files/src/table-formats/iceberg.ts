import type { FileInfo, FileSystem } from '@millrace/core';
import { listIfAny, parsing, readWhole, refusal, type Table } from './table.ts';

interface Metadata {
  readonly 'current-snapshot-id'?: string;
  readonly snapshots?: readonly { readonly 'snapshot-id': string; readonly summary?: Record<string, string> }[];
  readonly 'current-schema-id'?: number;
  readonly schemas?: readonly { readonly 'schema-id': number }[];
}

/** `v3.metadata.json`, or `00003-UUID.metadata.json` from a catalog. */
const METADATA_FILE = /\/metadata\/v?(\d+)[^/]*\.metadata\.json(\.gz)?$/;

const versionOf = ({ path }: FileInfo) => Number(METADATA_FILE.exec(path)?.[1] ?? -1);

function parseMetadata(bytes: Buffer): Metadata {
  const text = bytes[0] === 0x1f ? process.getBuiltinModule('node:zlib').gunzipSync(bytes) : bytes;
  // A number would round a snapshot's id.
  return JSON.parse(text.toString().replace(/(?<!\\)("(?:current-)?snapshot-id"\s*:\s*)(-?\d+)/g, '$1"$2"'));
}

/** The id and name of each field at any depth. */
function fieldsOf(part: unknown): string[] {
  if (typeof part !== 'object' || part === null) return [];
  const { id, name } = part as { id?: number; name?: string };
  return [...(name === undefined ? [] : [`${id} ${name}`]), ...Object.values(part).flatMap(fieldsOf)];
}

/**
 * The Iceberg table at `root`, if there is one. Its manifests are Avro and are not read. So it is taken only if the totals
 * of its current snapshot are those of all the files in `data/`.
 */
export async function icebergTable(root: string, files: FileSystem): Promise<Table | undefined> {
  const versions = (await listIfAny(`${root}/metadata`, files)).filter((file) => versionOf(file) >= 0);
  if (versions.length === 0) return undefined;
  const refuse = (reason: string) => refusal(root, 'an Iceberg', reason);
  const newest = versions.reduce((a, b) => (versionOf(b) > versionOf(a) ? b : a));
  const bytes = await readWhole(newest, files);
  const { snapshots = [], schemas = [], ...current } = parsing(newest, () => parseMetadata(bytes));
  const { summary = {} } = snapshots.find((each) => each['snapshot-id'] === current['current-snapshot-id']) ?? {};

  const data = await files.list(`${root}/data`);
  const size = data.reduce((sum, file) => sum + (file.size ?? 0), 0);
  if (Number(summary['total-delete-files']) > 0) throw refuse('it has files of deleted rows');
  if (Number(summary['total-data-files']) !== data.length || Number(summary['total-files-size'] ?? size) !== size) {
    throw refuse('the files in its folder are not those of its current snapshot');
  }
  const fields = new Set(fieldsOf(schemas.find((each) => each['schema-id'] === current['current-schema-id'])));
  if (!fieldsOf(schemas).every((field) => fields.has(field))) throw refuse('it has renamed or dropped a column');
  return { root, current: new Set(data.map(({ path }) => path)) };
}
