import type { Member, Shape } from '../batch.ts';
import type { Guesses, Premise } from '../contracts/inference.ts';
import type { Schema } from '../schema.ts';
import type { Expression } from './expression.ts';

/** How the engine calls a function, which decides what its parameters and its result mean. */
export type FunctionRole =
  | 'map'
  | 'filter'
  | 'flatMap'
  /** A key, an order, an aggregator's input or a derived field: `(record) => value`. */
  | 'selector'
  | 'reduce'
  /** `(records, …) => one`, and `reduceGroup`, `combineGroup` and `mapPartition`, which return many. */
  | 'mapGroup'
  | 'reduceGroup'
  /** The `with` of `join` and `cross`, and of `coGroup`. */
  | 'join'
  | 'coGroup'
  /** A custom aggregator's `add(state, record)`. */
  | 'add'
  /** The function of `mapAsync`, and its `onError(error, record)`. */
  | 'mapAsync'
  | 'onError'
  | 'other';

/** Takes a value from the record that wins a comparison of the member `by`, as in `a.at > b.at ? a : b`. */
export interface Choice {
  /** It is absent where the records themselves are compared. */
  readonly by?: Member;
  readonly wins: 'min' | 'max';
  readonly tie: 'left' | 'right';
}

/** How a `reduce` makes one value of two. `min` and `max` are `Math.min` and `Math.max`. */
export type Merge = 'left' | 'right' | 'sum' | 'min' | 'max' | Choice;

/** A `reduce` whose result has `shape`, and that merges each column by itself. */
export interface NativeReduce {
  readonly shape: Shape;
  readonly columns: readonly Merge[];
  /** Records may have more members than `shape`, which are only passed on, as in `{ ...a, n: a.n + b.n }`. */
  readonly others?: 'left' | 'right' | Choice;
}

/** Where a function may put the values of its record unchanged, so that they keep their types when it is called. */
export interface Copies {
  /** The value at the path `from` may be the member `to` of a result. Without `to` it may be a result, or be spread. */
  readonly values: readonly {
    readonly from: readonly Member[];
    readonly to?: Member;
    /** The fields of what is spread that are left out or replaced. */
    readonly except?: readonly string[];
  }[];
  /** The values at these paths may end up nested inside a result. */
  readonly buried: readonly (readonly Member[])[];
  /** Whether the whole record goes to code that cannot be read. */
  readonly escapes: boolean;
}

/** `Copies` for each input of a function outside a chain, such as that of a group, a join or a `reduce`. */
export interface CalledCopies {
  readonly inputs: readonly Copies[];
  /** The members of a result that may be something other than a copy, a constant number or null. With null, any may. */
  readonly computed: readonly string[] | null;
}

/** A test that the optimizer has made out of a filter's function, to run nearer to the sources. */
export interface DerivedTest {
  readonly test: Expression;
  /** Whether a record that makes it throw is kept. The original filter still runs later, and decides. */
  readonly lenient: boolean;
}

/** What reading a function's text has proved. Where it proves nothing, a fact is null or empty. */
export interface FunctionFacts {
  /**
   * For each input that it is given records of, all the members that it reads from them; null if a record escapes or
   * may be changed. `reduce` and `add` have one input, `join` and `coGroup` two.
   */
  readonly reads: readonly (readonly Member[] | null)[];
  /** The shape of every record that it makes. */
  readonly returns: Shape | null;
  /** The members of its results that are always a member of an input record, unchanged. */
  readonly forwards: readonly { readonly input: number; readonly from: Member; readonly to: Member }[];
  /**
   * Set if it has no effects and gives equal results for equal records, so it may be moved, skipped or called again.
   */
  readonly pure: boolean;
  /** Set for a `map`, `filter`, `flatMap` or selector whose text could be read. */
  readonly copies?: Copies;
  /** Set for any other readable function that makes records. For `add`, it covers the whole aggregator. */
  readonly calledCopies?: CalledCopies;
  /** Set for a filter that the optimizer derived from the user's function. */
  readonly derived?: DerivedTest;
  /** What runs in its place, or why it has to be called. */
  readonly compiled:
    | { readonly expression: Expression }
    | { readonly reduce: NativeReduce }
    /** `perEntry` calls the function, and is worth running where the one field that it reads has a dictionary. */
    | { readonly whyNot: string; readonly perEntry?: Expression };
}

/** A function as a physical plan holds it. `id` is its place in `walkPlan`'s list. */
export interface PlannedFunction extends FunctionFacts {
  readonly id: number;
}

/** Estimates for one column of a source. No result may depend on them. */
export interface ColumnStatistics {
  /** The range of its values as functions see them, with times in milliseconds. */
  readonly least?: number;
  readonly greatest?: number;
  readonly distinct?: number;
  /** For a text column: the minimum and maximum of some row groups. */
  readonly texts?: readonly string[];
  /** The bytes that a value takes. */
  readonly width?: number;
  /**
   * Whether every row group reports no nulls. Unlike the other figures this is exact, so it reads all their statistics.
   */
  isNeverNull?(): boolean;
}

/** A source's rows lie in runs, or clusters, no two of which have a value of some column in common. */
export interface Clustering {
  /** The rows of the longest. */
  readonly mostRows: number;
  /** No split would have ended inside one anyway. */
  readonly isFree: boolean;
  /** An estimate of how many different values the column has. */
  readonly distinct?: number | undefined;
}

/** What the optimizer estimates sizes from. */
export type SourceEstimates = Pick<SourceFacts, 'bytes' | 'rows' | 'sample' | 'statistics'>;

/** What binding found out about a source. */
export interface SourceFacts {
  /** For plans and errors: `orders.csv`, or `logs/*.gz (31 files)`. */
  readonly description: string;
  /** Null where records may differ, as in JSON Lines. A type that was inferred from a sample may prove too narrow. */
  readonly schema: Schema | null;
  /** The columns that are text only by inference. */
  readonly inferredText?: readonly Member[];
  readonly guesses?: Guesses;
  /**
   * For JSON: whether a field, or one at a path inside it, may have ISO 8601 text that the job has not given a type. It
   * answers without parsing the sample.
   */
  mayHoldDates?(path: readonly Member[]): boolean;
  /** For files of text: whether a cell that breaks a premise can still lead to a survey, and to a new plan. */
  readonly maySurvey?: boolean;
  /** For a cache, which is at hand: adds the records that break these to the sample, and says whether any were new. */
  survey?(premises: readonly Premise[]): boolean;
  /** For CSV: how its first file is written, so that output can be written alike. */
  readonly dialect?: { readonly delimiter: string; readonly decimal: string };
  /** For a source with no schema: the fields that it is assumed to have, if those differ from the sample's. */
  readonly expectedFields?: readonly string[];
  /**
   * For a source with no schema: the first record's fields in file order, if a JavaScript object would reorder them.
   */
  readonly fieldOrder?: readonly string[];
  /** Estimates, after decompression; null for a stream of unknown length. */
  readonly bytes: number | null;
  readonly rows: number | null;
  /** Some of the records. Parsing them has a cost, so it waits until somebody asks. */
  sample(): readonly unknown[];
  /** Set for a format that keeps statistics. Such a source has no sample until the optimizer asks for one. */
  statistics?(member: Member): ColumnStatistics | undefined;
  /** If it gives any for a field, the source keeps to a `SplitRequest` that is `clusteredBy` that field. */
  readonly clustering?: ((field: string) => Clustering | undefined) | undefined;
  /** With `state`: the source as an earlier run saw it. Estimates go by this, so that one more file changes no plan. */
  readonly assumed?: SourceEstimates | undefined;
  /** Whether the sample is every record. */
  readonly sampleIsAll: boolean;
  /**
   * Whether pieces from anywhere in the source can be read cheaply and repeatedly, unlike with gzip or standard input.
   */
  readonly seekable: boolean;
  /** Whether it is files of text, which declare no types. */
  readonly isText?: boolean;
  /** Whether its first file is gzip, which only one thread can inflate. */
  readonly gzip?: boolean;
  /** Whether it can be read only once, as standard input and an iterator can. */
  readonly once: boolean;
}
