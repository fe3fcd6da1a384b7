import {
  type Aggregator,
  inputsFirst,
  type Key,
  type LogicalNode,
  type LogicalOperator,
  MillraceError,
  memberAt,
  type Order,
  type RecordCheck,
  type Selector,
  type Site,
  type SourceFacts,
  StrictMap,
  type UserFunction,
} from '@millrace/core';

/**
 * A logical node as the rules see it: sources are bound, and every edge is in `inputs`, a loop's body too, so one walk
 * reaches everything.
 */
export type Operator = {
  readonly site: Site;
  readonly inputs: readonly Operator[];
  /** For a filter: another one drops much the same rows, so estimates must not count them twice. */
  readonly isCounted?: boolean;
} & OneKindEach<
  | Exclude<LogicalOperator, { kind: 'source' | 'loopVariable' | 'iterate' | 'iterateDelta' }>
  | {
      readonly kind: 'scan';
      readonly source: number;
      readonly facts: SourceFacts;
      /** Whether the source can be read once for each of its readers with no visible difference. */
      readonly rereadable: boolean;
      /** Set if its records are already in memory, or made by `check`, so they come whole, whatever is asked for. */
      readonly whole: boolean;
      readonly check?: RecordCheck;
    }
  | { readonly kind: 'topK'; readonly order: Order<Selector>; readonly count: number }
  /** Its input is its first value. A delta loop's solution has a `key`. */
  | { readonly kind: 'variable'; readonly loop: number; readonly key?: Key<Selector> }
  /** Its inputs are `current`, `next` and maybe `until`; or `solution`, `delta`, `workset` and `nextWorkset`. */
  | { readonly kind: 'loop'; readonly loop: number; readonly style: 'bulk' | 'delta'; readonly max: number }
>;

/** Splits `{ kind: 'a' | 'b' }` in two, so that a `switch` narrows to one kind. */
type OneKindEach<Union> = Union extends { kind: infer Kind }
  ? Kind extends string
    ? Omit<Union, 'kind'> & { readonly kind: Kind }
    : never
  : never;

export type OperatorOf<Kind extends Operator['kind']> = Operator & { readonly kind: Kind };

/** `nodes` are in `walkPlan`'s order, which gives sources and loops their numbers. */
export function importPlan(
  roots: readonly LogicalNode[],
  nodes: readonly LogicalNode[],
  sources: ReadonlyMap<LogicalNode, SourceFacts>,
): Operator[] {
  const numbers = new StrictMap(nodes.map((node, index) => [node, index]));
  const variables = new Map<LogicalNode, { loop: LogicalNode; input: number; key?: Key<Selector> }>();
  for (const loop of nodes) {
    if (loop.kind === 'iterate') variables.set(loop.current, { loop, input: 0 });
    if (loop.kind !== 'iterateDelta') continue;
    variables.set(loop.solution, { loop, input: 0, key: loop.key }).set(loop.workset, { loop, input: 1 });
  }
  const variableOf = (node: LogicalNode) => variables.get(node) ?? leakedVariable();

  const inputsOf = (node: LogicalNode): readonly LogicalNode[] => {
    if (sources.has(node)) return [];
    if (node.kind === 'iterate') return [node.current, node.next, ...(node.until ? [node.until] : [])];
    if (node.kind === 'iterateDelta') return [node.solution, node.delta, node.workset, node.nextWorkset];
    if (node.kind !== 'loopVariable') return node.inputs;
    const { loop, input } = variableOf(node);
    return loop.inputs.slice(input, input + 1);
  };

  const convert = (node: LogicalNode, inputs: readonly Operator[]): Operator => {
    const { site } = node;
    const facts = sources.get(node);
    if (facts) return scanOf(node, numbers.of(node), facts);
    switch (node.kind) {
      case 'source':
        throw new MillraceError('BAD_PLAN', `The source of ${site.call} is not bound. Give its facts in 'sources'.`);
      case 'cache':
        return inputs[0] as Operator;
      case 'loopVariable': {
        const { loop, key } = variableOf(node);
        return { kind: 'variable', loop: numbers.of(loop), key, site, inputs };
      }
      case 'iterate':
      case 'iterateDelta': {
        const style = node.kind === 'iterate' ? 'bulk' : 'delta';
        return { kind: 'loop', loop: numbers.of(node), style, max: node.max, site, inputs };
      }
      default:
        return { ...node, inputs };
    }
  };

  const imported = new StrictMap<LogicalNode, Operator>();
  const lookUp = (node: LogicalNode) => imported.of(node);
  for (const node of inputsFirst(roots, inputsOf)) imported.set(node, convert(node, inputsOf(node).map(lookUp)));
  return roots.map(lookUp);
}

function scanOf(node: LogicalNode, source: number, facts: SourceFacts): Operator {
  const scan = { kind: 'scan', source, facts, site: node.site, inputs: [] } as const;
  if (node.kind !== 'source' || node.source.kind !== 'files') return { ...scan, rereadable: !facts.once, whole: true };
  const { check, options } = node.source;
  const reportsBadRows = ((options as { onBadRow?: unknown }).onBadRow ?? 'fail') !== 'fail';
  if (!check) return { ...scan, rereadable: !facts.once && !reportsBadRows, whole: false };
  // A check may have effects, and may make records of any form.
  const unknown = {
    ...facts,
    schema: null,
    statistics: undefined,
    clustering: undefined,
    inferredText: undefined,
    sample: () => [],
    sampleIsAll: false,
    seekable: false,
  };
  return { ...scan, facts: unknown, check, rereadable: false, whole: true };
}

export function leakedVariable(): never {
  const message = "A set from inside a loop's body is used outside it. Use the set that the loop returns.";
  throw new MillraceError('BAD_PLAN', message);
}

/** The inputs that an operator may select from: both sides of a join or `coGroup`, and otherwise the first. */
export function keyedInputs(operator: Operator): readonly Operator[] {
  return operator.inputs.slice(0, 'left' in operator ? 2 : 1);
}

/** Those of an aggregate, or the running ones of a window. */
export function aggregatorsOf(operator: Operator): Aggregator<Selector, UserFunction>[] {
  if (operator.kind === 'aggregate') return operator.aggregators.map(({ aggregator }) => aggregator);
  return operator.kind === 'window'
    ? operator.functions.flatMap(({ fn }) => (fn.kind === 'running' ? fn.aggregator : []))
    : [];
}

/** What an operator selects from the records of one of its inputs. */
export function selectorsOf(operator: Operator, input = 0): readonly Selector[] {
  if ('left' in operator) return (input === 0 ? operator.left : operator.right).parts;
  const selectors: Selector[] = [];
  if ('key' in operator) selectors.push(...(operator.key?.parts ?? []));
  if ('order' in operator) selectors.push(...operator.order.map(({ by }) => by));
  if ('grouped' in operator)
    selectors.push(...operator.grouped.key.parts, ...operator.grouped.order.map(({ by }) => by));
  selectors.push(...aggregatorsOf(operator).flatMap((aggregator) => ('of' in aggregator && aggregator.of) || []));
  if (operator.kind === 'window') selectors.push(...operator.functions.flatMap(({ fn }) => ('of' in fn ? fn.of : [])));
  if (operator.kind === 'project' && operator.edit.kind === 'derive') {
    selectors.push(...operator.edit.fields.map(([, value]) => value));
  }
  return selectors;
}

export type AnyJoin = OperatorOf<'join' | 'asOfJoin'>;

export const isJoin = (operator: Operator): operator is AnyJoin =>
  operator.kind === 'join' || operator.kind === 'asOfJoin';

/** The key fields that have the same name on both sides of a join, and so appear once in a merged row. */
export function sharedKeyFields({ left, right }: AnyJoin): string[] {
  const names = left.parts.flatMap((part, i) => {
    const [name, other] = [part, right.parts[i]].map((each) => (each.kind === 'parsed' ? each.member : memberAt(each)));
    return typeof name === 'string' && name === other ? [name] : [];
  });
  return [...new Set(names)];
}

export function givesLeftRecords({ type }: AnyJoin): boolean {
  return type === 'semi' || type === 'anti';
}

/** A result may lack a record from this input. */
export function mayBeMissing({ type }: AnyJoin, input: number): boolean {
  return type === 'full' || type === (input === 0 ? 'right' : 'left');
}
