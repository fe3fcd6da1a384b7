import type { PlanRule } from '../plan/physical.ts';
import type { Drivers } from './driver.ts';
import type { FileSystem } from './file-system.ts';
import type { Format } from './format.ts';
import type { Partitioner, ShuffleFactory } from './shuffle.ts';
import type { SorterFactory } from './sorter.ts';

/** What a plug-in module default-exports. Every thread imports the module. A name replaces a built-in of that name. */
export interface Plugin<Arena = unknown> {
  /** Chosen by the `shuffle` option. */
  readonly shuffles?: Readonly<Record<string, ShuffleFactory>>;
  /** Named in `partitionCustom` and in `groupBy`'s `partitioner`. */
  readonly partitioners?: Readonly<Record<string, Partitioner | Partitioner['partition']>>;
  /** Chosen by the `sorter` option. */
  readonly sorters?: Readonly<Record<string, SorterFactory<Arena>>>;
  /** Chosen by the `format` option, or by a path whose extension is the name. */
  readonly formats?: Readonly<Record<string, Format<unknown, unknown, Arena>>>;
  /** By URL scheme: `s3` serves `s3://…`. */
  readonly fileSystems?: Readonly<Record<string, FileSystem>>;
  /** Unstable. Each runs its kind of operator in place of the built-in driver. */
  readonly drivers?: Drivers<Arena>;
  /** Unstable. Each rewrites the optimizer's finished plan, in order, before it is cut into stages. */
  readonly rules?: Readonly<Record<string, PlanRule>>;
}
