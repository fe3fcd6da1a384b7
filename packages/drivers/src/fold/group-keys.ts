import { KeyEncoder } from '@millrace/codec';
import { type Arena, columnAt, flatten, gatherColumn, ownColumn, Scratch } from '@millrace/columns';
import { ascending, type Batch, type Column, type ColumnOf, type Keys, type Ref } from '@millrace/core';

/** The most combinations that a key's parts may have, for the key to be coded as one small number. */
const MOST_CODES = 2 ** 14;
/** After a batch whose keys hardly repeat, this many batches are not checked for classes. */
const REST = 16;

/** The rows of a batch, by key. The rows of a class have equal keys, and two classes may too. */
export interface Classes {
  /** Each row's class. They are numbered in the order in which they first show. */
  readonly numbers: Int32Array;
  readonly firstRows: Int32Array;
  readonly count: number;
  /** Whether the batch is in the order of its key, which is one number. */
  readonly ascend: boolean;
}

/**
 * Reads the keys of a fold's batches. Where they are dictionary codes or small whole numbers, or come in runs, it sorts
 * the rows into classes, and only one key of each is encoded, hashed and looked up. What it gives is lent.
 */
export class GroupKeys {
  readonly #key: readonly Ref[];
  readonly #scratch: Scratch;
  readonly #ofRows: KeyEncoder;
  readonly #ofClasses: KeyEncoder;
  #parts: Column[] = [];
  #rest = 0;

  constructor(arena: Arena, key: readonly Ref[]) {
    this.#key = key;
    this.#scratch = new Scratch(arena);
    this.#ofRows = new KeyEncoder(arena, ascending(key));
    this.#ofClasses = new KeyEncoder(arena, ascending(key.map((_, slot): Ref => ({ kind: 'slot', slot }))));
  }

  /** Every row's key; or, given the batch's classes, each class's. */
  keys(batch: Batch, classes?: Classes): Keys {
    if (!classes) return this.#ofRows.keys(batch);
    const parts = this.#parts.map((part) => gatherColumn(this.#scratch, part, classes.firstRows, classes.count));
    return this.keysOfParts(parts, classes.count);
  }

  keysOfParts(slots: readonly Column[], length: number): Keys {
    return this.#ofClasses.keys({ length, shape: { kind: 'array', length: 0 }, columns: [], slots });
  }

  /** The same keys as they are, if each is one number. */
  numbers(batch: Batch, classes?: Classes): ColumnOf<'f64'> | undefined {
    const scratch = this.#scratch;
    const column = this.#key.length === 1 ? ownColumn(batch, this.#key[0]) : undefined;
    if (!column || (column.kind === 'dictionary' ? column.entries : column).kind !== 'f64') return undefined;
    if (!classes) scratch.reset();
    const picked = classes ? gatherColumn(scratch, column, classes.firstRows, classes.count) : column;
    return flatten(scratch, picked, classes?.count ?? batch.length) as ColumnOf<'f64'>;
  }

  /** Divides a batch's rows into classes of equal keys, or returns nothing if that would save little. */
  classes(batch: Batch): Classes | undefined {
    const isWhole = (ref: Ref) => ref.kind === 'cells' || (ref.kind === 'record' && batch.shape.kind !== 'value');
    if (this.#rest-- > 0 || this.#key.some(isWhole)) return undefined;
    const scratch = this.#scratch;
    scratch.reset();
    this.#parts = this.#key.map((ref) => {
      const column = columnAt(scratch, batch, ref);
      const isSmallDictionary = column.kind === 'dictionary' && column.size * 2 <= Math.max(batch.length, 1024);
      return isSmallDictionary ? column : flatten(scratch, column, batch.length);
    });
    const classes = this.#byRuns(batch.length) ?? this.#byCodes(batch.length);
    if (!classes) this.#rest = REST;
    return classes;
  }

  #byCodes(length: number): Classes | undefined {
    const scratch = this.#scratch;
    const { kernels } = scratch.arena;
    const [numbers, firstRows] = [scratch.arena.heap.zeroed(scratch.i32(length)), scratch.i32(length)];
    let size = 1;
    for (const part of this.#parts) {
      const nulls = part.nulls?.byteOffset ?? 0;
      let digits = part.kind === 'dictionary' ? part.size : -1;
      if (part.kind === 'f64' || part.kind === 'i53')
        digits = kernels.codesOfIntegers(
          part.values.byteOffset,
          nulls,
          length,
          MOST_CODES / size,
          firstRows.byteOffset,
        );
      size *= digits + 1;
      if (digits < 0 || size > MOST_CODES) return undefined;
      const codes = part.kind === 'dictionary' ? part.codes : firstRows;
      kernels.appendCodes(codes.byteOffset, nulls, length, digits, numbers.byteOffset);
    }
    const count = kernels.classesOfNumbers(
      numbers.byteOffset,
      length,
      size,
      scratch.allocate(size * 4),
      firstRows.byteOffset,
    );
    return count * 2 <= length ? { numbers, firstRows, count, ascend: false } : undefined;
  }

  #byRuns(length: number): Classes | undefined {
    const scratch = this.#scratch;
    const { kernels } = scratch.arena;
    const [numbers, firstRows] = [scratch.arena.heap.zeroed(scratch.i32(length)), scratch.i32(length + 1)];
    for (const part of this.#parts) {
      if (part.nulls || (part.kind !== 'f64' && part.kind !== 'i53' && part.kind !== 'i64')) return undefined;
      kernels.markChanges(part.values.byteOffset, length, numbers.byteOffset);
    }
    const count = kernels.classesOfRuns(numbers.byteOffset, length, firstRows.byteOffset);
    const [part] = this.#parts;
    const heads =
      this.#parts.length === 1 && part.kind !== 'i64' ? gatherColumn(scratch, part, firstRows, count) : undefined;
    const ascend =
      (heads?.kind === 'f64' || heads?.kind === 'i53') && kernels.floatsAscend(heads.values.byteOffset, count) !== 0;
    return count * (ascend ? 1.5 : 4) <= length ? { numbers, firstRows, count, ascend } : undefined;
  }
}
