// Learns from records the steps that `assembly/json-steps.ts` follows, which explains them.
import type { Arena } from '@millrace/columns';
import { KiB } from '@millrace/core';
import { ARRAY, OBJECT, type PathCells, WHOLE } from './path-cells.ts';

// As in the kernel.
const [ITEM, OPEN_TEXT, CLOSE_TEXT, OPEN_ITEMS, CLOSE_ITEMS] = [0, 1, 2, 3, 4];
const OTHER = 2;

/** Records that need a larger table than this use their field names as data. */
const TABLE_BYTES = 256 * KiB;
const MOST_STEPS_FROM_A_PLACE = 24;
const DEEPEST = 32;
/** A scalar, a name with its colon, or a bracket. */
const TOKEN = /("[^"\\]*(?:\\.[^"\\]*)*")([ \t]*:)?|[[\]{}]|[^\s,:[\]{}]+/g;

/** A container that is open, while a record is learnt. */
interface Open {
  /** The brackets and names that lead to it. */
  readonly path: string;
  readonly isArray: boolean;
  readonly cells: PathCells | undefined;
}

export class RecordSteps {
  /** The address that holds a record's first step. */
  readonly first: number;
  /** Whether some record has had an object or an array in it. */
  isNested = false;
  readonly #arena: Arena;
  readonly #root: PathCells;
  readonly #maxDepth: number;
  readonly #table: Int32Array;
  #used = 0;
  /** By the path of a scalar: where the next step is to be linked in, and the texts of the steps that follow it. */
  readonly #places = new Map<string, { readonly address: number; link: number; readonly texts: Set<string> }>();

  constructor(arena: Arena, root: PathCells, maxDepth: number) {
    this.#arena = arena;
    this.#root = root;
    this.#maxDepth = Math.min(maxDepth, DEEPEST);
    this.#table = arena.i32(TABLE_BYTES / 4);
    this.first = this.#place('').address;
  }

  /** Takes in a line, which has a character for each byte and its line end. Gives whether that has added a step. */
  learn(line: string): boolean {
    if (!/^[ \t]*\{[^\r]*\r?\n$/.test(line) || !isJson(line)) return false;
    const used = this.#used;
    const open: Open[] = [];
    let [from, place, name, actions] = [0, '', '""', [] as number[]];
    for (const { 0: token, 1: string, 2: colon, index } of line.matchAll(TOKEN)) {
      if (colon) {
        name = string;
        continue;
      }
      if (token === '}' || token === ']') {
        const { cells, isArray } = open.pop() as Open;
        if (cells && !cells.fields) actions.push(CLOSE_TEXT, cells.words.byteOffset, index + 1 - from, 0);
        else if (cells && isArray) actions.push(CLOSE_ITEMS, cells.words.byteOffset, cells.items.scope.byteOffset, 0);
        continue;
      }
      const outer = open.at(-1);
      const path = outer ? outer.path + (outer.isArray ? '[' : `{${name}`) : '';
      const cells = outer ? cellsWithin(outer, name) : this.#root;
      if (outer?.isArray && cells) actions.push(ITEM, cells.scope.byteOffset, 0, 0);
      if (token === '{' || token === '[') {
        const isArray = token === '[';
        this.isNested ||= outer !== undefined;
        if (open.push({ path, isArray, cells }) > this.#maxDepth) return false;
        if (cells?.fields && isArray)
          actions.push(OPEN_ITEMS, cells.words.byteOffset, cells.items.scope.byteOffset, ARRAY);
        else if (cells) actions.push(OPEN_TEXT, cells.words.byteOffset, index - from, cells.fields ? OBJECT : WHOLE);
        continue;
      }
      if (!this.#addStep(place, line.slice(from, index), actions, cells, path)) return false;
      [from, place, actions] = [index + token.length, path, []];
    }
    return this.#addStep(place, line.slice(from), actions) && this.#used > used;
  }

  /** Gives false if there is no room for it. With no `next` place, it ends the record. */
  #addStep(from: string, text: string, actions: readonly number[], cells?: PathCells, next?: string): boolean {
    const place = this.#place(from);
    if (place.texts.has(text)) return true;
    // The step itself and one more place take a few words, and the kernel reads text 16 bytes at a time.
    const room = this.#table.length - this.#used - actions.length - text.length / 4 - 16;
    if (room < 0 || place.texts.size === MOST_STEPS_FROM_A_PLACE) return false;
    place.texts.add(text);
    const textAt = this.#put(new Array(Math.ceil(text.length / 4)).fill(0));
    this.#arena.heap.bytes.write(text, textAt, text.length, 'latin1');
    const actionsAt = this.#put(actions);
    const after = next === undefined ? 0 : this.#place(next).address;
    const step = this.#put([
      textAt,
      text.length,
      0,
      actionsAt,
      actionsAt + actions.length * 4,
      cells?.words.byteOffset ?? 0,
      after,
    ]);
    this.#arena.heap.bytes.writeInt32LE(step, place.link);
    place.link = step + OTHER * 4;
    return true;
  }

  #place(path: string) {
    let place = this.#places.get(path);
    if (!place) {
      const address = this.#put([0]);
      place = { address, link: address, texts: new Set() };
      this.#places.set(path, place);
    }
    return place;
  }

  #put(words: readonly number[]): number {
    this.#table.set(words, this.#used);
    this.#used += words.length;
    return this.#table.byteOffset + (this.#used - words.length) * 4;
  }
}

function isJson(line: string): boolean {
  try {
    JSON.parse(line);
    return true;
  } catch {
    return false;
  }
}

/** Where the container's next value goes, if it is read by itself. `name` is as it is written. */
function cellsWithin({ cells, isArray }: Open, name: string): PathCells | undefined {
  if (!cells?.fields) return undefined;
  return isArray ? cells.items : cells.fields.get(JSON.parse(Buffer.from(name, 'latin1').toString()));
}
