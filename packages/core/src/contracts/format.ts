import type { Batch, Batches, Block, Column, Member, Soon } from '../batch.ts';
import type { DataType } from '../data-type.ts';
import type { MillraceError } from '../errors.ts';
import type { SourceFacts } from '../plan/facts.ts';
import type { RecordCheck } from '../plan/logical.ts';
import type { ScanCondition } from '../plan/physical.ts';
import type { Workspace } from './driver.ts';
import type { FileInfo, FileSystem, InputFile } from './file-system.ts';
import type { ColumnUses, Premise, Survey } from './inference.ts';
import type { SkippedRow } from './report.ts';

/** What the job needs of a source. */
export interface ScanRequest {
  readonly members: readonly Member[] | null;
  /**
   * The nested fields that are read, each starting with one of `members`. A path goes on into every item of a list, and
   * its last value is read whole. So is a member that starts no path. A reader may leave out all other fields.
   */
  readonly paths?: readonly (readonly string[])[];
  readonly conditions: readonly ScanCondition[];
}

/**
 * The minimum and maximum of a row group or page, as the column stores them: plain numbers, days, ticks or unscaled
 * decimals.
 */
export interface Extent {
  readonly type: DataType;
  readonly least: number;
  readonly greatest: number;
  /** Whether the rows may also hold nulls or NaN. */
  readonly mayHoldOthers: boolean;
}

/** A predicate on one column, which can be applied to rows or to statistics. */
export interface ColumnTest {
  /**
   * The indexes of the rows that pass, ascending, on the heap and valid until the next call. Undefined keeps all rows.
   */
  picks(column: Column, length: number): Int32Array | undefined;
  /** Whether the statistics prove that no row can pass. */
  rulesOut(extent: Extent): boolean;
}

/** A runtime filter: a predicate made while the job runs, from a join's other side or a top-k's best rows. */
export interface RowFilter extends ColumnTest {
  /** Whether it is worth testing the next so many rows. */
  wants(rows: number): boolean;
}

/** What a format gets on the coordinator, while a source is bound. */
export interface BindContext<Arena = unknown> extends Workspace<Arena> {
  readonly files: FileSystem;
  readonly signal: AbortSignal;
  /**
   * All of a table's files, if a filter has left only some to be read. A format that infers types from a sample takes it
   * from these, so that no type depends on the filter.
   */
  readonly allFiles?: readonly FileInfo[];
  /** Asks a format that infers types to read beyond its sample. When it is set, a pipe can be opened more than once. */
  readonly survey?: Survey;
  /** Set if the job writes only CSV or TSV, where a cell that keeps its text is written the same whatever its type. */
  readonly writesCells?: boolean;
  /** Tells the user, once, about something odd in the input that did not stop the job. */
  note(text: string): void;
  /**
   * Counts rows that `onBadRow` let go; the report keeps the first hundred. `whole` has every one of them, uncut, for
   * the file that `writeTo` names.
   */
  skipped(count: number, rows: readonly SkippedRow[], whole?: readonly SkippedRow[]): Soon<void>;
}

/** What a format gets from the task that reads one of its splits. */
export interface ReadContext<Receipt, Arena = unknown> extends Workspace<Arena> {
  readonly files: FileSystem;
  /** The text formats call this for every record, and pass on what it gives. The engine does that for any other format. */
  readonly check?: RecordCheck;
  /**
   * Hands the runtime filters on any of `fields` to a reader that can apply them before it decodes other fields, most
   * selective first. The reader must then apply them, since the runtime no longer will.
   */
  takeFilters?(fields: readonly string[]): readonly { readonly field: string; readonly filter: RowFilter }[];
  /** A format that `namesFiles` calls this before it gives the first records of each file in the split. */
  beginFile?(file: FileInfo): void;
  /**
   * Reports cloneable data about this split to `Scan.settle`. The last call counts, even if the task then fails or
   * stops early.
   */
  receipt(receipt: Receipt): void;
  /** Counts input bytes, for progress. */
  advance(bytes: number): void;
}

/** What the job needs of a source, and how it wants the source cut into tasks. */
export interface SplitRequest extends ScanRequest {
  /** Fields that runtime filters may test, so that their statistics are worth sending with the splits. */
  readonly filtered?: readonly string[];
  /** A field that the source has a `clustering` for. Rows that agree in it must be in one split. */
  readonly clusteredBy?: string | undefined;
  /** About how much input a task should get. */
  readonly bytes: number;
  /**
   * With `state`, the split size for each file, in place of `bytes`. A split should then lie within one file, and not
   * depend on which other files there are.
   */
  readonly bytesOf?: (file: FileInfo) => number;
  /** Splits must begin where records do: the stage has effects, so it cannot run on a guess. */
  readonly exact: boolean;
  /** How the job uses each column, for a source that infers its types. */
  readonly uses?: ColumnUses;
  readonly premises?: readonly Premise[];
}

/** One pass over a source, on the coordinator. */
export interface Scan<Split = unknown, Receipt = unknown> {
  /** Cloneable, in input order, and asked for only a little ahead of the tasks. A stream's splits hold its bytes. */
  readonly splits: Iterable<Split> | AsyncIterable<Split>;
  /**
   * Checks each finished or failed task, in order, before it commits. `redo` drops the attempt and its error, and runs
   * the given split instead. `fail` ends the job. This is where a bad row gets its line number.
   */
  settle?(split: Split, receipt: Receipt | undefined): Soon<{ redo: Split } | { fail: MillraceError } | undefined>;
  /**
   * The split's cache key for `state`: plain data with exactly what its rows and receipt depend on, such as its file's
   * `FileInfo`. Without it, a split is read again whenever any file of the source changes.
   */
  identify?(split: Split): unknown;
}

/** A source whose files and types are settled, ready to be cut into splits. */
export interface BoundSource<Split = unknown, Receipt = unknown> {
  readonly facts: SourceFacts;
  scan(request: SplitRequest): Scan<Split, Receipt>;
  /** For a `seekable` source: `count` splits that hold small pieces from all over it, and in which bad rows are skipped. */
  pieces?(request: ScanRequest, count: number, bytes: number): Soon<Split[]>;
  /** Called once, when the job has succeeded or failed. */
  close?(succeeded: boolean): Soon<void>;
}

/** Puts encoded pieces together as one file: on the coordinator, or for a part of a folder, in the task that writes it. */
export interface FileAssembly<Settings = unknown, Receipt = unknown> {
  /** Cloneable data for a task that starts now, such as the columns once they are known. */
  settings(): Settings;
  /**
   * The file's header, if it is known before any row has been seen. A part can then be written as it is encoded. After
   * this call, the first `accept` must give no bytes.
   */
  begin?(): Soon<readonly Block[]>;
  /**
   * Takes each task's receipt, in order, and gives the bytes to put before its blocks, such as a header. With `redo`,
   * the task runs again with the current settings.
   */
  accept(receipt: Receipt): Soon<readonly Block[] | 'redo'>;
  /**
   * If `accept` threw only because a record has a field that the header lacks, gives every field seen so far. The
   * caller may then pass the remaining receipts, to collect all fields before it starts the file again.
   */
  outgrownBy?(): readonly string[] | undefined;
  /** The bytes that end the file. */
  finish(): Soon<readonly Block[]>;
  /**
   * The assembly's state as cloneable data, for a format whose parts must share one schema. A task starts from the
   * coordinator's snapshot, and the coordinator then takes in the task's.
   */
  snapshot?(): unknown;
  restore?(snapshot: unknown): void;
  /** Whether later rows may still change the file's types. If so, its bytes must not yet go to a pipe or the like. */
  readonly isProvisional?: boolean;
  /** Asked when all files of the output are finished: whether later rows have changed the types of this one's columns. */
  isOutdated?(): boolean;
  /** Rewrites an outdated file with the final types, from its first draft. */
  revise?(draft: InputFile, workspace: Workspace): AsyncIterable<Block>;
}

/** What the plan knows of an output's types. All the parts of a folder are given the same object. */
export interface OutputTypes {
  /** The planned type of each column. If it is absent or `any`, the type comes from the values. */
  readonly planned: ReadonlyMap<string, DataType>;
  /** Whether some types were inferred from a sample, and so may prove too narrow. */
  readonly isSampled: boolean;
  /** Set if the job reads JSON, which has no integer type. Columns of whole numbers are then written as integers. */
  readonly infersIntegers: boolean;
}

/** The writing half of a format: tasks encode pieces side by side, and an assembly puts them together. */
export interface FormatWriter<Settings = unknown, Receipt = unknown, Arena = unknown> {
  /** `fields` are the records' fields, if the plan knows them. */
  assemble(
    path: string,
    options: object,
    fields: readonly string[] | null,
    types?: OutputTypes,
  ): FileAssembly<Settings, Receipt>;
  /**
   * Whether `accept` is sure not to answer `redo` for a task with these settings. If not, the rows of a task that has
   * effects are stored first, so that its functions do not run twice.
   */
  isFinal?(settings: Settings): boolean;
  /** Runs in a task. Each block is lent until the next is asked for; the receipt is cloneable. */
  encode(input: Batches, settings: Settings, workspace: Workspace<Arena>): AsyncGenerator<Block, Receipt>;
}

/** A kind of file: how to cut it into splits and read them, and perhaps how to write it. */
export interface Format<Split = unknown, Receipt = unknown, Arena = unknown> {
  /** Runs once, on the coordinator, and settles all that the tasks must agree on. */
  bind(files: readonly FileInfo[], options: object, context: BindContext<Arena>): Promise<BoundSource<Split, Receipt>>;
  /** Runs in a task. It may give arrays of plain records, of any length, in place of batches. */
  read(
    split: Split,
    request: ScanRequest,
    context: ReadContext<Receipt, Arena>,
  ): AsyncIterable<Batch | readonly unknown[]>;
  /**
   * Set if the reader calls `ReadContext.beginFile` and never mixes files in a batch. Other formats are bound once for
   * each folder of a partitioned table, so that the engine knows which partition values a record gets.
   */
  readonly namesFiles?: boolean;
  readonly writer?: FormatWriter<unknown, unknown, Arena>;
}

/** A bound source, with the name of the format that reads its splits. */
export interface JobSource {
  readonly format: string;
  /** The name of the reader to use instead, if the format is wrapped, as for a partitioned table. */
  readonly reader?: string;
  readonly bound: BoundSource;
  /** Whether the source skips bad rows, which must be listed in input order. */
  readonly skipsRows?: boolean;
}
