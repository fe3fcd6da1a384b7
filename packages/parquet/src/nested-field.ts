import { columnOf, type RangeReader, type Scratch, Unsupported } from '@millrace/codec';
import { BATCH_ROWS, type Column, setField } from '@millrace/core';
import type { DecodedArray, SchemaTree } from 'hyparquet';
import type { FieldReader } from './flat-field.ts';
import { convertAll, type LeafType, leafTypeOf } from './leaf-type.ts';
import type { Chunk } from './metadata.ts';
import { Pages } from './pages.ts';

/**
 * A leaf's entries in Dremel's form. Each has a definition level, which says how far down the path to the leaf things
 * exist, and a repetition level, which says which list on that path it goes on with; 0 begins a row.
 */
class Leaf {
  readonly #pages: Pages;
  readonly #type: LeafType;
  #dictionary: unknown[] = [];
  #definitions: number[] = [];
  #repetitions: number[] = [];
  #values: unknown[] = [];
  #entry = 0;
  #value = 0;
  /** Rows that have begun in the pages so far, and have not been taken. */
  rows = 0;

  constructor(pages: Pages, tree: SchemaTree) {
    this.#pages = pages;
    this.#type = leafTypeOf(tree.element);
  }

  get definition(): number {
    return this.#definitions[this.#entry];
  }

  get repetition(): number {
    return this.#repetitions[this.#entry];
  }

  /** Reads until `rows` rows are whole, which takes the start of one more, or the end of the chunk. */
  async load(rows: number): Promise<void> {
    if (this.rows > rows) return;
    this.#definitions.splice(0, this.#entry);
    this.#repetitions.splice(0, this.#entry);
    this.#values.splice(0, this.#value);
    this.#entry = this.#value = 0;
    while (this.rows <= rows) {
      const page = await this.#pages.next();
      if (!page) return;
      const values =
        page.kind === 'indices'
          ? Array.from(page.values as number[], (index) => this.#dictionary[index])
          : convertAll(page.values as DecodedArray, this.#type);
      if (page.kind === 'dictionary') {
        this.#dictionary = values;
        continue;
      }
      for (const value of values) this.#values.push(value);
      for (let i = 0; i < page.length; i++) {
        this.#definitions.push(page.definitions[i] ?? 0);
        this.#repetitions.push(page.repetitions[i] ?? 0);
        if (!page.repetitions[i]) this.rows++;
      }
    }
  }

  skip(): void {
    this.#entry++;
  }

  next(): unknown {
    this.#entry++;
    const value = this.#values[this.#value++];
    if (value === undefined) throw new Error('a page refers to a value that is not there');
    return value;
  }
}

type Read = () => unknown;

/** A place in the schema, with the levels that an entry has when it exists there. */
interface Place {
  readonly path: readonly SchemaTree[];
  readonly definition: number;
  readonly repetition: number;
}

const isAnnotated = ({ element }: SchemaTree, name: string) =>
  element.logical_type?.type === name || element.converted_type === name;

/** A list, map or struct field. Its rows are put together from its leaves as JavaScript values. */
export class NestedField implements FieldReader {
  ready = 0;
  readonly #reader: RangeReader;
  readonly #chunks: readonly Chunk[];
  readonly #leaves: Leaf[] = [];
  readonly #read: Read;

  constructor(reader: RangeReader, tree: SchemaTree, chunks: readonly Chunk[]) {
    this.#reader = reader;
    this.#chunks = chunks;
    this.#read = this.#node(tree, { path: [], definition: 0, repetition: 0 });
  }

  async load(): Promise<void> {
    for (const leaf of this.#leaves) await leaf.load(BATCH_ROWS);
    this.ready = Math.min(BATCH_ROWS, ...this.#leaves.map(({ rows }) => rows));
    if (this.ready === 0) throw new Error('it has fewer values than its row group has rows');
  }

  take(scratch: Scratch, count: number): Column {
    this.ready -= count;
    for (const leaf of this.#leaves) leaf.rows -= count;
    return columnOf(scratch, Array.from({ length: count }, this.#read), 'A Parquet column');
  }

  /** Reads a node that may be absent or repeated. `content` makes the reader for one that is there. */
  #node(tree: SchemaTree, parent: Place, content = (place: Place) => this.#content(tree, place)): Read {
    const { repetition_type: kind } = tree.element;
    const definition = parent.definition + Number(kind !== 'REQUIRED');
    const repetition = parent.repetition + Number(kind === 'REPEATED');
    const firstLeaf = this.#leaves.length;
    const read = content({ path: [...parent.path, tree], definition, repetition });
    if (kind === 'REQUIRED') return read;
    const leaves = this.#leaves.slice(firstLeaf);
    return () => {
      if (leaves[0].definition < definition) {
        for (const leaf of leaves) leaf.skip();
        return kind === 'REPEATED' ? [] : null;
      }
      if (kind !== 'REPEATED') return read();
      const items = [read()];
      while (leaves[0].repetition === repetition) items.push(read());
      return items;
    };
  }

  #content(tree: SchemaTree, place: Place): Read {
    const { children, element } = tree;
    if (children.length === 0) {
      const leaf = new Leaf(new Pages(this.#reader, this.#chunks[this.#leaves.length], place.path), tree);
      this.#leaves.push(leaf);
      return () => leaf.next();
    }
    if (isAnnotated(tree, 'VARIANT')) throw new Unsupported('the VARIANT type');
    const [inner] = children;
    if (children.length === 1 && inner.element.repetition_type === 'REPEATED') {
      const members = (at: Place) => inner.children.map((child) => this.#node(child, at));
      const isMap = isAnnotated(tree, 'MAP') || isAnnotated(tree, 'MAP_KEY_VALUE');
      if (isMap && inner.children.length === 2) {
        const entries = this.#node(inner, place, (at) => {
          const [key, value] = members(at);
          return () => [key(), value()];
        });
        return () => new Map(entries() as [unknown, unknown][]);
      }
      if (isMap || isAnnotated(tree, 'LIST')) {
        // The format's rules for old files: in these cases the repeated node is the item, and not a wrapper round it.
        const isItem =
          inner.children.length !== 1 ||
          inner.children[0].element.repetition_type === 'REPEATED' ||
          ['array', `${element.name}_tuple`].includes(inner.element.name);
        return isItem ? this.#node(inner, place) : this.#node(inner, place, (at) => members(at)[0]);
      }
    }
    const fields = children.map((child) => this.#node(child, place));
    return () => {
      const struct: Record<string, unknown> = {};
      for (let i = 0; i < fields.length; i++) setField(struct, children[i].element.name, fields[i]());
      return struct;
    };
  }
}
