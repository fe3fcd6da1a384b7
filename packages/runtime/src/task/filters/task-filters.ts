import type { Arena } from '@millrace/columns';
import {
  type Batches,
  type ColumnTest,
  inputOf,
  type NodeOf,
  nodesOf,
  type PhysicalNode,
  type Workspace,
} from '@millrace/core';
import { ActiveFilter } from './active-filter.ts';
import { KeySet } from './key-set.ts';

type FilterNode = NodeOf<'runtimeFilter'>;

/** Makes a value once on each thread, for all the tasks of the stage. */
type Keep = <T>(name: string, make: (workspace: Workspace<Arena>) => Promise<T>) => Promise<T>;

/**
 * Estimates the fraction of rows that pass, from how sparsely the keys fill their range. A top-k's bound always becomes
 * selective.
 */
function density({ by }: FilterNode): number {
  if (by.kind === 'bound' || !by.keys?.count) return 0;
  return by.keys.coding === 'hashes' ? 1 : by.keys.count / (by.keys.greatest - by.keys.least + 1);
}

/** The runtime filters of one task. */
export class TaskFilters {
  readonly #keep: Keep;
  readonly #count: (node: number, rows: number) => void;
  /** By the id of the node under them, the filters that lie on top of each other there. */
  readonly #above = new Map<number, ActiveFilter[]>();
  /** By the id of each top-k that has a filter, its bound once it has one. */
  readonly #bounds = new Map<number, ColumnTest | undefined>();

  constructor(keep: Keep, count: (node: number, rows: number) => void) {
    this.#keep = keep;
    this.#count = count;
  }

  async *run(node: FilterNode, input: Batches, arena: Arena): Batches {
    const { by } = node;
    const keys = by.kind === 'keys' && by.keys;
    const set = keys ? await this.#keep(`filter ${node.id}`, async (space) => new KeySet(space, keys)) : undefined;
    const below = [inputOf(node)];
    while (below[0].kind === 'runtimeFilter') below.unshift(inputOf(below[0]));
    // Rows that the reader left out count as having come as far as the filter that removed them.
    const onRemoved = (rows: number) => {
      for (const { id } of below) this.#count(id, rows);
    };
    const filter = new ActiveFilter(node, () => (by.kind === 'bound' ? this.#bounds.get(by.topK) : set), onRemoved);
    this.#above.set(below[0].id, [...(this.#above.get(below[0].id) ?? []), filter]);
    yield* filter.apply(input, arena);
  }

  /** A scan's `ReadContext.takeFilters`. */
  take(scan: NodeOf<'scan'>, fields: readonly string[]) {
    const filters = scan.check ? [] : (this.#above.get(scan.id) ?? []);
    return filters
      .toSorted((a, b) => density(a.node) - density(b.node))
      .flatMap((filter) => {
        const { key } = filter.node;
        if (key.kind !== 'field' || !fields.includes(key.name)) return [];
        filter.isTaken = true;
        return [{ field: key.name, filter }];
      });
  }

  /** An operator's `TaskContext.offerBound`. */
  boundOf(node: PhysicalNode): ((test: ColumnTest) => void) | undefined {
    const isOwn = (other: PhysicalNode) =>
      other.kind === 'runtimeFilter' && other.by.kind === 'bound' && other.by.topK === node.id;
    return node.kind === 'topK' && nodesOf(node.inputs).some(isOwn)
      ? (test) => this.#bounds.set(node.id, test)
      : undefined;
  }
}
