import { type FileInfo, type FileSystem, type Format, type MemoryManager, MiB } from '@millrace/core';
import { type Check, demand, demandSame, describe, suite } from './check.ts';
import { ROOMY, withMemory } from './checked-memory.ts';
import { type AnyCodec, contextOf, type Workbench, workbench } from './workbench.ts';

/** One file's worth of input, and what it means. */
export interface FormatExample {
  /** `@millrace/codec`. */
  readonly codec: AnyCodec;
  readonly file: Uint8Array | string;
  readonly records: readonly unknown[];
  readonly options?: object;
}

/** Files in memory. Reads come up short, as a pipe's or a network's do. */
function filesOf(contents: readonly Uint8Array[]): { infos: FileInfo[]; files: FileSystem; open: Set<object> } {
  const infos = contents.map((bytes, i) => ({ path: `example-${i}`, size: bytes.length, version: '1' }));
  const open = new Set<object>();
  const files: FileSystem = {
    list: async (pattern) => infos.filter(({ path }) => path === pattern),
    open({ path }) {
      const bytes = contents[infos.findIndex((info) => info.path === path)];
      const file = {
        read(into: Uint8Array, position: number) {
          const piece = bytes.subarray(position, position + Math.min(into.length, 1000));
          into.set(piece);
          return piece.length;
        },
        close: () => void open.delete(file),
      };
      open.add(file);
      return file;
    },
    create() {
      throw new Error('a reader tried to create a file');
    },
  };
  return { infos, files, open };
}

/** Reads as the runtime does: each split is cloned, run, and then settled, which may replace it with another. */
async function readAll(
  format: Format,
  { codec, options = {} }: FormatExample,
  memory: MemoryManager,
  contents: readonly Uint8Array[],
  splitting: { bytes: number; exact: boolean },
): Promise<string[]> {
  const { infos, files, open } = filesOf(contents);
  const request = { members: null, conditions: [] };
  const within = async <T>(work: (context: ReturnType<typeof contextOf>, bench: Workbench) => Promise<T>) => {
    const bench = workbench(codec);
    const context = contextOf(bench, memory);
    return work(context, bench).finally(context.end);
  };
  const attempt = (split: unknown) =>
    within(async (context, bench) => {
      const result: { records: string[]; receipt?: unknown; error?: unknown } = { records: [] };
      const receipt = (value: unknown) => Object.assign(result, { receipt: value });
      try {
        for await (const some of format.read(structuredClone(split), request, {
          ...context,
          files,
          receipt,
          advance() {},
        })) {
          result.records.push(...('shape' in some ? bench.records(some) : some).map(describe));
        }
      } catch (error) {
        result.error = error;
      }
      return result;
    });

  const got = await within(async (context) => {
    const source = await format.bind(infos, options, { ...context, files, note() {}, skipped() {} });
    const scan = source.scan({ ...request, ...splitting });
    const records: string[] = [];
    for await (let split of scan.splits) {
      for (;;) {
        const result = await attempt(split);
        const verdict = await scan.settle?.(split, structuredClone(result.receipt));
        if (verdict && 'redo' in verdict) {
          demand(!splitting.exact, 'a split had to be redone, though exact ones were asked for');
          split = verdict.redo;
          continue;
        }
        if (verdict || result.error) throw verdict?.fail ?? result.error;
        records.push(...result.records);
        break;
      }
    }
    await source.close?.(true);
    return records;
  });
  demand(open.size === 0, `${open.size} files were left open`);
  return got;
}

async function writeAll(format: Format, codec: AnyCodec, memory: MemoryManager, tasks: (readonly unknown[])[]) {
  const { writer } = format;
  demand(writer, 'it has no writer');
  const assembly = writer.assemble('example', {}, null);
  const file: Uint8Array[] = [];
  const keep = (blocks: readonly Uint8Array[]) => file.push(...blocks.map((block) => Uint8Array.from(block)));
  // Tasks run side by side, so all start from the first settings.
  const first = structuredClone(assembly.settings());
  for (const records of tasks) {
    for (let settings = first; ; settings = structuredClone(assembly.settings())) {
      const bench = workbench(codec);
      const context = contextOf(bench, memory);
      const encoding = writer.encode(bench.stream(records), settings, context);
      const blocks: Uint8Array[] = [];
      let step = await encoding.next();
      for (; !step.done; step = await encoding.next()) blocks.push(Uint8Array.from(step.value));
      context.end();
      const before = await assembly.accept(structuredClone(step.value));
      if (before === 'redo') continue;
      keep([...before, ...blocks]);
      break;
    }
  }
  keep(await assembly.finish());
  return Buffer.concat(file);
}

/** What every format must do with an example of its own: however the file is split, each record comes once. */
// biome-ignore lint/suspicious/noExplicitAny: a format's splits, receipts and arena are only handed back to it.
export function formatConformance(format: Format<any, any, any>, example: FormatExample): Check[] {
  const file = Buffer.from(example.file);
  const { codec, records } = example;
  const whole = { bytes: 64 * MiB, exact: false };
  const reads = (make: (memory: MemoryManager) => Promise<Uint8Array[]> | Uint8Array[], splitting = whole) =>
    withMemory(ROOMY, async (memory) => {
      const contents = await make(memory);
      const expected = contents.flatMap(() => records.map(describe));
      demandSame(await readAll(format, example, memory, contents, splitting), expected);
    });
  const sizes = [2, 3, 7, 19, 50].map((splits) => Math.ceil(file.length / splits));
  const checks: Record<string, () => Promise<void>> = {
    'reads a file': () => reads(() => [file]),
    'reads several files in order': () => reads(() => [file, file, file], { bytes: sizes[1], exact: false }),
    async 'reads the same however the file is split'() {
      for (const bytes of sizes) await reads(() => [file], { bytes, exact: false });
    },
    async 'gives splits that need no second try, when asked to'() {
      for (const bytes of sizes) await reads(() => [file], { bytes, exact: true });
    },
  };
  if (format.writer) {
    const tasks = [[], records.slice(0, 1), [], records.slice(1)];
    checks['reads back what several tasks wrote'] = () =>
      reads(async (memory) => [await writeAll(format, codec, memory, tasks)]);
  }
  return suite(checks);
}
