// The part of a survey that finds the records which break a plan's premises. They join the sample, so that the planner
// judges a large file as it would a small one.
import { type Arena, recordsOf } from '@millrace/columns';
import { type Batch, isMillraceError, type Premise } from '@millrace/core';
import { everyRow, PremiseWatch, textsIn } from './premises.ts';
import type { Source } from './source.ts';
import type { Evidence, Parser } from './syntax.ts';

/** For each premise. */
const MOST_WITNESSES = 2000;

/** The same for two spellings of one boolean, or of one millisecond. */
function meaningOf(cell: string): unknown {
  if (!/^\d/.test(cell)) return cell.toLowerCase();
  const zone = /:.*?(Z|[+-]\d\d:?(\d\d)?)$/.exec(cell);
  return Date.parse(
    cell.length <= 10 ? cell : cell.replace(' ', 'T') + (zone ? (/Z|\d\d:?\d\d/.test(zone[1]) ? '' : ':00') : 'Z'),
  );
}

/** The rows of a batch to keep for one premise. */
class Witnesses {
  readonly #watch: PremiseWatch;
  readonly #cells = new Set<string>();
  readonly #meanings = new Set<unknown>();
  #count = 0;

  constructor(premise: Premise) {
    this.#watch = new PremiseWatch(premise);
  }

  get wantsTwins(): boolean {
    return this.#meanings.size > 0;
  }

  *breaches(arena: Arena, batch: Batch): Generator<number> {
    const { cells, isGrouped } = this.#watch.premise;
    for (const [row, cell] of this.#count < MOST_WITNESSES ? this.#watch.breaches(arena, batch) : []) {
      // A function's tests may let one record through and stop another, but of keys, only the cell counts.
      if ((cells === 'alike' || cells === 'unpadded') && this.#cells.has(cell)) continue;
      this.#cells.add(cell);
      if (isGrouped) this.#meanings.add(meaningOf(cell));
      yield row;
      if (++this.#count === MOST_WITNESSES) return;
    }
  }

  /** The rows that spell in another way what some breach means. */
  *twins(arena: Arena, batch: Batch): Generator<number> {
    for (const [row, cell] of this.wantsTwins ? textsIn(arena, batch, this.#watch.premise, everyRow) : []) {
      const meaning = meaningOf(cell);
      if (this.#cells.has(cell) || !this.#meanings.has(meaning)) continue;
      this.#meanings.delete(meaning);
      yield row;
    }
  }
}

/** For each pass over the input that the premises need: what picks the rows to keep from a batch. */
function* passesFor(arena: Arena, premises: readonly Premise[]): Generator<(batch: Batch) => number[]> {
  const all = premises.map((premise) => new Witnesses(premise));
  yield (batch) => all.flatMap((each) => [...each.breaches(arena, batch)]);
  if (all.some(({ wantsTwins }) => wantsTwins)) yield (batch) => all.flatMap((each) => [...each.twins(arena, batch)]);
}

/** The witnesses among some batches that are at hand. */
export function witnessesAmong(arena: Arena, batches: () => Iterable<Batch>, premise: Premise): unknown[] {
  const records: unknown[] = [];
  for (const rowsIn of passesFor(arena, [premise])) {
    for (const batch of batches()) {
      const rows = rowsIn(batch);
      const all = rows.length > 0 ? recordsOf(arena, batch) : [];
      records.push(...rows.map((row) => all[row]));
    }
  }
  return records;
}

/** Files whose columns differ have no whole records. */
function canBegin<FileSettings>(parser: Parser<FileSettings>, fileSettings: FileSettings, path: string): boolean {
  try {
    parser.begin(fileSettings, path);
    return true;
  } catch (error) {
    if (isMillraceError(error)) return false;
    throw error;
  }
}

/** The witnesses in a source's files, and whether the survey has read those to their end. */
export async function findWitnesses<Settings, FileSettings>(
  { syntax, settings, arena: parent }: Source<Settings, FileSettings>,
  premises: readonly Premise[],
  readOn: Evidence['readOn'],
): Promise<{ records: unknown[]; isAll: boolean }> {
  const records: unknown[] = [];
  const arena = parent.child();
  const narrow = syntax.parser(arena, settings, [...new Set(premises.map(({ member }) => member))]);
  const whole = syntax.parser(arena, settings, null);
  const keep = (rowsIn: (batch: Batch) => number[]) =>
    readOn(
      (head) => syntax.preamble(settings, head),
      (fileSettings, path, from, end) => {
        narrow.begin(fileSettings, path);
        for (let at = from; ; ) {
          const parsed = at < end ? narrow.parse(at, end, end) : undefined;
          if (!parsed || parsed.next === at) return at;
          const rows = parsed.batch ? rowsIn(parsed.batch) : [];
          const places = rows.length > 0 ? narrow.locate(at, parsed) : [];
          const parser = rows.length > 0 && canBegin(whole, fileSettings, path) ? whole : narrow;
          for (const { start } of rows.map((row) => places[row])) {
            const { batch } = parser.parse(start, start + 1, end);
            if (batch) records.push(...recordsOf(arena, { ...batch, length: 1 }));
          }
          at = parsed.next;
        }
      },
    );
  try {
    let isAll = false;
    for (const rowsIn of passesFor(arena, premises)) isAll = await keep(rowsIn);
    return { records, isAll };
  } finally {
    arena.close();
  }
}
