import { type DataType, describeType, type Extent, type ScanRequest, type SplitRequest } from '@millrace/core';
import { type TableFacts, Unsupported, unreadable } from '@millrace/tables';
import type { Clusters } from './clusters.ts';
import { testOf, type ValueTest } from './conditions.ts';
import type { Footer, RowGroup } from './footer.ts';
import { type Leaf, leavesOf, pruned, type SchemaField } from './schema.ts';
import { firstSafeDate } from './spark-dates.ts';
import type { FieldPart, GroupPart } from './splits.ts';
import { boundsOf, passesAll, rulesOut } from './statistics.ts';

/** What a scan wants of a field in one file, and the number of each leaf that that takes. */
type FieldPlan = Omit<FieldPart, 'chunks'> & { readonly leaves: readonly number[] };

/** Whether conditions on values that are read as a type can be tested on what a leaf stores. */
function isTestable({ physical, type: stored }: Leaf, type: DataType): boolean {
  // An INT96 column's unit may change from batch to batch, and a cast other than between integers may change the order.
  return physical !== 'INT96' && (type === stored || (type.kind === 'integer' && stored.kind === 'integer'));
}

/** Plans the fields of any of a source's files. Most have the same types, so each test is worked out once. */
function fieldPlanner({ conditions, paths = [] }: ScanRequest, facts: TableFacts) {
  const tests = new Map<string, ValueTest | undefined>();
  return (name: string, { node: whole, firstLeaf }: SchemaField): FieldPlan => {
    if (whole instanceof Unsupported) throw whole;
    const declared = facts.declared.get(name);
    const within = declared ? [] : paths.filter(([first]) => first === name).map((path) => path.slice(1));
    const node = within.length > 0 ? pruned(whole, within) : whole;
    const kept = new Set(leavesOf(node));
    const leaves = leavesOf(whole).flatMap((leaf, i) => (kept.has(leaf) ? [firstLeaf + i] : []));
    const rank = conditions.findIndex(({ field }) => field === name);
    const type = declared ?? node.type;
    if (rank < 0 || node.kind !== 'leaf' || !isTestable(node, type))
      return { name, node, leaves, declared, rank, test: undefined };
    const key = `${describeType(type)} ${name}`;
    const own = conditions.filter(({ field }) => field === name);
    if (!tests.has(key)) tests.set(key, testOf(type, own));
    return { name, node, leaves, declared, rank, test: tests.get(key) };
  };
}

/** The wanted fields of each row group that statistics do not rule out. */
export function partsFor(
  footers: readonly Footer[],
  facts: TableFacts,
  request: ScanRequest & Pick<SplitRequest, 'filtered'>,
  clusters?: Clusters,
): GroupPart[] {
  const names = facts.wanted(request);
  const planOf = fieldPlanner(request, facts);
  return footers.flatMap(({ file, fields, groups, spark }) => {
    function inField<Result>(name: string, work: () => Result): Result {
      try {
        return work();
      } catch (error) {
        throw unreadable(file.name, 'Parquet', error, name);
      }
    }
    const plans = names
      .filter((name) => fields.has(name))
      .map((name) => inField(name, () => planOf(name, fields.get(name) as SchemaField)));
    const proves = (claim: typeof rulesOut, group: RowGroup, { name, node, leaves, test }: FieldPlan) => {
      if (!test) return false;
      const reading = { leaf: node as Leaf, firstSafeDate: firstSafeDate(node as Leaf, spark) };
      return inField(name, () => claim(reading, group.chunk(leaves[0]).statistics, test));
    };
    const extentOf = (group: RowGroup, { name, node, leaves, declared }: FieldPlan): Extent | undefined => {
      if (!request.filtered?.includes(name) || declared || node.kind !== 'leaf' || !isTestable(node, node.type))
        return undefined;
      const { statistics } = group.chunk(leaves[0]);
      const bounds = statistics && boundsOf({ leaf: node, firstSafeDate: firstSafeDate(node, spark) }, statistics);
      const isExact = (bound: unknown) =>
        typeof bound === 'number' || (typeof bound === 'bigint' && Number.isSafeInteger(Number(bound)));
      if (node.physical === 'BOOLEAN' || !bounds?.every(isExact)) return undefined;
      const [least, greatest] = bounds.map(Number);
      return {
        type: node.type,
        least,
        greatest,
        mayHoldOthers: node.type.kind === 'float' || statistics?.mayHoldNull !== false,
      };
    };
    const partOf = (group: RowGroup, plan: FieldPlan): FieldPart => {
      const { name, node, leaves, declared, rank } = plan;
      const chunks = inField(name, () => leaves.map((leaf) => group.chunk(leaf).chunk));
      const test = proves(passesAll, group, plan) ? undefined : plan.test;
      return { name, node, chunks, declared, rank, test, extent: inField(name, () => extentOf(group, plan)) };
    };
    return groups
      .filter((group) => !plans.some((plan) => proves(rulesOut, group, plan)))
      .map((group) => {
        const [{ rows }, cluster] = [group, clusters?.numberOf.get(group)];
        return {
          file,
          spark,
          rows,
          cluster,
          from: 0,
          to: rows,
          names,
          fields: plans.map((plan) => partOf(group, plan)),
        };
      });
  });
}
