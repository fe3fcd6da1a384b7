import { isUtf8 } from 'node:buffer';
import { dirname } from 'node:path';
import { type Arena, recordsOf } from '@millrace/columns';
import type { BindContext, BoundSource, FileInfo } from '@millrace/core';
import { fileName } from '../messages.ts';
import { checkOptions } from '../options.ts';
import { BadRowLog } from './bad-row-log.ts';
import { inflatedSize, piecesOf, splitsOf } from './cutting.ts';
import { GLIMPSE_BYTES, glimpses, readerOf, someHeads } from './evidence.ts';
import { HEAD_BYTES, OpenFile } from './opening.ts';
import { READ_RULES, readOptions } from './read-options.ts';
import { Settler } from './settling.ts';
import type { Source } from './source.ts';
import type { Receipt, Split } from './split.ts';
import type { Head, Syntax } from './syntax.ts';
import { Window } from './window.ts';
import { findWitnesses } from './witnesses.ts';

const SAMPLE_ROWS = 2000;

function describe(files: readonly FileInfo[]): string {
  if (files.length === 1) return fileName(files[0].path);
  const folders = new Set(files.map(({ path }) => dirname(path)));
  return `${folders.size === 1 ? `${[...folders][0]}/` : (files[0]?.path ?? '')} (${files.length} files)`;
}

/** The records in a head, less the bad ones. */
function recordsIn<Settings, FileSettings>(
  { syntax, settings, arena: parent }: Source<Settings, FileSettings>,
  head: Head,
) {
  const preamble = syntax.preamble(settings, { ...head, isAll: true });
  const records: unknown[] = [];
  if (!preamble || !isUtf8(head.bytes)) return records;
  const arena = parent.child();
  try {
    const start = arena.allocate(head.bytes.length);
    const end = start + head.bytes.copy(arena.heap.bytes, start);
    const parser = syntax.parser(arena, settings, null);
    parser.begin(preamble.fileSettings, head.path);
    for (let at = start + preamble.bytes; at < end && (head.isAll || records.length < SAMPLE_ROWS); ) {
      const { batch, next } = parser.parse(at, end, end);
      if (next === at) break;
      const wanted = head.isAll ? Infinity : SAMPLE_ROWS - records.length;
      if (batch) records.push(...recordsOf(arena, { ...batch, length: Math.min(batch.length, wanted) }));
      at = next;
    }
    return records;
  } finally {
    arena.close();
  }
}

/**
 * Detects a source's dialect and types from the head of its first file and samples of a few more, so 5,000 files bind
 * as fast as five.
 */
export async function bindSource<Settings, FileSettings>(
  syntax: Syntax<Settings, FileSettings>,
  files: readonly FileInfo[],
  given: object,
  context: BindContext<Arena>,
): Promise<BoundSource<Split<Settings, FileSettings>, Receipt>> {
  const options = readOptions(checkOptions(given, { ...syntax.rules, ...READ_RULES }, `Reading ${syntax.name}`));
  const arena = context.arena.child();
  const log = new BadRowLog(context);
  const sampled = (syntax.infersTypes && context.allFiles) || files;
  const opened = new Set<OpenFile>();
  /** Streams that binding has begun to read, and that the scan goes on with. */
  const begun = new Map<FileInfo, OpenFile>();

  async function open(file: FileInfo, wanted?: number): Promise<OpenFile> {
    const stream = begun.get(file);
    return stream && begun.delete(file) ? stream : openAnew(file, wanted);
  }

  async function openAnew(file: FileInfo, wanted = HEAD_BYTES): Promise<OpenFile> {
    const window = new Window(arena.child(), syntax, options.maxRecordSize);
    const fresh = await OpenFile.open(context.files, file, options.encoding, syntax, window, wanted);
    opened.add(fresh);
    return fresh;
  }

  async function release(file: OpenFile): Promise<void> {
    opened.delete(file);
    await file.close();
    file.window.arena.close();
  }

  async function closeFiles(): Promise<void> {
    for (const file of opened) await release(file);
    arena.close();
  }

  async function studyOthers(after: number, judge: (head: Head) => true | null): Promise<void> {
    for (const info of sampled.slice(after + 1)) {
      context.signal.throwIfAborted();
      const file = await open(info, GLIMPSE_BYTES);
      await file.study(judge);
      if (info.size === null) begun.set(info, file);
      else await release(file);
    }
  }

  try {
    let first: OpenFile | undefined;
    let index = 0;
    for (; index < sampled.length; index++) {
      first = await open(sampled[index]);
      if (first.file.size === null) begun.set(first.file, first);
      const { bytes, isAll } = first.head;
      if (index === sampled.length - 1 || !isAll || bytes.some((byte) => byte > 0x20)) break;
      if (first.file.size !== null) await release(first);
    }
    if (!first) throw new RangeError('A source needs at least one file.');
    const file = first;
    const opener = { open: openAnew, release, signal: context.signal };
    const { survey } = context;
    const readOn = readerOf(sampled, survey?.bytes ?? 0, opener);
    const { settings, ...known } = await file.study((head) => {
      const note = (text: string) => log.note(text);
      return syntax.settle(given, {
        arena,
        head,
        note,
        survey,
        isOnlyFile: sampled.length === 1,
        writesCells: context.writesCells ?? false,
        readOn,
        others: () => someHeads(sampled.slice(index + 1), opener),
        studyOthers: (judge) => studyOthers(index, judge),
        later: () => glimpses(file),
      });
    });
    const head = { ...file.head, bytes: Buffer.from(file.head.bytes) };
    const headLines = file.window.countLines(file.window.at, file.window.end);
    if (head.bytes.length === 0 && head.isAll) log.note(`${describe(files)} is empty.`);
    if (file.file.size !== null) await release(file);

    const source: Source<Settings, FileSettings> = { syntax, settings, options, files, context, arena, open, release };
    const once = files.some(({ size }) => size === null);
    const sampleIsAll = sampled.length === 1 && head.isAll;
    const bytes = sampleIsAll
      ? head.bytes.length
      : once
        ? null
        : files.reduce((sum, each) => sum + (inflatedSize(each) ?? 0), 0);
    const witnesses = survey?.premises?.length ? await findWitnesses(source, survey.premises, readOn) : undefined;
    let sample: unknown[] | undefined;
    return {
      facts: {
        ...known,
        description: describe(files),
        bytes,
        rows: bytes === null ? null : Math.round((bytes * headLines) / Math.max(1, head.bytes.length)),
        sample() {
          sample ??= recordsIn(source, head).concat(witnesses?.records ?? []);
          return sample;
        },
        sampleIsAll: sampleIsAll && isUtf8(head.bytes),
        seekable: file.source.seekable && files.every((each) => inflatedSize(each) === each.size) && !once,
        gzip: file.source.compressed,
        isText: true,
        maySurvey: !survey?.isLast,
        once,
      },
      scan(request) {
        const scanned = { ...source, settings: syntax.require?.(settings, request) ?? settings };
        const settler = new Settler(source, log);
        const identity = syntax.identify?.(scanned.settings) ?? scanned.settings;
        const premises = request.premises?.filter(({ isFatal }) => isFatal || !witnesses?.isAll);
        return {
          splits: splitsOf(scanned, { ...request, premises }),
          settle: (split, receipt) => settler.settle(split, receipt),
          identify: ({ parts }) => [options, identity, parts],
        };
      },
      pieces: (_request, count, size) => piecesOf(source, count, size),
      close: closeFiles,
    };
  } catch (error) {
    await closeFiles();
    throw error;
  }
}
