import {
  type Arena,
  castColumn,
  columnValues,
  LostDigits,
  Misfit,
  memberColumn,
  Scratch,
  withScratch,
} from '@millrace/columns';
import {
  type Batch,
  type CalledCopies,
  type Column,
  type Copies,
  type DataType,
  type FunctionFacts,
  KEY_INPUT,
  type Member,
  membersOf,
  sameType,
  TYPES,
} from '@millrace/core';
import { digitsWouldBeLost } from './lost-digits.ts';

type Path = readonly Member[];

/** All that is known of a function that has no text. */
const UNREAD: Copies = { values: [], buried: [], escapes: true };

const nameOf = (member: Member | undefined) => (member === undefined ? undefined : String(member));

/** Whether a function sees plain numbers or strings for it, from which a cast gets the same values back. */
function isRestorable(type: DataType): boolean {
  if (type.kind === 'integer') return !type.bigint;
  if (type.kind === 'float') return type.bits === 32;
  return type.kind === 'decimal' || type.kind === 'time' || (type.kind === 'string' && type.format === 'uuid');
}

function fieldType(type: DataType, member: Member): DataType {
  if (type.kind !== 'struct') return type.kind === 'null' ? type : TYPES.any;
  return type.fields.find(({ name }) => name === String(member))?.type ?? TYPES.null;
}

/** A cast would also read text as a number, and take a huge float for its binary value and not for what it prints as. */
function castKeepsValues(arena: Arena, column: Column, length: number, { kind }: DataType): boolean {
  if (kind === 'time' || kind === 'string') return column.type.kind === 'string' || column.type.kind === 'null';
  const values = columnValues(arena, column, length);
  for (let row = 0; row < length; row++) {
    const value = values[row] ?? 0;
    if (
      typeof value === 'number'
        ? kind !== 'float' && Math.abs(value) > Number.MAX_SAFE_INTEGER
        : typeof value !== 'bigint'
    )
      return false;
  }
  return true;
}

/**
 * Looks after the values that a function copies, where a result cannot be traced to one row as it can in a chain. A
 * member of the results that is only ever a copy gets its type back, and a decimal that would be rounded is refused.
 */
export class KeptCopies {
  readonly #arena: Arena;
  readonly #operator: string;
  readonly #functions: readonly (CalledCopies | undefined)[];
  /** The type of all that has been seen of what each member of the results is copied from. */
  readonly #types = new Map<string | undefined, DataType>();
  #scratch: Scratch | undefined;

  /** Any of `functions` may make a result. */
  constructor(arena: Arena, operator: string, ...functions: Pick<FunctionFacts, 'calledCopies'>[]) {
    this.#arena = arena;
    this.#operator = operator;
    this.#functions = functions.map(({ calledCopies }) => calledCopies);
  }

  /** Notes the types of rows that the function is about to get. */
  see(input: number, { shape, columns }: Batch): void {
    const fields = membersOf(shape).map((member, i) => ({ name: String(member), type: columns[i].type }));
    const record: DataType = shape.kind === 'value' ? columns[0].type : { kind: 'struct', fields };
    for (const { from, to, except } of this.#copies(input).flatMap(({ values }) => values)) {
      const type = from.reduce(fieldType, record);
      if (to !== undefined || type.kind !== 'struct') this.#note(nameOf(to), type);
      else for (const field of type.fields) if (!except?.includes(field.name)) this.#note(field.name, field.type);
    }
  }

  /** A member of an input as the function sees it. Throws if it has to round a decimal that may reach a result. */
  values(input: number, member: Member | undefined, column: Column, length: number): ArrayLike<unknown> {
    const paths = this.#pathsIn(input, member, column);
    try {
      return columnValues(this.#arena, column, length, paths.length > 0 ? 'lossless' : 'function');
    } catch (error) {
      if (!(error instanceof LostDigits)) throw error;
      for (const path of paths)
        this.#check(input === KEY_INPUT ? undefined : (member ?? path[0]), column, length, path);
      return columnValues(this.#arena, column, length);
    }
  }

  /** The results with their types, lent until the next are asked for. */
  restore(results: Batch): Batch {
    const members = membersOf(results.shape);
    this.#scratch?.reset();
    const columns = results.columns.map((column, i) => this.#typed(nameOf(members[i]), column, results.length));
    return { ...results, columns };
  }

  #copies(input: number): Copies[] {
    return this.#functions.map((copies) => copies?.inputs[input] ?? UNREAD);
  }

  #note(member: string | undefined, type: DataType): void {
    const known = this.#types.get(member) ?? type;
    if (type.kind !== 'null') this.#types.set(member, sameType(known, type) ? type : TYPES.any);
  }

  #typed(member: string | undefined, column: Column, length: number): Column {
    const type = this.#types.get(member);
    if (!type || !isRestorable(type) || sameType(type, column.type)) return column;
    const isOnlyCopied = (copies: CalledCopies | undefined) =>
      member === undefined ? copies?.computed?.length === 0 : copies?.computed?.includes(member) === false;
    if (!this.#functions.every(isOnlyCopied) || !castKeepsValues(this.#arena, column, length, type)) return column;
    this.#scratch ??= new Scratch(this.#arena);
    try {
      return castColumn(this.#scratch, column, length, type);
    } catch (error) {
      // The function has put in a constant that the type cannot hold.
      if (error instanceof Misfit) return column;
      throw error;
    }
  }

  /** The paths inside a member whose values may reach a result. */
  #pathsIn(input: number, member: Member | undefined, { type }: Column): Path[] {
    const name = nameOf(member);
    // A record that is one number is like a field: code that is handed it is taken to compute with it.
    const isNumber = member === undefined && type.kind === 'decimal';
    return this.#copies(input).flatMap((copies) => {
      if (copies === UNREAD || (copies.escapes && !isNumber)) return [[]];
      const spread = copies.values.filter(({ from, except }) => from.length > 0 || !name || !except?.includes(name));
      const paths = [...spread.map(({ from }) => from), ...copies.buried];
      if (name === undefined) return paths;
      return paths.filter((path) => path.length === 0 || path[0] === name).map((path) => path.slice(1));
    });
  }

  #check(member: Member | undefined, column: Column, length: number, path: Path): void {
    withScratch(this.#arena, (scratch) => {
      const inner = (holder: Column, name: Member) =>
        memberColumn(scratch, holder, /^\d+$/.test(String(name)) ? Number(name) : name, length);
      try {
        columnValues(this.#arena, path.reduce(inner, column), length, 'lossless');
      } catch (error) {
        throw error instanceof LostDigits ? digitsWouldBeLost(this.#operator, member, error.message) : error;
      }
    });
  }
}
