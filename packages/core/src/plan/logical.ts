import type { ConnectorUse } from '../contracts/connector.ts';
import type { UserFunction } from './functions.ts';
import type { Key, Order, Selector, Spelling } from './keys.ts';

/** The API call that made an operator. */
export interface Site {
  /** The method, such as `flatMap`. */
  readonly call: string;
  /** Where it was called, such as `wordcount.ts:6:6`; empty if that is unknown. */
  readonly at: string;
  /** What `name()` called it. */
  readonly label?: string;
}

/** How plans, reports and errors name an operator: `flatMap at wordcount.ts:6:6`. */
export function describeOperator({ call, at, label }: Site): string {
  return `${call}${label === undefined ? '' : ` '${label}'`}${at === '' ? '' : ` at ${at}`}`;
}

/** Validates a record as it is read. It gives the record to pass on, or in whole sentences why this is a bad row. */
export type RecordCheck = (record: unknown) => { readonly value: unknown } | { readonly reason: string };

/** A file's bytes: all at once, or as a Node stream, a web stream or another async iterable, which is read only once. */
export type Contents = Uint8Array | Blob | AsyncIterable<Uint8Array | string>;

/** Where a plan's records come from, before anything is known about them. */
export type Source =
  /** `format` is a registered name, or null to go by extension. `options` are the reader's, and hold no functions. */
  | {
      readonly kind: 'files';
      readonly format: string | null;
      readonly paths: readonly string[];
      readonly options: object;
      readonly check?: RecordCheck;
      /** The streams and buffers that the program passed in, by the placeholder names that they have in `paths`. */
      readonly contents?: ReadonlyMap<string, Contents>;
    }
  | ({ readonly kind: 'connector' } & ConnectorUse)
  | { readonly kind: 'values'; readonly values: Iterable<unknown> | AsyncIterable<unknown> }
  | { readonly kind: 'range'; readonly count: number };

/** A change to the fields of object records. Fields keep their order, and a new one goes last. */
export type Edit<Part> =
  /** Just these, in this order; one that a record lacks is null. Indexes select from arrays, and give arrays. */
  | { readonly kind: 'select'; readonly fields: readonly string[] | readonly number[] }
  | { readonly kind: 'drop'; readonly fields: readonly string[] }
  | { readonly kind: 'rename'; readonly names: readonly (readonly [from: string, to: string])[] }
  /** Every part sees the record as it came in. */
  | { readonly kind: 'derive'; readonly fields: readonly (readonly [name: string, value: Part])[] };

/** One result of an aggregate. `Part` and `Fn` differ between the logical plan and the physical. */
export type Aggregator<Part, Fn> =
  /** Without `of` it counts records, and with it values that are not null. */
  | {
      readonly kind: 'count';
      readonly of?: Part;
      /** The values are counts themselves, and are added up. */
      readonly addsCounts?: { readonly ifNull: number };
    }
  /** With `rankedAs`, values of text are compared as the type that they spell, and the result is one of them. */
  | { readonly kind: 'min' | 'max'; readonly of: Part; readonly rankedAs?: Spelling }
  | {
      readonly kind: 'sum' | 'mean' | 'first' | 'last' | 'stddev' | 'countDistinct' | 'list';
      readonly of: Part;
    }
  | { readonly kind: 'quantile'; readonly of: Part; readonly q: number }
  | { readonly kind: 'custom'; readonly init: Fn; readonly add: Fn; readonly merge: Fn; readonly finish?: Fn };

/** The results of an aggregate, in the order of their fields. */
export type NamedAggregators<Part, Fn> = readonly {
  readonly name: string;
  readonly aggregator: Aggregator<Part, Fn>;
}[];

/** How far apart two numbers are, or with `isTime`, two times in milliseconds. */
export interface Distance {
  readonly amount: number;
  readonly isTime: boolean;
}

/** The last so many records, or those that are less than `range` before a record in its group's order or tie with it. */
export type Frame = { readonly rows: number } | { readonly range: Distance };

/** Which right record an as-of join gives a left one. */
export interface AsOf {
  readonly direction: 'backward' | 'forward' | 'nearest';
  readonly tolerance?: Distance;
}

/** What `window` computes for each record from its place in its group. */
export type WindowFunction<Part, Fn> =
  | { readonly kind: 'rowNumber' }
  | { readonly kind: 'rank' }
  | { readonly kind: 'lag' | 'lead'; readonly of: Part; readonly offset: number }
  /** Without a `frame`, it aggregates from the group's start. */
  | { readonly kind: 'running'; readonly aggregator: Aggregator<Part, Fn>; readonly frame?: Frame };

/** The fields that `window` adds, in order. */
export type WindowFunctions<Part, Fn> = readonly { readonly name: string; readonly fn: WindowFunction<Part, Fn> }[];

/** A user's partitioner: `(key, n) => index`, or the name that a plug-in gave one. */
export type CustomPartitioner<Fn> = { readonly fn: Fn } | { readonly name: string };

/** What `groupBy` and `sortGroup` said. An operator over the whole set has `NO_KEY`. */
export interface Grouped {
  readonly key: Key<Selector>;
  /** The order within each group. Ties, and all records when it is empty, are in input order. */
  readonly order: Order<Selector>;
  readonly combine: 'auto' | 'hash' | 'sort' | 'none';
  readonly partitioner?: CustomPartitioner<UserFunction>;
}

/** Which records a join gives. */
export type JoinType = 'inner' | 'left' | 'right' | 'full' | 'semi' | 'anti';
/** How the user asks for a join to run. */
export type JoinStrategy = 'auto' | 'broadcast-left' | 'broadcast-right' | 'hash' | 'sort-merge';

/** The verbs that compare two sets. */
export type SetVerb = 'except' | 'intersect' | 'diff';

/** How `mapAsync` calls its function. */
export interface AsyncOptions<Fn> {
  readonly concurrency: number;
  readonly retries: number;
  /** Once the retries are spent: fail the job, drop the record, or use what `(error, record) => result` gives. */
  readonly onError: 'fail' | 'skip' | Fn;
  /** The most calls that begin in a second, in the whole job. */
  readonly perSecond?: number | undefined;
  /** In milliseconds, for each attempt. */
  readonly timeout?: number | undefined;
  /** Results are kept in the state folder under `name`, by what `key` gives for the record. */
  readonly remember?: { readonly name: string; readonly key: Fn } | undefined;
}

/** How `pipe` runs its command. */
export interface PipeOptions {
  /** Variables to set, beside those that the process has. */
  readonly env?: Readonly<Record<string, string>>;
  /**
   * Variables to set to the number of the task, from 0. Or a template for each, with `{task}` and `{attempt}`.
   * `{task:6}` has six digits.
   */
  readonly taskVariables?: readonly string[] | Readonly<Record<string, string>>;
  /** The command's working folder. */
  readonly cwd?: string;
  /** Each attempt runs in a temporary folder of its own, which has a link to everything in `cwd`. */
  readonly ownFolder?: boolean;
  /** With `'reporter:'`, a line `reporter:counter:NAME,AMOUNT` on standard error adds to a counter. */
  readonly reporter?: string;
  /** The command is not started for a partition that has no records. */
  readonly skipEmpty?: boolean;
  /** An exit status other than 0 is no failure. Being ended by a signal still is. */
  readonly anyStatus?: boolean;
  /** For `state`: a text that stands for the command, its arguments, its variables and its folder, in place of those. */
  readonly fingerprint?: string;
}

/**
 * A sort key made from a row's index in its set: a random draw, or the number of the run of `count` rows that holds it.
 */
export type PlaceKey =
  { readonly kind: 'draw'; readonly seed: number } | { readonly kind: 'run'; readonly count: number };

/** What a node of the logical plan does. Table verbs have no kinds of their own: they are built from these. */
export type LogicalOperator =
  | { readonly kind: 'source'; readonly source: Source }
  /** `inputs[1 + i]` is the broadcast set named `broadcasts[i]`. */
  | {
      readonly kind: 'map' | 'filter' | 'flatMap' | 'mapPartition';
      readonly fn: UserFunction;
      readonly broadcasts: readonly string[];
      /** Of a table verb's function: it keeps all fields but these, each of which has the values of some others. */
      readonly refills?: readonly (readonly [field: string, from: readonly string[]])[];
      /** Of a pivot's last function: its fields that are those of the aggregate two steps before it, each with its name there. */
      readonly pivoted?: readonly (readonly [field: string, from: string])[];
    }
  | ({ readonly kind: 'mapAsync'; readonly fn: UserFunction } & AsyncOptions<UserFunction>)
  | { readonly kind: 'project'; readonly edit: Edit<Selector> }
  | { readonly kind: 'union' | 'zipWithIndex' | 'cache' }
  | { readonly kind: 'limit' | 'batch'; readonly count: number }
  /**
   * Keeps the rows whose draw, between 0 and 1, is at least `from` and less than `to`. With a seed, a row's draw comes
   * from its place in the set, or with `byValue`, from its place among the sorted rows. Without one, the optimizer draws
   * a seed, so that a retry takes the same rows.
   */
  | {
      readonly kind: 'sample';
      readonly from: number;
      readonly to: number;
      readonly seed?: number;
      readonly byValue?: boolean;
    }
  /** A stable sort by a key of each row's place, which `byValue` counts as for `sample`. Equal keys share a partition. */
  | { readonly kind: 'sortByPlace'; readonly by: PlaceKey; readonly byValue?: boolean }
  | { readonly kind: 'pipe'; readonly command: string; readonly args: readonly string[]; readonly how?: PipeOptions }
  | {
      readonly kind: 'distinct';
      readonly key: Key<Selector>;
      readonly keep: 'first' | 'last';
      readonly keepOrder: boolean;
    }
  /** With `wholeKeys`, rows that tie share a partition. */
  | { readonly kind: 'sort' | 'sortPartition'; readonly order: Order<Selector>; readonly wholeKeys?: boolean }
  | {
      readonly kind: 'aggregate';
      readonly grouped: Grouped;
      readonly aggregators: NamedAggregators<Selector, UserFunction>;
    }
  | {
      readonly kind: 'reduce' | 'mapGroup' | 'reduceGroup' | 'combineGroup';
      readonly grouped: Grouped;
      readonly fn: UserFunction;
    }
  /** `minBy`, and `maxBy` with each direction turned round: the record that `order` puts first, the earlier on a tie. */
  | { readonly kind: 'best'; readonly grouped: Grouped; readonly order: Order<Selector> }
  | { readonly kind: 'window'; readonly grouped: Grouped; readonly functions: WindowFunctions<Selector, UserFunction> }
  | { readonly kind: 'first'; readonly grouped: Grouped; readonly count: number }
  | {
      readonly kind: 'join';
      readonly left: Key<Selector>;
      readonly right: Key<Selector>;
      readonly type: JoinType;
      readonly strategy: JoinStrategy;
      readonly suffix: string;
      readonly fn?: UserFunction;
    }
  /** The last part of each key is the time, and the others must be equal. */
  | (AsOf & {
      readonly kind: 'asOfJoin';
      readonly left: Key<Selector>;
      readonly right: Key<Selector>;
      readonly type: 'inner' | 'left';
      readonly suffix: string;
      readonly fn?: undefined;
    })
  | {
      readonly kind: 'coGroup';
      readonly left: Key<Selector>;
      readonly right: Key<Selector>;
      readonly fn: UserFunction;
      /** The set operation that `fn` implements, so that it can run on columns instead. */
      readonly verb?: SetVerb;
    }
  | { readonly kind: 'cross'; readonly fn?: UserFunction }
  | { readonly kind: 'partitionByHash'; readonly key: Key<Selector>; readonly partitions?: number }
  | { readonly kind: 'partitionByRange'; readonly order: Order<Selector>; readonly partitions?: number }
  | { readonly kind: 'rebalance'; readonly partitions?: number }
  | {
      readonly kind: 'partitionCustom';
      readonly key: Key<Selector>;
      readonly partitioner: CustomPartitioner<UserFunction>;
      readonly partitions?: number;
    }
  /** Stands, inside a loop's body, for the set that the round began with. */
  | { readonly kind: 'loopVariable' }
  /** `inputs[0]` is the first `current`. `next` and `until` are built on `current`, and on any set from outside. */
  | {
      readonly kind: 'iterate';
      readonly max: number;
      readonly current: LogicalNode;
      readonly next: LogicalNode;
      readonly until?: LogicalNode;
    }
  /** `inputs` are the first `solution` and `workset`. Of records with one key, in it or in a delta, the last counts. */
  | {
      readonly kind: 'iterateDelta';
      readonly max: number;
      readonly key: Key<Selector>;
      readonly solution: LogicalNode;
      readonly workset: LogicalNode;
      readonly delta: LogicalNode;
      readonly nextWorkset: LogicalNode;
    };

/**
 * What the user asked for. Nodes are compared by identity: a set that is used twice is one node with two readers.
 * @unstable
 */
export type LogicalNode = LogicalOperator & { readonly site: Site; readonly inputs: readonly LogicalNode[] };

/** The nodes that a node's records are made from: its inputs and, for a loop, the results of its body. */
export function childrenOf(node: LogicalNode): readonly LogicalNode[] {
  if (node.kind === 'iterate') return [...node.inputs, node.next, ...(node.until ? [node.until] : [])];
  return node.kind === 'iterateDelta' ? [...node.inputs, node.delta, node.nextWorkset] : node.inputs;
}
