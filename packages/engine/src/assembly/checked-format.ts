import { inspect } from 'node:util';
import { type Arena, recordsOf } from '@millrace/columns';
import { type FileInfo, type Format, MillraceError } from '@millrace/core';
import { formats } from '@millrace/formats';

type AnyFormat = Format<unknown, unknown, Arena>;

const LONGEST_SHOWN = 200;

function refused(record: unknown, reason: string, file: string | undefined): MillraceError {
  const shown = inspect(record, { breakLength: Infinity }).slice(0, LONGEST_SHOWN);
  return new MillraceError('BAD_ROW', `${file === undefined ? '' : `${file}: `}${reason}\n  ${shown}`, { file });
}

/**
 * Wraps a format so that its reader applies a source's `schema`. Such formats have no `onBadRow`, so a record that
 * fails ends the job.
 */
export function withChecks(format: AnyFormat): AnyFormat {
  // The text formats check for themselves, since they know lines.
  if (Object.values(formats).includes(format)) return format;
  async function* checked(...[split, request, { check, ...context }]: Parameters<AnyFormat['read']>) {
    let file: string | undefined;
    const beginFile = (info: FileInfo) => {
      file = info.path;
      context.beginFile?.(info);
    };
    for await (const piece of format.read(split, request, { ...context, beginFile })) {
      yield ('columns' in piece ? recordsOf(context.arena, piece) : piece).map((record) => {
        const verdict = check?.(record) ?? { value: record };
        if ('value' in verdict) return verdict.value ?? null;
        throw refused(record, verdict.reason, file);
      });
    }
  }
  return {
    bind: (...args) => format.bind(...args),
    read: (split, request, context) => (context.check ? checked : format.read.bind(format))(split, request, context),
    namesFiles: format.namesFiles,
    writer: format.writer,
  };
}
