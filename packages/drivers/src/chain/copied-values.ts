import {
  columnAt,
  columnValues,
  gatherColumn,
  LostDigits,
  memberColumn,
  recordColumn,
  recordsOf,
  type Scratch,
} from '@millrace/columns';
import { type Batch, type Column, type Copies, type DataType, type Member, membersOf, placeOf } from '@millrace/core';
import { withCopiedValues } from '@millrace/expressions';
import { digitsWouldBeLost } from '../rows/lost-digits.ts';
import type { LoopPlan } from './fused-loop.ts';
import type { Step } from './step.ts';

type Path = readonly Member[];

/** The assumption for a function whose text cannot be read. */
const UNREAD: Copies = { values: [{ from: [] }], buried: [], escapes: true };
/** A filter, or a selector without a text, makes no new record that digits could be missing from. */
const HANDS_ON: Copies = { ...UNREAD, escapes: false };
/** Each possible source costs a comparison of all rows. */
const MOST_SOURCES = 4;

/** Whether a type holds more than its JavaScript values show, as a decimal's scale does. */
function saysMore(type: DataType): boolean {
  switch (type.kind) {
    case 'integer':
      return !type.bigint;
    case 'decimal':
    case 'time':
      return true;
    case 'float':
      return type.bits === 32 || type.scale !== undefined;
    case 'string':
      return type.format !== undefined;
    case 'list':
      return saysMore(type.item);
    case 'struct':
      return type.fields.some((field) => saysMore(field.type));
    case 'map':
      return saysMore(type.key) || saysMore(type.value);
    case 'null':
    case 'boolean':
    case 'date':
    case 'timestamp':
    case 'bytes':
    case 'any':
      return false;
  }
}

/** The paths in a function's record that a path in its result may have been copied from. */
function sourcesOf({ values }: Copies, path: Path): Path[] {
  const [member] = path;
  return values.flatMap(({ from, to, except = [] }) => {
    if (to !== undefined) return String(to) === String(member) ? [[...from, ...path.slice(1)]] : [];
    return except.length > 0 && (member === undefined || except.includes(String(member))) ? [] : [[...from, ...path]];
  });
}

/**
 * Restores the types and digits of values that a called function only copies. Functions see plain numbers and strings
 * where columns have integers, decimals and times. It refuses a long decimal that it cannot follow to the result.
 */
export class CopiedValues {
  readonly #steps: readonly Step[];
  readonly #copies: readonly Copies[];
  readonly #builds: boolean;
  readonly #scratch: Scratch;
  /** The members of this batch that have a decimal with more digits than a number, each with an example. */
  readonly #rounded = new Map<Member | undefined, string>();

  constructor(steps: readonly Step[], keeps: LoopPlan['keeps'], scratch: Scratch) {
    this.#steps = steps;
    this.#copies = steps.map(
      ({ kind, fn }) => fn.copies ?? (kind === 'filter' || keeps === 'cell' ? HANDS_ON : UNREAD),
    );
    this.#builds = keeps !== 'row';
    this.#scratch = scratch;
  }

  startBatch(): void {
    this.#rounded.clear();
  }

  /** Rows of the batch as the functions see them: the values of each column, or else of one that has whole records. */
  valuesOf(batch: Batch, byColumn: boolean): ArrayLike<unknown>[] {
    const { arena } = this.#scratch;
    const members = membersOf(batch.shape);
    const columnOf = (column: Column, i: number) => {
      try {
        return columnValues(arena, column, batch.length, this.#builds ? 'lossless' : 'function');
      } catch (error) {
        if (!(error instanceof LostDigits)) throw error;
        this.#checkFollowed(members[i], error.message);
        this.#rounded.set(members[i], error.message);
        return columnValues(arena, column, batch.length);
      }
    };
    if (byColumn) return batch.columns.map(columnOf);
    try {
      return [recordsOf(arena, batch, this.#builds ? 'lossless' : 'function')];
    } catch (error) {
      if (!(error instanceof LostDigits)) throw error;
      batch.columns.forEach(columnOf);
      return [recordsOf(arena, batch)];
    }
  }

  /** `picks` has the row of `input` that each of `output` was made from, unless that is the same row. */
  restore(output: Batch, input: Batch, picks?: Int32Array): Batch {
    if (this.#rounded.size === 0 && !input.columns.some(({ type }) => saysMore(type))) return output;
    const { length, shape } = output;
    const members = membersOf(shape);
    const wholly = this.#copies.some(({ escapes }) => escapes);
    const columns = output.columns.map((column, i) => {
      const sources = this.#sourcePaths(shape.kind === 'value' ? [] : [members[i]])
        .flatMap((path) => this.#columnAt(input, path) ?? [])
        .map((source) => (picks ? gatherColumn(this.#scratch, source, picks, length) : source));
      return sources.length === 0 ? column : withCopiedValues(this.#scratch, column, sources, length, wholly);
    });
    // Records that differ in their fields are stored whole, and have no columns to put back.
    if (picks && shape.kind === 'value' && columns[0] === output.columns[0] && columns[0].kind === 'encoded') {
      for (const [member, example] of this.#rounded) this.#checkFollowed(member, example, true);
    }
    return { ...output, columns };
  }

  #sourcePaths(path: Path): Path[] {
    const earlier = (paths: Path[], copies: Copies) => {
      const all = paths.flatMap((each) => sourcesOf(copies, each));
      return [...new Map(all.map((each) => [JSON.stringify(each), each])).values()].slice(0, MOST_SOURCES);
    };
    return this.#copies.reduceRight(earlier, [path]);
  }

  /** The column at a path, if it has more than a function saw of it. */
  #columnAt(input: Batch, [first, ...others]: Path): Column | undefined {
    const scratch = this.#scratch;
    const { shape, length } = input;
    if (first === undefined && shape.kind === 'array') return undefined;
    const root = first === undefined ? recordColumn(scratch, input) : columnAt(scratch, input, placeOf(first));
    const column = others.reduce((holder: Column, member) => memberColumn(scratch, holder, member, length), root);
    const isRounded =
      this.#rounded.has(undefined) || (first === undefined ? this.#rounded.size > 0 : this.#rounded.has(first));
    return isRounded || saysMore(column.type) ? { ...column, text: undefined } : undefined;
  }

  /** Follows a member through the steps, and throws if it goes where it cannot be put back, or with `atAll`, anywhere. */
  #checkFollowed(member: Member | undefined, example: string, atAll = false): void {
    let places: (Member | undefined)[] = [member];
    for (const [step, { values, buried, escapes }] of this.#copies.entries()) {
      const reaches = ([root]: Path) =>
        places.some((place) => root === undefined || place === undefined || String(root) === String(place));
      const isLost = (escapes && places.length > 0) || buried.some(reaches);
      places = values.flatMap(({ from, to, except = [] }) => {
        if (!reaches(from)) return [];
        return to === undefined && from.length === 0 ? places.filter((place) => !except.includes(String(place))) : [to];
      });
      places = [...new Set(places)];
      if (isLost || (atAll && step === this.#copies.length - 1 && places.length > 0))
        throw digitsWouldBeLost(this.#steps[step].operator, member, example);
    }
  }
}
