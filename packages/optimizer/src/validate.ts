import {
  describeOperator,
  inputOf,
  isStored,
  loopScopes,
  MillraceError,
  nodesOf,
  type PhysicalNode,
  type PhysicalPlan,
  type Ref,
  StrictMap,
} from '@millrace/core';
import { rootsOf, sharedNodes } from './graph.ts';
import { leakedVariable } from './operators.ts';

/** What the structure of a plan shows about a node's output, without trusting what the rules concluded. */
interface Output {
  readonly slots: number;
  /** Into how many partitions its rows were sent by key; 1 for a single task, and null if they were not. */
  readonly partitions: number | null;
  readonly sorted: boolean;
  /** Its tasks are those of a scan that is split by a field. */
  readonly clustered?: boolean;
}

/** Throws `BAD_PLAN` if a physical plan breaks a promise that the drivers or the job graph rely on. */
export function validatePlan(plan: PhysicalPlan): void {
  const roots = rootsOf(plan);
  const [nodes, shared] = [nodesOf(roots), sharedNodes(roots)];
  const scopeOf = loopScopes(nodes);
  if (roots.some((root) => scopeOf(root) !== undefined)) leakedVariable();

  const ids = new Set<number>();
  const outputs = new StrictMap<PhysicalNode, Output>();
  for (const node of nodes) {
    const inputs = node.inputs.map((input) => outputs.of(input));
    const fault =
      (ids.has(node.id) && `its id ${node.id} is taken`) ||
      (shared.has(node) && !isStored(node) && 'it has several readers, but is not an exchange') ||
      (refsOf(node).some((refs, at) =>
        refs.some((ref) => ref.kind === 'slot' && ref.slot >= (inputs[at]?.slots ?? 0)),
      ) &&
        'it reads a slot that its input lacks') ||
      faultOf(node, inputs);
    if (fault) {
      const operator = describeOperator(node.site);
      throw new MillraceError('BAD_PLAN', `The ${node.kind} planned for ${operator} cannot run: ${fault}.`, {
        operator,
      });
    }
    ids.add(node.id);
    outputs.set(node, outputOf(node, inputs));
  }
}

function isBroadcast(node: PhysicalNode): boolean {
  return node.kind === 'exchange' && node.routing.kind === 'broadcast';
}

function faultOf(node: PhysicalNode, inputs: readonly Output[]): string | false {
  const [input, other] = inputs;
  const inGroups = (keys: number) => keys > 0 && !input?.sorted && 'its input is not sorted';
  const gathered = (keys: number) =>
    (keys === 0 ? input?.partitions !== 1 : input?.partitions === null && !input.clustered) &&
    "a group's rows may be in several tasks";
  const paired = () =>
    (input?.partitions === null || input?.partitions !== other?.partitions) && 'its inputs are not partitioned alike';
  const merged = () => !inputs.every(({ sorted }) => sorted) && 'its inputs are not sorted';
  switch (node.kind) {
    case 'map':
    case 'filter':
    case 'flatMap':
    case 'mapPartition':
      return !node.inputs.slice(1).every(isBroadcast) && 'a broadcast set is not broadcast';
    case 'union':
      return inputs.some(({ slots }) => slots !== input?.slots) && 'its inputs have different slots';
    case 'zipWithIndex':
    case 'placeKey':
    case 'takeRows':
      return inputOf(node).kind !== 'exchange' && 'its input is not an exchange';
    case 'fold': {
      const keys = node.key.parts.length;
      return (node.phase !== 'partial' && gathered(keys)) || (node.strategy === 'sorted' && inGroups(keys));
    }
    case 'group':
      return inGroups(node.key.parts.length);
    case 'window':
    case 'firstOfGroup':
      return gathered(node.key.length) || inGroups(node.key.length);
    case 'cross':
      return !isBroadcast(inputOf(node, node.build === 'left' ? 0 : 1)) && 'its build side is not broadcast';
    case 'runtimeFilter': {
      const source = node.inputs[1];
      const hasKeys = node.by.kind !== 'keys' || (source?.kind === 'exchange' && source.summaries?.[node.by.summary]);
      return !hasKeys && 'no exchange gathers its keys';
    }
    case 'coGroup':
      return paired() || merged();
    case 'join': {
      if (!isBroadcast(inputOf(node, node.build === 'left' ? 0 : 1))) {
        return paired() || (node.strategy === 'sort-merge' && merged());
      }
      const allowed = node.build === 'left' ? ['inner', 'right'] : ['inner', 'left', 'semi', 'anti'];
      return !allowed.includes(node.type) && 'each task would give rows of its broadcast side';
    }
    case 'exchange':
      return !(Number.isInteger(node.partitions) && node.partitions >= 1) && 'it has no partitions';
    default:
      return false;
  }
}

/** For each input, the parts that a node reads from it. */
function refsOf(node: PhysicalNode): (readonly Ref[])[] {
  if (node.kind === 'join') return [node.left, node.right];
  if (node.kind === 'runtimeFilter') return [[node.key]];
  if (node.kind === 'coGroup') return [node.left.parts, node.right.parts];
  const keyed = node.kind === 'exchange' ? node.routing : node;
  if ('order' in keyed) return [keyed.order.map(({ by }) => by)];
  return 'key' in keyed ? ['parts' in keyed.key ? keyed.key.parts : keyed.key] : [];
}

function outputOf(node: PhysicalNode, inputs: readonly Output[]): Output {
  const input = inputs[node.inputs[0] && isBroadcast(node.inputs[0]) ? 1 : 0];
  if (node.kind === 'scan')
    return { slots: 0, partitions: null, sorted: false, clustered: node.clusteredBy !== undefined };
  if (!input || node.kind === 'union') return { slots: input?.slots ?? 0, partitions: null, sorted: false };
  switch (node.kind) {
    case 'exchange': {
      const { kind } = node.routing;
      if (kind === 'forward') return input;
      return {
        ...input,
        partitions: kind === 'round-robin' || kind === 'broadcast' ? null : node.oneReader ? 1 : node.partitions,
        sorted: false,
        clustered: false,
      };
    }
    case 'sort':
    case 'topK':
      return { ...input, sorted: true };
    case 'evaluate':
      return { ...input, slots: node.fns.length };
    case 'window':
      return { ...input, slots: node.functions.length };
    case 'sample':
      return node.lists ? { ...input, slots: 0, sorted: false } : input;
    case 'placeKey':
      return { ...input, slots: input.slots + 1 };
    case 'position':
      return { ...input, slots: input.slots + 2 };
    case 'fold': {
      const slots = node.fold.kind === 'pick' ? input.slots : node.phase === 'partial' ? node.key.parts.length : 0;
      return { ...input, slots, sorted: node.strategy === 'sorted' };
    }
    case 'join':
      return { ...input, slots: 0, sorted: false };
    case 'filter':
    case 'runtimeFilter':
    case 'prune':
    case 'limit':
    case 'takeRows':
    case 'firstOfGroup':
    case 'variable':
    case 'loop':
      return input;
    default:
      return { ...input, slots: 0 };
  }
}
