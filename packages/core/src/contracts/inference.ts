// A CSV file's types are guessed from a sample. When a later cell contradicts one, the job is dropped, and the source is
// bound again with a survey of the whole column. A job that could not be dropped unnoticed gets its survey first.
import type { Member } from '../batch.ts';
import type { DataType } from '../data-type.ts';

/** What a job does with a source's columns. */
export interface ColumnUses {
  /** The columns that the job sums, or does other arithmetic on. */
  readonly summed: readonly Member[];
  /** The columns that the job orders without converting them. */
  readonly ordered: readonly Member[];
  /** The text columns that the job converts to the type that they spell, such as dates. */
  readonly parsed: readonly Member[];
  readonly keys: readonly Member[];
  /** The columns whose values the job may look at, or null for all. The others only pass through. */
  readonly inspected: readonly Member[] | null;
}

/** A number as people write one: perhaps with a currency or a percent sign, and with any marks between its digits. */
export const AMOUNT = /^[+-]?\p{Sc}? ?[+-]?\d[\d.,' \u00a0\u202f]*(\p{Sc}|%)?$/u;

/** A day in ISO 8601, perhaps with a time. `minute` has the hour too. */
export const ISO_TIME =
  /^\d{4}-\d\d-\d\d(?:[T ](?<minute>\d\d:\d\d)(?::(?<second>\d\d)(?:\.(?<fraction>\d+))?)?(?<zone>Z|[+-]\d\d(?::?\d\d)?)?)?$/;

/** What people and programs write for a missing number. */
export const MARKER =
  /^(n\.?\/?a\.?|<na>|[+-]?(nan|inf|infinity)|\(?null\)?|none|nil|[-–—]+|\?+|\.{1,3}|\\N|#(N\/A|NA|[A-Z]+(\/0)?[!?]|#+))$/i;

/**
 * What a plan has taken from the sample of a column of CSV or JSON, beyond its type. A scan stops at a cell that breaks
 * it, and a survey then adds the records that do to the sample. If the job cannot start again, that cell is an error.
 */
export interface Premise {
  readonly member: Member;
  /** Where the cells lie inside the member's values, if it is nested JSON. */
  readonly path?: readonly Member[];
  /**
   * - `numbers`: none is text. `unquoted`: none is text that is an `AMOUNT`. `unmarked`: nor a `MARKER`.
   * - `numerals`: each converts to a number. `unformatted`: each does that is an `AMOUNT`.
   * - `unpadded`: none is an integer with a point, such as `1.0`.
   * - `alike`: the times or booleans are all written as `like` is.
   */
  readonly cells: 'numbers' | 'unquoted' | 'unmarked' | 'numerals' | 'unformatted' | 'unpadded' | 'alike';
  readonly like?: string;
  /** The cells are keys of groups, so it matters whether one value has two spellings. */
  readonly isGrouped?: boolean;
  /** The planner would refuse any record that breaks it, so the scan does, with no survey. */
  readonly isFatal?: boolean;
}

/** What binding is to read beyond its sample. */
export interface Survey {
  /** The columns to survey, or null for all. */
  readonly members: readonly Member[] | null;
  /** The surveyed columns that are used as keys. */
  readonly keys: readonly Member[];
  readonly premises?: readonly Premise[];
  /** How much to read, at most. */
  readonly bytes: number;
  /** Set if the source will not be bound again, whatever later cells hold. */
  readonly isLast: boolean;
}

/** What `Guesses` call the records of a cache, where they have no members. */
export const WHOLE_RECORD = 'the record itself';

/** What a source has inferred, beyond the types in its schema. */
export interface Guesses {
  /** The columns whose types the job has not declared. */
  readonly members: readonly Member[];
  /** The text columns whose cells all spell one type, such as integers too long for a number. */
  readonly spelled: ReadonlyMap<Member, DataType>;
  /**
   * Of those that spell booleans or dates: the first cell, and the first that is written in another way, if any is. Of
   * `amounts`: the first formatted number.
   */
  readonly examples: ReadonlyMap<Member, readonly string[]>;
  /** The text columns that are numbers but for markers or formatting, which the sample may not show. They have no order. */
  readonly amounts: readonly Member[];
  /** The columns in which no value has been seen, though one may yet come. */
  readonly blank: readonly Member[];
  /** The columns whose inferred type could still be wrong in a way that matters to a scan of `members`. */
  doubts(members: readonly Member[] | null, uses: ColumnUses): readonly Member[];
  /** If the sample of a column has one number in two spellings: the error for a job that takes it as a key. */
  respelt(member: Member): string | undefined;
  /** For each fraction in the sample of a column of numbers, how many places it is written with. */
  placesIn(member: Member): ReadonlyMap<number, number>;
}

/** What was inferred about one column of a job's result, or with `member` null about whole records, for a cache to keep. */
export interface InferredColumn {
  readonly member: Member | null;
  readonly isText: boolean;
  readonly spelled?: DataType | undefined;
  readonly isAmounts: boolean;
  readonly respelt?: string | undefined;
}
