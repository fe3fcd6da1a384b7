import type { BoundSource, Format } from './format.ts';

/** A connector as a plan or an action names it. */
export interface ConnectorUse {
  readonly connector: string;
  /** The connector's options. They may hold a password, so they are never shown. */
  readonly options: object;
  /** What plans and reports show instead of the options, such as `topic orders`. */
  readonly label: string;
}

/** The part of a partitioned log that a job was given: an offset for each partition. `to` is the `from` of the next run. */
export interface OffsetRange {
  readonly topic: string;
  readonly from: Readonly<Record<number, number>>;
  readonly to: Readonly<Record<number, number>>;
}

/** Takes a result's records on the coordinator, in order. It gets only those of committed tasks, so none comes twice. */
export interface RecordWriter {
  /** The target's name in the report. */
  readonly path: string;
  open(): Promise<void>;
  write(records: readonly unknown[]): Promise<void>;
  /** Returns when every record has arrived. */
  flush(): Promise<void>;
  close(): Promise<void>;
}

/** A source and a sink of records that are not in files, such as those of a message broker. */
export interface Connector<Split = unknown> extends Pick<Format<Split>, 'read'> {
  /** Runs once, on the coordinator. */
  bind(options: object, signal: AbortSignal): Promise<BoundSource<Split> & { readonly range: OffsetRange }>;
  writer(options: object): RecordWriter;
}
