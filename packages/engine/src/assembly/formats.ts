import type { Arena } from '@millrace/columns';
import { type Format, MillraceError } from '@millrace/core';
import { formatOfPath } from '@millrace/formats';
import { fileColumnReader, OWN_READERS, PARTITIONED, partitionedReader, WITH_FILE } from '@millrace/sources';
import { withChecks } from './checked-format.ts';
import { connectorReading, loadConnector } from './connectors.ts';
import { named, type Parts } from './parts.ts';

type AnyFormat = Format<unknown, unknown, Arena>;

/** The formats that only a job that names them should have to load. */
const LAZY = new Map<string, { extensions: readonly string[]; load(): Promise<AnyFormat> }>([
  ['parquet', { extensions: ['parquet', 'pq'], load: async () => (await import('@millrace/parquet')).parquet }],
  [
    'arrow',
    { extensions: ['arrow', 'arrows', 'feather', 'ipc'], load: async () => (await import('@millrace/arrow')).arrow },
  ],
]);

function formatNames({ formats }: Parts): string[] {
  return [...new Set([...Object.keys(formats), ...LAZY.keys()])];
}

/** What reads the splits of a source, by the name that binding gave it. */
export async function loadReader(parts: Parts, name: string): Promise<Pick<AnyFormat, 'read'>> {
  const connector = connectorReading(name);
  if (connector !== undefined) return loadConnector(connector);
  if (name.startsWith(PARTITIONED)) return partitionedReader(await loadReader(parts, name.slice(PARTITIONED.length)));
  if (name.startsWith(WITH_FILE)) return fileColumnReader(await loadReader(parts, name.slice(WITH_FILE.length)));
  return OWN_READERS.get(name) ?? loadFormat(parts, name);
}

export async function loadFormat(parts: Parts, name: string): Promise<AnyFormat> {
  const { formats } = parts;
  const lazy = Object.hasOwn(formats, name) ? undefined : LAZY.get(name);
  return withChecks(lazy ? await lazy.load() : named(formats, name, 'format', ...LAZY.keys()));
}

/** The format that a path's extension stands for. A plug-in format's extension is its name. */
export function formatByExtension(path: string, { formats }: Parts): string | undefined {
  const [, extension = '', packed] = /\.(\w+?)(\.gz|\.zst)?$/.exec(path.toLowerCase()) ?? [];
  if (Object.hasOwn(formats, extension)) return extension;
  const lazy = packed ? undefined : [...LAZY].find(([, { extensions }]) => extensions.includes(extension));
  return lazy?.[0] ?? formatOfPath(path);
}

export function unknownFormat(path: string, parts: Parts): MillraceError {
  const name = path === '-' ? 'Standard input or output has no extension to say' : `The name ${path} does not say`;
  const message = `${name} what its format is. Set \`format\` to one of: ${formatNames(parts).join(', ')}.`;
  return new MillraceError('BAD_OPTION', message, { file: path });
}
