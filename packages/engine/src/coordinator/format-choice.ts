import { MillraceError } from '@millrace/core';
import { formatOfPath } from '@millrace/formats';
import type { Parts } from '../assembly/parts.ts';

/** The format that a path's extension stands for. A plug-in's format has its name for one. */
export function formatByExtension(path: string, { formats }: Parts): string | undefined {
  const extension = /\.(\w+)(\.gz)?$/i.exec(path.replace(/\.gz$/i, ''))?.[1].toLowerCase();
  return extension !== undefined && Object.hasOwn(formats, extension) ? extension : formatOfPath(path);
}

export function unknownFormat(path: string, { formats }: Parts): MillraceError {
  const name = path === '-' ? 'Standard input or output has no extension to say' : `The name ${path} does not say`;
  const message = `${name} what its format is. Set \`format\` to one of: ${Object.keys(formats).join(', ')}.`;
  return new MillraceError('BAD_OPTION', message, { file: path });
}
