import type { Member } from '../batch.ts';
import type { ColumnUses, InferredColumn, Premise } from '../contracts/inference.ts';
import type { Schema } from '../schema.ts';
import type { CalledCopies, PlannedFunction } from './facts.ts';
import type { Key, Order, Ref } from './keys.ts';
import type {
  AsOf,
  AsyncOptions,
  CustomPartitioner,
  Edit,
  JoinType,
  NamedAggregators,
  PipeOptions,
  PlaceKey,
  SetVerb,
  Site,
  WindowFunctions,
} from './logical.ts';

/**
 * A predicate pushed into a scan. A later filter still enforces it, so a reader may skip data but need not. Nulls
 * compare as in JavaScript.
 */
export interface ScanCondition {
  readonly field: string;
  readonly op: '<' | '<=' | '===' | '>=' | '>';
  readonly value: number | string | bigint | boolean;
}

/** A field that the job names and its source's sample lacks. It may appear later, or it may be misspelt. */
export interface UnseenField {
  readonly field: string;
  /** The operator that names it, and the source, in words. */
  readonly operator: string;
  readonly source: string;
  /** The fields that the sample does have. */
  readonly sampled: readonly string[];
}

/** The keys that one side of a join has, as 32-bit codes. A code may come more than once. Nulls are left out. */
export interface KeySummary {
  /** A code is the key itself, the days of a date since 1970, or the hash of the key's bytes. */
  readonly coding: 'integers' | 'days' | 'hashes';
  /** The `KEY_KIND` bits of the keys. */
  readonly keyKind: number;
  /** The least and the greatest code, unless they are hashes. */
  readonly least: number;
  readonly greatest: number;
  readonly count: number;
  readonly codes: readonly Int32Array[];
  /** Of keys whose codes are hashes, if they are not too many to look at. */
  readonly range?: KeyRange | undefined;
}

/** The least and the greatest of some keys, as functions see and compare them, with times in milliseconds. */
export type KeyRange = readonly [number | bigint | string, number | bigint | string];

/** What a runtime filter tests rows against. */
export type FilterSource =
  /**
   * A join's keys. The exchange that is the filter's second input collects them, as one of its `summaries`. When tasks
   * are planned, `keys` replaces that input, or the filter is dropped if there are more than `mostKeys`.
   */
  | { readonly kind: 'keys'; readonly summary: number; readonly mostKeys: number; readonly keys?: KeySummary }
  /** The current cut-off of a top-k in the same task: the last of its best rows so far. */
  | { readonly kind: 'bound'; readonly topK: number };

/** Where an exchange sends each record. */
export type Routing =
  | { readonly kind: 'hash'; readonly key: readonly Ref[] }
  /**
   * Bounds come from a sample, for which the stage first runs on pieces of its input. With `spreadTies`, records with
   * equal keys may go to neighbouring partitions, earlier map tasks to earlier ones, so a hot key is no hot partition.
   */
  | { readonly kind: 'range'; readonly order: Order<Ref>; readonly spreadTies: boolean }
  | { readonly kind: 'round-robin' }
  | { readonly kind: 'custom'; readonly key: Key<Ref>; readonly partitioner: CustomPartitioner<PlannedFunction> }
  /** One partition, in input order. With `broadcast`, every task of the next stage reads all of it. */
  | { readonly kind: 'single' | 'broadcast' }
  /** Nothing moves: each map task's output is kept as it is, and is one partition of whoever reads it. */
  | { readonly kind: 'forward' };

/** How a group's records become one. */
export type Fold =
  /** `keyNames` are the result's first fields; if null, the key is in `key`. */
  | {
      readonly kind: 'aggregate';
      readonly keyNames: readonly string[] | null;
      readonly aggregators: NamedAggregators<Ref, PlannedFunction>;
    }
  | { readonly kind: 'reduce'; readonly fn: PlannedFunction }
  /**
   * The record that `order` puts first, with its slots; of ties, the one that `keep` says. `distinct` has no order.
   * With `count`, it is the combiner of `first(count)`: it passes on, in order, every record that may be among those.
   */
  | { readonly kind: 'pick'; readonly order: Order<Ref>; readonly keep: 'first' | 'last'; readonly count?: number };

/** How `join` merges two rows when it has no `with`. */
export interface RowMerge {
  /** Key fields with the same name on both sides, which appear once. */
  readonly shared: readonly string[];
  readonly suffix: string;
  /** Each side's fields as it arrives, as far as the plan knows them. */
  readonly leftFields: readonly string[];
  readonly rightFields: readonly string[];
  /**
   * The sides whose records may have fields that the plan does not know. Such an input is an exchange, which collects
   * the names.
   */
  readonly open: readonly (0 | 1)[];
}

/** An operator that calls a function for each record. Neighbours are fused into one loop. */
export type RecordStep =
  /** `inputs[1 + i]` is the broadcast set named `broadcasts[i]`. Only `filter` keeps slots. */
  | {
      readonly kind: 'map' | 'filter' | 'flatMap';
      readonly fn: PlannedFunction;
      readonly broadcasts: readonly string[];
      /** For each set, where the function may put its values. They are its input 1. */
      readonly broadcastCopies?: readonly CalledCopies[];
    }
  /** Replaces the slots with the functions' results; with no functions, it drops them. Records pass unchanged. */
  | { readonly kind: 'evaluate'; readonly fns: readonly PlannedFunction[] };

/**
 * What a node of the physical plan does. An operator drops its input's slots unless its comment says that it keeps
 * them.
 */
export type PhysicalOperator =
  /** `source` indexes the plan's sources. With `members`, records need hold only those; arrays keep their indexes. */
  | {
      readonly kind: 'scan';
      readonly source: number;
      readonly members: readonly Member[] | null;
      /** The nested fields that are read, as `ScanRequest` has them. */
      readonly paths?: readonly (readonly string[])[];
      readonly conditions: readonly ScanCondition[];
      /** Rows that agree in this field must be in one task. */
      readonly clusteredBy?: string;
      /** How the job uses each column, for a source that infers its types. */
      readonly uses?: ColumnUses;
      readonly premises?: readonly Premise[];
      /** The job fails if the scan runs to its end and no record had one of these. They are among `members`. */
      readonly unseen?: readonly UnseenField[];
      /** A `RecordCheck`, whose result replaces each record. */
      readonly check?: PlannedFunction;
    }
  | RecordStep
  /** Fused steps, made by the job graph. The steps' broadcast sets follow `inputs[0]`, in the steps' order. */
  | {
      readonly kind: 'chain';
      readonly steps: readonly (RecordStep & {
        readonly id: number;
        readonly site: Site;
        readonly estimate?: Estimate;
      })[];
    }
  | {
      readonly kind: 'mapPartition';
      readonly fn: PlannedFunction;
      readonly broadcasts: readonly string[];
      readonly broadcastCopies?: readonly CalledCopies[];
    }
  | ({ readonly kind: 'mapAsync'; readonly fn: PlannedFunction } & AsyncOptions<PlannedFunction>)
  | { readonly kind: 'project'; readonly edit: Edit<Ref> }
  /** Drops all members but these, since nothing later reads the rest. It keeps slots. */
  | { readonly kind: 'prune'; readonly members: readonly Member[] }
  /**
   * Drops some of the rows that a later join or top-k would drop. It keeps slots. With `sparesRow`, the key's type is
   * unknown, so each task lets one row through for the join's check of key types.
   */
  | { readonly kind: 'runtimeFilter'; readonly key: Ref; readonly by: FilterSource; readonly sparesRow?: boolean }
  /** A task reads one of the inputs, so the tasks of all inputs follow each other. */
  | { readonly kind: 'union' }
  /** Each works within its task. `limit`, `sample`, `sort` and `topK` keep slots. */
  | { readonly kind: 'limit' | 'batch'; readonly count: number }
  | { readonly kind: 'sort'; readonly order: Order<Ref> }
  | { readonly kind: 'topK'; readonly order: Order<Ref>; readonly count: number }
  | { readonly kind: 'pipe'; readonly command: string; readonly args: readonly string[]; readonly how?: PipeOptions }
  /** Its input is a forward exchange, whose row counts give each task its first index. */
  | { readonly kind: 'zipWithIndex' }
  /**
   * With `numbered`, its input is a forward exchange, and a row's draw comes from its place in the whole set. With
   * `lists`, it gives each kept row's last slot in place of the row.
   */
  | {
      readonly kind: 'sample';
      readonly from: number;
      readonly to: number;
      readonly seed: number;
      readonly numbered: boolean;
      readonly lists?: boolean;
    }
  /** The inputs are a forward exchange and a broadcast of row numbers. It gives the rows that have those numbers. */
  | { readonly kind: 'takeRows' }
  /** Its input is a forward exchange. It adds a slot. */
  | { readonly kind: 'placeKey'; readonly by: PlaceKey }
  /** Adds two slots, the task's number and the row's within it, which together sort in input order. */
  | { readonly kind: 'position' }
  /**
   * A `partial` fold is a combiner: it may give a key more than once, and its output is for a `final` fold, which finds
   * the key's parts in slots 0, 1, … (a `pick` leaves its input's slots as they are). A `complete` fold needs no
   * combiner, and is the only kind for `quantile`, `countDistinct` and `list`. With `sorted`, equal keys arrive
   * together. Groups come out in the order in which they first arrived only when it is `sorted`.
   */
  | {
      readonly kind: 'fold';
      readonly phase: 'partial' | 'final' | 'complete';
      readonly strategy: 'hash' | 'sorted';
      readonly key: Key<Ref>;
      readonly fold: Fold;
    }
  /** Equal keys arrive together. With `many`, the function returns an iterable. */
  | { readonly kind: 'group'; readonly key: Key<Ref>; readonly fn: PlannedFunction; readonly many: boolean }
  /** Equal keys arrive together and in order. It replaces the slots with the results. Rows equal in `ties` have one rank. */
  | {
      readonly kind: 'window';
      readonly key: readonly Ref[];
      readonly ties: readonly Ref[];
      readonly functions: WindowFunctions<Ref, PlannedFunction>;
    }
  /** Equal keys arrive together; the first `count` of each pass, with their slots. */
  | { readonly kind: 'firstOfGroup'; readonly key: readonly Ref[]; readonly count: number }
  /**
   * `hash` holds the `build` side in a table; if that side is broadcast, none of its rows come out unmatched. For
   * `sort-merge`, both inputs ascend by key. For `index`, the `build` side is a delta loop's solution, read as its log.
   */
  | {
      readonly kind: 'join';
      readonly type: JoinType;
      readonly strategy: 'hash' | 'sort-merge' | 'index';
      readonly build: 'left' | 'right';
      readonly left: readonly Ref[];
      readonly right: readonly Ref[];
      readonly output: { readonly fn: PlannedFunction } | { readonly merge: RowMerge };
      /** Where each side comes from, for errors. */
      readonly origins: readonly [left: string, right: string];
      /** Set if the user chose the strategy, so real sizes do not change it. */
      readonly hinted?: boolean;
      /** Each left row gets one right row of its key, by these times. Within a key, both inputs ascend by them. */
      readonly asOf?: AsOf & { readonly left: Ref; readonly right: Ref };
    }
  /** Both inputs ascend by key. */
  | {
      readonly kind: 'coGroup';
      readonly left: Key<Ref>;
      readonly right: Key<Ref>;
      readonly fn: PlannedFunction;
      /** It is done on columns, and `fn` is called only for a key with more records than a batch. */
      readonly verb?: SetVerb;
    }
  /** The `build` side is broadcast. */
  | { readonly kind: 'cross'; readonly build: 'left' | 'right'; readonly fn?: PlannedFunction }
  /** Keeps slots. The job graph cuts here, and leaves a `read` on the far side. */
  | ({ readonly kind: 'exchange' } & Exchange)
  /**
   * Reads an exchange. With `as`, every task reads all of it, or one task does. With `invariant`, it is the same in
   * every round of a loop.
   */
  | {
      readonly kind: 'read';
      readonly exchange: number;
      readonly as?: 'broadcast' | 'single';
      readonly invariant?: boolean;
    }
  /** The set that a round of `loop` begins with. Its input is the exchange that holds its first value. */
  | { readonly kind: 'variable'; readonly loop: number }
  /**
   * Gives the last value of its first variable. Its inputs are that variable and the exchange that holds its next
   * value; then, for a `bulk` loop, the exchange of `until` if there is one, and for a `delta` loop, the workset, the
   * exchange of the next workset, and the exchange that compacts the solution's log.
   */
  | { readonly kind: 'loop'; readonly loop: number; readonly style: 'bulk' | 'delta'; readonly max: number };

/** A cut between two stages, at which one's rows are stored for the other to read. */
export interface Exchange {
  readonly routing: Routing;
  /** How many partitions each map task writes: 1 for `single`, `broadcast` and `forward`. */
  readonly partitions: number;
  /** Set if the user gave the count, or can see where partitions end, so each partition is one task. */
  readonly fixed: boolean;
  /** Of a range exchange: one task reads all the partitions, one after another. */
  readonly oneReader?: boolean;
  /**
   * For a `limit`: only this many rows are needed, so later map tasks need not run once earlier ones have given them.
   */
  readonly enough?: number;
  /** It is written in every round of this loop, even if what it holds does not change. */
  readonly loop?: number;
  /** The values of which its map tasks make a `KeySummary`, for runtime filters. */
  readonly summaries?: readonly Ref[];
}

/** What the optimizer expects of a size. No result may depend on it. */
export interface Estimate {
  readonly rows: number;
  readonly bytes: number;
  /** Set if the estimate rests on a filter with no statistics, so that the real size may be far smaller. */
  readonly guessed?: boolean;
}

/** How a job runs. It is plain data, and can be sent to another thread. @unstable */
export type PhysicalNode = PhysicalOperator & {
  readonly id: number;
  readonly site: Site;
  readonly inputs: readonly PhysicalNode[];
  /** The members of its output that are read later. A combiner has none, since its rows are states. */
  readonly schema?: Schema;
  /** The size of its output. */
  readonly estimate?: Estimate;
  /** Why the optimizer put it here, or chose this way of running it. */
  readonly reason?: string;
};

/** The physical nodes of one kind. */
export type NodeOf<Kind extends PhysicalNode['kind']> = PhysicalNode & { readonly kind: Kind };

/** What the optimizer makes of a job. @unstable */
export interface PhysicalPlan {
  /** One for each root of the logical plan, with the fields of its records where they are known. */
  readonly sinks: readonly {
    readonly node: PhysicalNode;
    readonly fields: readonly string[] | null;
    /** The fields that the records are assumed to have, even where `fields` is null. */
    readonly expectedFields: readonly string[];
    readonly schema: Schema;
    /** Of a job that fills a cache. */
    readonly inferred?: readonly InferredColumn[];
  }[];
}

/** A plug-in's rewrite of the finished plan, which is validated afterwards. @unstable */
export type PlanRule = (plan: PhysicalPlan) => PhysicalPlan;
