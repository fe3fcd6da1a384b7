import { inputOf, placeOf } from '@millrace/core';
import { type KeySide, keyDomain, shareOfLeft } from '../analysis/join-sizes.ts';
import { USUAL_SHARE } from '../analysis/selectivity.ts';
import type { Sizes } from '../analysis/sizes.ts';
import type { OperatorOf } from '../operators.ts';
import type { JoinColumn, JoinGraph } from './join-graph.ts';

// Costs are in the time that it takes to look one row up in a table.
/** Of storing a row, for a table or for a shuffle, and of each of its bytes. */
const ROW_COST = 3;
const BYTE_COST = 1 / 8;
/** Beside what is read later, a row has about one key. */
const KEY_BYTES = 8;
/** A side with more rows than this is not expected to be broadcast. */
const MOST_BROADCAST_ROWS = 1_000_000;

/** A set of a graph's inputs has a bit for each relation, and after those for each reducer. */
type InputSet = number;

interface Rows {
  readonly rows: number;
  /** The bytes in each that are read after the last join. */
  readonly width: number;
}

/** One way of joining a set of a graph's inputs. */
export type JoinTree = Rows & { readonly set: InputSet; readonly cost: number } & (
    | { readonly kind: 'relation'; readonly relation: number }
    | { readonly kind: 'reduced'; readonly left: JoinTree; readonly reducer: number }
    | { readonly kind: 'joined'; readonly left: JoinTree; readonly right: JoinTree; readonly keys: readonly KeyPair[] }
  );

export interface KeyPair {
  readonly left: JoinColumn;
  readonly right: JoinColumn;
  /** The join that errors about it name. */
  readonly join: OperatorOf<'join'>;
}

export function setOf(columns: Iterable<JoinColumn>): InputSet {
  return [...columns].reduce((set, { relation }) => set | (1 << relation), 0);
}

export const covers = (set: InputSet, part: InputSet) => (set & part) === part;

/** The sets of columns that are all equal in the result: if a = b and b = c, then a may be joined with c. */
function equalColumns({ equalities }: JoinGraph): { columns: JoinColumn[]; join: OperatorOf<'join'>; set: InputSet }[] {
  let classes: { columns: JoinColumn[]; join: OperatorOf<'join'> }[] = [];
  for (const { columns, join } of equalities) {
    const touched = classes.filter((known) => known.columns.some((column) => columns.includes(column)));
    const merged = [...new Set([...touched.flatMap((known) => known.columns), ...columns])];
    classes = [...classes.filter((known) => !touched.includes(known)), { columns: merged, join }];
  }
  return classes.map((known) => ({ ...known, set: setOf(known.columns) }));
}

const storing = ({ rows, width }: Rows) => rows * (ROW_COST + (KEY_BYTES + width) * BYTE_COST);

function costOfHolding(build: Rows, probe: Rows): number {
  return probe.rows + storing(build) + (build.rows > MOST_BROADCAST_ROWS ? storing(build) + storing(probe) : 0);
}

const joinCost = (a: Rows, b: Rows) => Math.min(costOfHolding(a, b), costOfHolding(b, a));

/**
 * Finds the cheapest tree for each connected set of inputs, from those of its parts. It makes no cross products.
 * `widths` has each relation's.
 */
export function cheapestTree(graph: JoinGraph, sizes: Sizes, widths: readonly number[]): JoinTree {
  const { relations, reducers, filters } = graph;
  const classes = equalColumns(graph);
  const known = new Map<JoinColumn, KeySide>();
  const sideOfColumn = (column: JoinColumn) => {
    if (!known.has(column)) known.set(column, sizes.keySide(relations[column.relation], [placeOf(column.field)]));
    return known.get(column) as KeySide;
  };
  const sideOf = (columns: readonly JoinColumn[]): KeySide => {
    if (columns.length === 1) return sideOfColumn(columns[0]);
    const sides = columns.map(sideOfColumn);
    return {
      unfiltered: Math.max(...sides.map(({ unfiltered }) => unfiltered)),
      distinct: sides.flatMap(({ distinct }) => distinct),
    };
  };
  const reductions = reducers.map(({ columns, join }) => {
    const { rows } = sizes.of(inputOf(join, 1));
    const share = shareOfLeft(join.type, rows, sideOf(columns), sizes.keySide(inputOf(join, 1), join.right.parts));
    return { needs: setOf(columns), rows, share };
  });
  const filterSets = filters.map(({ reads }) => setOf(reads.values()));

  /** Within a tree of several relations, a class's columns are equal already, so the one with fewest values will do. */
  const keysOf = (left: InputSet, right: InputSet): KeyPair[] =>
    classes.flatMap(({ columns, join, set }) => {
      if ((set & left) === 0 || (set & right) === 0) return [];
      const [lefts, rights] = [left, right].map((side) => {
        const own = columns.filter(({ relation }) => side & (1 << relation));
        if (own.every(({ relation }) => relation === own[0].relation)) return own;
        return [
          own.reduce((a, b) =>
            sizes.of(relations[b.relation]).unfiltered < sizes.of(relations[a.relation]).unfiltered ? b : a,
          ),
        ];
      });
      return [
        ...lefts.map((column) => ({ left: column, right: rights[0], join })),
        ...rights.slice(1).map((column) => ({ left: lefts[0], right: column, join })),
      ];
    });

  /** The columns of two relations make one key, and the keys of different pairs of relations are independent. */
  const domainOf = (keys: readonly KeyPair[]): number => {
    const byRelations = new Map<InputSet, KeyPair[]>();
    for (const key of keys)
      byRelations.set(setOf([key.left, key.right]), [...(byRelations.get(setOf([key.left, key.right])) ?? []), key]);
    return [...byRelations.values()].reduce(
      (domain, pairs) =>
        domain * keyDomain(sideOf(pairs.map(({ left }) => left)), sideOf(pairs.map(({ right }) => right))),
      1,
    );
  };

  const best: (JoinTree | undefined)[] = [];
  const offer = (tree: JoinTree) => {
    if (tree.cost < (best[tree.set]?.cost ?? Infinity) || !best[tree.set]) best[tree.set] = tree;
  };
  for (const [relation, operator] of relations.entries())
    offer({
      kind: 'relation',
      relation,
      set: 1 << relation,
      rows: sizes.of(operator).rows,
      width: widths[relation],
      cost: 0,
    });

  const all = (1 << (relations.length + reducers.length)) - 1;
  for (let set = 1; set <= all; set++) {
    for (const [reducer, { needs, rows: others, share }] of reductions.entries()) {
      const left = best[set ^ (1 << (relations.length + reducer))];
      if (!left || left.set > set || !covers(left.set, needs)) continue;
      const rows = left.rows * share;
      const cost = left.cost + joinCost(left, { rows: others, width: 0 }) + rows;
      offer({ kind: 'reduced', left, reducer, set, rows, width: left.width, cost });
    }
    // The part with the set's first relation goes on the left, so each split is tried once.
    for (let part = (set - 1) & set; part > 0; part = (part - 1) & set) {
      const left = best[part];
      const right = best[set ^ part];
      if (!left || !right || (part & set & -set) === 0) continue;
      const least = left.cost + right.cost + joinCost(left, right);
      const keys = least < (best[set]?.cost ?? Infinity) || !best[set] ? keysOf(left.set, right.set) : [];
      if (keys.length === 0) continue;
      const newFilters = filterSets.filter(
        (needs) => covers(set, needs) && !covers(left.set, needs) && !covers(right.set, needs),
      );
      const rows = ((left.rows * right.rows) / domainOf(keys)) * USUAL_SHARE ** newFilters.length;
      offer({ kind: 'joined', left, right, keys, set, rows, width: left.width + right.width, cost: least + rows });
    }
  }
  return best[all] as JoinTree;
}
