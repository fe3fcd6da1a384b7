import type { Arena } from '@millrace/columns';
import type { BindContext, FileInfo } from '@millrace/core';
import type { OpenFile } from './opening.ts';
import type { ReadOptions } from './read-options.ts';
import type { Syntax } from './syntax.ts';

/** A source as binding has left it, on the coordinator. */
export interface Source<Settings, FileSettings> {
  readonly syntax: Syntax<Settings, FileSettings>;
  readonly settings: Settings;
  readonly options: ReadOptions;
  readonly files: readonly FileInfo[];
  readonly context: BindContext<Arena>;
  /** Holds what the source needs on the heap, until it is closed. */
  readonly arena: Arena;
  /** Opens a file at its start, or hands over the stream that binding has begun to read. */
  open(file: FileInfo): Promise<OpenFile>;
  /** Closes what `open` gave, and frees its window. */
  release(file: OpenFile): Promise<void>;
}
