import { inputOf, type Key, nodesOf, placeOf, type Selector } from '@millrace/core';
import { columnOf, fieldsOf } from '../analysis/columns.ts';
import type { FunctionCatalog } from '../analysis/function-catalog.ts';
import type { RowTypes } from '../analysis/row-types.ts';
import type { Sizes } from '../analysis/sizes.ts';
import { widthOf } from '../analysis/statistics.ts';
import { rewrite, sharedNodes } from '../graph.ts';
import type { Operator, OperatorOf } from '../operators.ts';
import { canMove, canRebuild, DERIVED, type JoinColumn, type JoinGraph, joinGraphOf } from './join-graph.ts';
import { cheapestTree, covers, type JoinTree, setOf } from './join-order.ts';
import { type Needs, neededMembers } from './prune-columns.ts';

/**
 * Puts each run of inner, semi and anti joins in the order that is expected to cost least. Every field is given its
 * final name before the first join, so that none clashes, and a `select` at the end restores their order.
 */
export function reorderJoins(
  roots: readonly Operator[],
  functions: FunctionCatalog,
  types: RowTypes,
  sizes: Sizes,
): Operator[] {
  const shared = sharedNodes(roots);
  const taken = new Set<Operator>();
  const tops = new Set<Operator>();
  for (const operator of nodesOf(roots).reverse()) {
    if (taken.has(operator) || !canMove(operator, types)) continue;
    tops.add(operator);
    const graph = joinGraphOf(operator, { types, functions, isShared: (below) => shared.has(below) });
    for (const inside of graph.taken) taken.add(inside);
  }
  let needs: Map<Operator, Needs> | undefined;
  return rewrite(roots, (operator, isShared, original) => {
    if (!tops.has(original) || !canMove(operator, types)) return operator;
    const graph = joinGraphOf(operator, { types, functions, isShared });
    if (graph.relations.length + graph.reducers.length < 3 || !canRebuild(graph)) return operator;
    needs ??= neededMembers(nodesOf(roots), roots, functions, types, new Map());
    return build(graph, cheapestTree(graph, sizes, widthsOf(graph, needs.get(original), types)), operator, types);
  });
}

/** The bytes that each relation adds to a row of the result, of which only `needs` is read. */
function widthsOf({ relations, output }: JoinGraph, needs: Needs | undefined, types: RowTypes): number[] {
  const widths = relations.map(() => 0);
  for (const [name, { relation, field }] of output)
    if (relation !== DERIVED && (needs?.includes(name) ?? true))
      widths[relation] += widthOf(columnOf(types.of(relations[relation]), field));
  return widths;
}

function build(graph: JoinGraph, cheapest: JoinTree, { site }: OperatorOf<'join'>, types: RowTypes): Operator {
  // A key that both sides of a join have appears once, so the other copy needs a name of its own.
  const names = new Map([...graph.output].map(([name, { relation, field }]) => [`${relation} ${field}`, name]));
  const nameOf = ({ relation, field }: JoinColumn) => {
    let name = names.get(`${relation} ${field}`);
    if (name === undefined) for (name = `${field} (${relation + 1})`; graph.output.has(name); ) name += "'";
    return name;
  };
  const keyOf = (columns: readonly JoinColumn[]): Key<Selector> => ({
    form: columns.length === 1 ? 'single' : 'array',
    parts: columns.map((column) => placeOf(nameOf(column))),
  });

  const unfiltered = (tree: JoinTree): Operator => {
    switch (tree.kind) {
      case 'relation': {
        const { relation } = tree;
        const input = graph.relations[relation];
        const renamed = (fieldsOf(types.of(input)) ?? []).map((field) => [field, nameOf({ relation, field })] as const);
        const changed = renamed.filter(([field, name]) => field !== name);
        return changed.length === 0
          ? input
          : { kind: 'project', edit: { kind: 'rename', names: changed }, site, inputs: [input] };
      }
      case 'reduced': {
        const { columns, join } = graph.reducers[tree.reducer];
        return {
          ...join,
          left: { ...join.left, parts: keyOf(columns).parts },
          inputs: [filtered(tree.left), inputOf(join, 1)],
        };
      }
      case 'joined': {
        const [left, right] = [keyOf(tree.keys.map((key) => key.left)), keyOf(tree.keys.map((key) => key.right))];
        return { ...tree.keys[0].join, left, right, inputs: [filtered(tree.left), filtered(tree.right)] };
      }
    }
  };
  const placed = new Set<Operator>();
  const filtered = (tree: JoinTree): Operator => {
    let top = unfiltered(tree);
    for (const { reads, filter } of graph.filters) {
      if (placed.has(filter) || !covers(tree.set, setOf(reads.values()))) continue;
      placed.add(filter);
      top = { ...filter, inputs: [top] };
    }
    return top;
  };

  const joined = graph.derivations.reduce((below, { derive }) => ({ ...derive, inputs: [below] }), filtered(cheapest));
  const fields = [...graph.output.keys()];
  const made = fieldsOf(types.of(joined));
  if (made?.length === fields.length && made.every((field, at) => field === fields[at])) return joined;
  return { kind: 'project', edit: { kind: 'select', fields }, site, inputs: [joined] };
}
