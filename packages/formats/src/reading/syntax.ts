import type { Arena } from '@millrace/columns';
import type { Batch, ErrorCode, Member, ScanRequest, SourceFacts, SplitRequest, Survey } from '@millrace/core';
import type { Rule } from '../options.ts';
import type { Chunks } from './byte-source.ts';

/** The first whole lines of a file, as UTF-8 without a byte order mark. */
export interface Head {
  readonly path: string;
  readonly bytes: Buffer;
  /** Whether there is nothing after them. */
  readonly isAll: boolean;
}

/** What comes before a file's first record, and what that says about the rest. */
export interface Preamble<FileSettings> {
  readonly bytes: number;
  readonly fileSettings: FileSettings;
  readonly notes?: readonly string[];
}

/** A record that cannot be read, between two addresses. */
export interface Fault {
  readonly start: number;
  readonly end: number;
  /** What is wrong, and the option that mends it if there is one, in whole sentences. */
  readonly reason: string;
  readonly code?: ErrorCode;
  readonly column?: string;
  /** Skipping it could lose good records too. */
  readonly fatal?: boolean;
  /** Set if the record only contradicts an inferred type. */
  readonly guessed?: true;
}

/** The first record, at `start`, in which a decimal column has a currency's sign. */
export interface CurrencyUse {
  readonly start: number;
  readonly column: string;
  readonly sign: string;
}

export interface Parsed {
  readonly batch: Batch | null;
  /** The first byte that was not consumed. */
  readonly next: number;
  /** The lines consumed, or -1 if they have to be counted. */
  readonly lines: number;
  /** In input order. */
  readonly faults: readonly Fault[];
  readonly emptyRows: number;
  readonly currencies?: readonly CurrencyUse[];
}

export interface Parser<FileSettings> {
  /** Comes before each file's records. */
  begin(fileSettings: FileSettings, path: string): void;
  /**
   * Takes up to a batch of the records that start before `stop`. `end` follows a line end, and a record that goes on
   * past it is left. The bytes are valid UTF-8, and the batch points into them.
   */
  parse(at: number, stop: number, end: number): Parsed;
  /** The byte range of each row of the batch that was just `parsed` from `at`. */
  locate(at: number, parsed: Parsed): { start: number; end: number }[];
}

/** What a syntax may look at, and do, while a source is bound. */
export interface Evidence {
  readonly arena: Arena;
  /** Of the first file that is not empty, if any is. */
  readonly head: Head;
  /** The heads of a few more files. */
  others(): Promise<Head[]>;
  /** Calls `judge` with the head of every other file, and again with a longer head for as long as it returns null. */
  studyOthers(judge: (head: Head) => true | null): Promise<void>;
  /** Whole lines from later in the first file, where that is cheap. They may start inside a record. */
  later(): Promise<Buffer[]>;
  /** What is to be read beyond the sample, with `readOn`. */
  readonly survey?: Survey;
  /**
   * Calls `take` with the lines of each file in turn, as far as the survey goes. `take` returns the address after the
   * records that it consumed, or null to stop. The result is whether it got all that it wanted.
   */
  readOn<FileSettings>(
    preamble: (head: Head) => Preamble<FileSettings> | null,
    take: (fileSettings: FileSettings, path: string, at: number, end: number) => number | null,
  ): Promise<boolean>;
  /** Whether the source has no other file than the head's. */
  readonly isOnlyFile: boolean;
  /** Whether the job writes nothing but CSV or TSV. */
  readonly writesCells: boolean;
  note(text: string): void;
}

export interface Settled<Settings>
  extends Pick<SourceFacts, 'schema' | 'dialect' | 'inferredText' | 'guesses' | 'fieldOrder' | 'mayHoldDates'> {
  readonly settings: Settings;
}

/**
 * What is specific to one text format. Everything else is shared: compression, encodings, splits, line numbers and bad
 * rows. `Settings` hold for a whole source and `FileSettings` for one file. Both are cloneable.
 */
export interface Syntax<Settings, FileSettings> {
  /** For messages: `CSV`. */
  readonly name: string;
  readonly rules: Record<string, Rule<unknown>>;
  /** A CR with no LF after it ends a line. */
  readonly loneCr: boolean;
  /** Whether its columns' types come from a sample. */
  readonly infersTypes?: boolean;
  /** Rewrites a file as lines, in which `lineMark` then stands for the file's own line ends. */
  readonly recoding?: { readonly lineMark: number; recode(chunks: Chunks, arena: Arena, path: string): Chunks };
  /** Detects the source's settings, or returns null if it needs a longer head. `options` have passed `rules`. */
  settle(options: object, evidence: Evidence): Promise<Settled<Settings> | null>;
  /** Parses what comes before a file's first record, or returns null if it needs a longer head. */
  preamble(settings: Settings, head: Head): Preamble<FileSettings> | null;
  /** The settings for one scan. Throws if the job needs something that binding could not settle. */
  require?(settings: Settings, request: SplitRequest): Settings;
  /** What a task's rows depend on, if that is less than all of a scan's settings. */
  identify?(settings: Settings): unknown;
  /** Where a record can hold a line end: steps over the whole records that start before `stop`. */
  skipRecords?(arena: Arena, fileSettings: FileSettings, at: number, stop: number, end: number): number;
  /** A note about a file's last line, if it is odd. */
  remarkOnLast?(fileSettings: FileSettings, line: string): string | undefined;
  parser(
    arena: Arena,
    settings: Settings,
    members: readonly Member[] | null,
    paths?: ScanRequest['paths'],
  ): Parser<FileSettings>;
}
