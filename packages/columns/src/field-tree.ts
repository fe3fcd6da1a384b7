import { setField } from '@millrace/core';
import { interned, newObjectMaker, type ObjectMaker } from './record-maker.ts';

/** Objects that are used as maps would make the tree grow for ever. */
const MOST_NODES = 4096;
const MOST_BRANCHES = 16;
const MOST_FIELDS = 128;
const LONGEST_NAME = 128;
/** Generating a maker costs about as much as making this many objects without one. */
const USES_BEFORE_CODE = 512;

let nodes = 0;

/**
 * A trie of the field names of objects that have been read, much like V8's hidden classes. Most objects are like an
 * earlier one, so a name is matched by its bytes without being decoded, and an object is made in one step.
 */
export class FieldTree {
  static #root = new FieldTree([], new Int32Array(0));

  readonly fields: readonly string[];
  /** The last name as it is encoded, with its tag and length, in words of four bytes. */
  readonly #words: Int32Array;
  readonly #branches: FieldTree[] = [];
  #inner: FieldTree | undefined;
  #maker: ObjectMaker | undefined;
  #uses = 0;

  /** This thread's tree. A full one is given up, since the data may have changed. */
  static get root(): FieldTree {
    if (nodes >= MOST_NODES) {
      nodes = 0;
      FieldTree.#root = new FieldTree([], new Int32Array(0));
    }
    return FieldTree.#root;
  }

  private constructor(fields: readonly string[], words: Int32Array) {
    this.fields = fields;
    this.#words = words;
  }

  /** The tree of the objects inside the last field. */
  get inner(): FieldTree {
    this.#inner ??= new FieldTree([], new Int32Array(0));
    return this.#inner;
  }

  /** The branch for the encoded name of `size` bytes at an address, if there is one yet. */
  branch(heap: DataView, at: number, size: number): FieldTree | undefined {
    const branches = this.#branches;
    const last = (size - 1) >> 2;
    for (let i = 0; i < branches.length; i++) {
      const words = branches[i].#words;
      if (words.length !== last + 1 || words[last] !== lastWord(heap, at, size)) continue;
      let word = 0;
      while (word < last && words[word] === heap.getInt32(at + word * 4, true)) word++;
      if (word === last) return branches[i];
    }
    return undefined;
  }

  /** Adds that branch, unless the tree is too large for it. */
  grow(heap: DataView, at: number, size: number, name: string): FieldTree | undefined {
    const isFull = nodes >= MOST_NODES || this.#branches.length === MOST_BRANCHES || this.fields.length === MOST_FIELDS;
    if (isFull || size > LONGEST_NAME) return undefined;
    const words = new Int32Array((size + 3) >> 2).map((_, word) => heap.getInt32(at + word * 4, true));
    words[words.length - 1] = lastWord(heap, at, size);
    const branch = new FieldTree([...this.fields, interned(name)], words);
    this.#branches.push(branch);
    nodes++;
    return branch;
  }

  /** An object of these fields, whose values lie side by side from `first` on. */
  make(values: readonly unknown[], first: number): Record<string, unknown> {
    if (this.#maker) return this.#maker(values, first);
    const { fields } = this;
    if (++this.#uses === USES_BEFORE_CODE) this.#maker = newObjectMaker(fields);
    const object = {};
    for (let i = 0; i < fields.length; i++) setField(object, fields[i], values[first + i]);
    return object;
  }
}

/** The last one to four of `size` bytes, without the bytes that follow them. */
function lastWord(heap: DataView, at: number, size: number): number {
  return heap.getInt32(at + ((size - 1) & ~3), true) << ((-size & 3) * 8);
}
