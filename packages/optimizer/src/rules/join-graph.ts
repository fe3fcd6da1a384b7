import { type FunctionFacts, inputOf } from '@millrace/core';
import { cannotThrow } from '../analysis/cannot-throw.ts';
import { fieldsOf } from '../analysis/columns.ts';
import type { FunctionCatalog } from '../analysis/function-catalog.ts';
import { mergedNames, type RowTypes } from '../analysis/row-types.ts';
import { givesLeftRecords, type Operator, type OperatorOf, selectorsOf } from '../operators.ts';

/** Every order of this many inputs is weighed in a few milliseconds. More are ordered in parts. */
const MOST_INPUTS = 9;

/** A field of one of the graph's relations. */
export interface JoinColumn {
  readonly relation: number;
  readonly field: string;
}

/** Stands for the relation of a field that a `derive` makes. */
export const DERIVED = -1;

type NamedColumns = ReadonlyMap<string, JoinColumn>;

/** Neighbouring joins as a set of relations and conditions, which give the same rows in whatever order they are taken. */
export interface JoinGraph {
  readonly relations: Operator[];
  /** Pairs of columns that an inner join holds equal. */
  readonly equalities: { readonly columns: readonly [JoinColumn, JoinColumn]; readonly join: OperatorOf<'join'> }[];
  /** Semi and anti joins, with the columns of their left key. */
  readonly reducers: { readonly columns: readonly JoinColumn[]; readonly join: OperatorOf<'join'> }[];
  /** Filters between the joins, with the column for each name that they read. */
  readonly filters: { readonly reads: ReadonlyMap<string, JoinColumn>; readonly filter: OperatorOf<'filter'> }[];
  /** The `derive` steps between the joins, in order, which run after the last. */
  readonly derivations: { readonly reads: NamedColumns; readonly makes: NamedColumns; readonly derive: Operator }[];
  /** The operators that it stands for. */
  readonly taken: Operator[];
  /** The result's fields, in order. */
  output: ReadonlyMap<string, JoinColumn>;
}

/** The parts of one side's key that are fields, whether they are named or a function only reads them. */
export function keyFieldsOf(join: OperatorOf<'join'>, side: number, types: RowTypes): string[] {
  const { parts } = side === 0 ? join.left : join.right;
  const members = parts.map((part) => types.memberSelected(types.of(inputOf(join, side)), part));
  return members.filter((member) => typeof member === 'string');
}

/** Whether a join may be reordered: its fields are known, its keys are fields, and the user gave no strategy. */
export function canMove(operator: Operator, types: RowTypes): operator is OperatorOf<'join'> {
  if (operator.kind !== 'join' || operator.strategy !== 'auto') return false;
  if (!givesLeftRecords(operator) && (operator.type !== 'inner' || operator.fn)) return false;
  return [operator.left, operator.right].every(({ parts }, side) => {
    const fields = fieldsOf(types.of(inputOf(operator, side)));
    return (
      parts.length > 0 &&
      keyFieldsOf(operator, side, types).filter((name) => fields?.includes(name)).length === parts.length
    );
  });
}

interface Surroundings {
  readonly types: RowTypes;
  readonly functions: FunctionCatalog;
  isShared(operator: Operator): boolean;
}

/**
 * The graph of `top` and the joins beneath it that nothing else reads. It reaches through edits between the joins, if
 * those can all wait until after the last.
 */
export function joinGraphOf(top: OperatorOf<'join'>, surroundings: Surroundings): JoinGraph {
  const wide = graphOf(top, surroundings, true);
  const hasEdits = wide.taken.some(({ kind }) => kind === 'project');
  return !hasEdits || canRebuild(wide) ? wide : graphOf(top, surroundings, false);
}

/** Whether every function would find its fields under the names that it knows, and no join needs a derived field. */
export function canRebuild({ equalities, reducers, filters, derivations, output }: JoinGraph): boolean {
  const keepNames = (columns: NamedColumns) =>
    [...columns].every(([name, column]) => column !== undefined && output.get(name) === column);
  const early = [...equalities, ...reducers].flatMap(({ columns }) => columns);
  return (
    filters.every(({ reads }) => reads.size > 0 && keepNames(reads)) &&
    derivations.every(({ reads, makes }) => keepNames(reads) && keepNames(makes)) &&
    [...early, ...filters.flatMap(({ reads }) => [...reads.values()])].every(({ relation }) => relation !== DERIVED)
  );
}

function graphOf(
  top: OperatorOf<'join'>,
  { types, functions, isShared }: Surroundings,
  throughEdits: boolean,
): JoinGraph {
  const graph: JoinGraph = {
    relations: [],
    equalities: [],
    reducers: [],
    filters: [],
    derivations: [],
    taken: [],
    output: new Map(),
  };
  let inputs = 1;

  /** A filter that moves may see rows that it did not see before. */
  const filterFacts = (operator: Operator): FunctionFacts | undefined => {
    if (operator.kind !== 'filter' || operator.broadcasts.length > 0) return undefined;
    const facts = functions.facts(operator.fn, 'filter');
    return facts.pure && facts.reads[0] && cannotThrow(facts, types.of(operator)) ? facts : undefined;
  };
  /** The fields that an edit reads, if it can wait: it costs little, cannot throw, and finds all that it names. */
  const editReads = (operator: Operator): readonly string[] | undefined => {
    if (!throughEdits || operator.kind !== 'project') return undefined;
    const [{ edit }, rows] = [operator, types.of(inputOf(operator))];
    if (!fieldsOf(rows) || !fieldsOf(types.of(operator))) return undefined;
    const reads = selectorsOf(operator).flatMap((part) => {
      if (part.kind !== 'function') return part.kind === 'field' ? part.name : undefined;
      const facts = functions.facts(part.fn, 'selector');
      return (facts.pure && cannotThrow(facts, rows) && facts.reads[0]?.map(String)) || undefined;
    });
    const named = edit.kind === 'select' ? edit.fields : reads;
    return named.every((name) => fieldsOf(rows)?.includes(name as string)) ? (reads as string[]) : undefined;
  };
  const isInside = (operator: Operator): boolean => {
    let below = operator;
    while (!isShared(below) && (filterFacts(below) || editReads(below))) below = inputOf(below);
    return inputs < MOST_INPUTS && !isShared(below) && canMove(below, types);
  };

  const add = (operator: Operator): Map<string, JoinColumn> => {
    if (operator !== top && !isInside(operator)) {
      const relation = graph.relations.push(operator) - 1;
      return new Map(fieldsOf(types.of(operator))?.map((field) => [field, { relation, field }]));
    }
    graph.taken.push(operator);
    if (operator.kind === 'join') inputs++;
    const left = add(inputOf(operator));
    const columnsOf = (names: readonly string[], among = left) => names.map((name) => among.get(name) as JoinColumn);
    if (operator.kind === 'filter') {
      const names = (filterFacts(operator)?.reads[0] ?? []).map(String);
      graph.filters.push({
        reads: new Map(names.map((name) => [name, left.get(name) as JoinColumn])),
        filter: operator,
      });
      return left;
    }
    if (operator.kind === 'project') {
      const { edit } = operator;
      if (edit.kind === 'derive') {
        const reads = new Map(editReads(operator)?.map((name) => [name, left.get(name) as JoinColumn]));
        const makes = new Map(edit.fields.map(([field]) => [field, { relation: DERIVED, field }]));
        graph.derivations.push({ reads, makes, derive: operator });
        return new Map([...left, ...makes]);
      }
      const fields = fieldsOf(types.of(operator)) ?? [];
      // A `rename` leaves each field in its place.
      const columns = edit.kind === 'rename' ? [...left.values()] : columnsOf(fields);
      return new Map(fields.map((field, at) => [field, columns[at]]));
    }
    const join = operator as OperatorOf<'join'>;
    const keys = columnsOf(keyFieldsOf(join, 0, types));
    if (givesLeftRecords(join)) {
      graph.reducers.push({ columns: keys, join });
      return left;
    }
    const right = add(inputOf(join, 1));
    for (const [at, column] of columnsOf(keyFieldsOf(join, 1, types), right).entries())
      graph.equalities.push({ columns: [keys[at], column], join });
    const renamed = [...mergedNames(join, [...left.keys()], [...right.keys()])];
    return new Map([...left, ...renamed.map(([field, name]) => [name, right.get(field) as JoinColumn] as const)]);
  };
  graph.output = add(top);
  return graph;
}
