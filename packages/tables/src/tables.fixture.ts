import { closeSync, mkdtempSync, openSync, readFileSync, readSync, statSync, writeFileSync, writeSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { Arena, BatchBuilder, Heap, recordsOf } from '@millrace/columns';
import { expect } from 'vitest';
import { assembleFile } from './assembly.fixture.ts';

// Drives a typed format as the runtime does.

/** No file of the tests needs as much, however it is damaged. */
const HEAP_BYTES = 2 ** 27;
const heap = new Heap(undefined, HEAP_BYTES);
// Several test files share it. It goes with the run's temporary folder.
const folder = mkdtempSync(join(tmpdir(), 'millrace-tables-'));
let names = 0;
export const tempPath = () => join(folder, `file-${names++}`);

export function saved(bytes) {
  const path = tempPath();
  writeFileSync(path, bytes);
  return path;
}

/** Runs `work` in a workspace, and checks that its claims, files and heap all came back. */
async function inWorkspace(share, work, isRemote = false) {
  const held = new Set();
  const seen = { bytesRead: 0, reads: 0, spilled: 0, notes: [] };
  const files = {
    list: (path) => [{ path, size: statSync(path).size, version: '' }],
    open({ path }) {
      const descriptor = openSync(path, 'r');
      held.add(descriptor);
      return {
        read(into, position) {
          const count = readSync(descriptor, into, 0, into.length, position);
          seen.bytesRead += count;
          seen.reads++;
          return count;
        },
        willRead: isRemote ? () => {} : undefined,
        close: () => held.delete(descriptor) && closeSync(descriptor),
      };
    },
  };
  const reserve = () => {
    const reservation = { resize: (bytes) => bytes <= share, close: () => held.delete(reservation) };
    held.add(reservation);
    return reservation;
  };
  function spillFile() {
    const descriptor = openSync(tempPath(), 'w+');
    held.add(descriptor);
    return {
      size: 0,
      append(bytes) {
        seen.spilled += writeSync(descriptor, bytes);
        this.size += bytes.length;
        return this.size - bytes.length;
      },
      read: (into, position) => readSync(descriptor, into, 0, into.length, position),
      close: () => held.delete(descriptor) && closeSync(descriptor),
    };
  }
  const arena = new Arena(heap);
  const { signal } = new AbortController();
  try {
    const note = (text) => seen.notes.push(text);
    return await work(
      { arena, memory: { share, reserve, tempPath, spillFile }, files, signal, note, advance() {} },
      seen,
    );
  } finally {
    arena.close();
    expect([held.size, heap.used]).toEqual([0, 0]);
  }
}

/** With `stream`, files do not tell their size. With `pieces`, it reads a sample: `[count, bytes]`. */
export function readFiles(
  format,
  paths,
  {
    options = {},
    members = null,
    paths: within = [],
    isRemote = false,
    conditions = [],
    bytes = 2 ** 23,
    stream = false,
    pieces = null,
  } = {},
) {
  return inWorkspace(
    2 ** 26,
    async (context, seen) => {
      const infos = [paths].flat().flatMap(context.files.list);
      const source = await format.bind(
        stream ? infos.map((info) => ({ ...info, size: null })) : infos,
        options,
        context,
      );
      const request = { members, paths: within, conditions, bytes, exact: false };
      const splits = [];
      for await (const split of pieces ? source.pieces(request, ...pieces) : source.scan(request).splits)
        splits.push(split);
      const rows = [];
      for (const split of splits) {
        for await (const batch of format.read(structuredClone(split), request, context))
          rows.push(...recordsOf(context.arena, batch));
      }
      return { rows, splits: splits.length, facts: source.facts, ...seen };
    },
    isRemote,
  );
}

/** Writes a file from tasks, each an array of records, that all start before the first is accepted. Returns its path. */
export async function writeFile({ writer }, tasks, { options = {}, fields = null, share = 2 ** 26 } = {}) {
  const withEncoder = (records, settings, drain) =>
    inWorkspace(share, (workspace) => {
      const batches = new BatchBuilder(workspace.arena, 'the input').batches(records);
      return drain(writer.encode(batches, settings, workspace));
    });
  const assembly = writer.assemble('out', options, fields);
  const draft = await assembleFile(assembly, tasks, withEncoder);
  if (!assembly.isOutdated()) return saved(draft);
  return inWorkspace(share, async (workspace) => {
    const blocks = [];
    const file = { read: (into, position) => draft.copy(into, 0, position) };
    for await (const block of assembly.revise(file, workspace)) blocks.push(Buffer.from(block));
    return saved(Buffer.concat(blocks));
  });
}

/**
 * Reads damaged copies of files, and gives the kinds of outcome: 'rows', the codes of errors, and the stack of any error
 * that the reader did not mean to throw. SEED and ROUNDS in the environment make for a longer search.
 */
export async function outcomesOfDamage(format, paths, readings = [{}]) {
  let seed = Number(process.env.SEED ?? 1);
  const below = (limit) => {
    seed = (seed * 48_271) % 2_147_483_647;
    return seed % limit;
  };
  const isUnexpected = (error) => /^(TypeError|RuntimeError|HeapFullError)$/.test(error.cause?.name);
  const outcomes = new Set();
  const copy = tempPath();
  for (const original of paths.map((path) => readFileSync(path))) {
    for (let round = 0; round < Number(process.env.ROUNDS ?? 60); round++) {
      const bytes = Buffer.from(original);
      const at = below(bytes.length - 8);
      if (round % 4 === 0) bytes.writeInt32LE([-1, 2 ** 31 - 1, -(2 ** 31), 2 ** 24][below(4)], at & ~3);
      else if (round % 4 === 1) bytes.set([0xfe, 0xff, 0xff, 0xff, 0x07].slice(below(4)), at);
      else bytes[at] ^= 1 << below(8);
      writeFileSync(copy, bytes);
      outcomes.add(
        await readFiles(format, copy, readings[below(readings.length)]).then(
          () => 'rows',
          (error) => (isUnexpected(error) ? error.cause.stack : (error.code ?? error.stack)),
        ),
      );
    }
  }
  return outcomes;
}

export const times = (count, make) => Array.from({ length: count }, (_, i) => make(i));

/** A value of each type that has a column type of its own, at its edges. */
export const EVERY_TYPE = [
  {
    number: 1.5,
    text: 'é 😀',
    flag: true,
    big: 2n ** 63n - 1n,
    at: new Date('1969-12-31T23:59:59.999Z'),
    bytes: Uint8Array.of(0, 255),
    list: [1, null, 3],
    struct: { a: 'x', inner: [{ b: false }, null] },
    map: new Map([
      ['k', [1]],
      ['__proto__', null],
    ]),
  },
  {
    number: -0,
    text: '',
    flag: false,
    big: -(2n ** 60n),
    at: new Date(0),
    bytes: new Uint8Array(0),
    list: [],
    struct: { a: null, inner: null },
    map: new Map(),
  },
  { number: null, text: null, flag: null, big: null, at: null, bytes: null, list: null, struct: null, map: null },
];
