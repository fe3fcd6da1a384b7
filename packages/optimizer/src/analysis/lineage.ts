import {
  type Edit,
  functionsOf,
  inputOf,
  joinsRowByRow,
  type Member,
  memberAt,
  membersOf,
  type NodeOf,
  type PhysicalNode,
  type PlannedFunction,
  placeOf,
  type Ref,
  sameRef,
} from '@millrace/core';

/** A value in the rows of one of a node's inputs. */
export interface Origin {
  readonly input: number;
  readonly ref: Ref;
}

const ofInput = (ref: Ref | undefined): Origin[] => (ref ? [{ input: 0, ref }] : []);
const leavesRecord = ({ compiled, reads }: PlannedFunction) => 'expression' in compiled || reads[0] !== null;

/**
 * The lineage of a value in a node's output: the places that it is copied from unchanged. Every output value was at
 * each origin, or for a union at one of them. Dropping rows at an origin affects only the output rows with their value.
 */
export function originsOf(node: PhysicalNode, ref: Ref): Origin[] {
  if (!functionsOf(node).every((fn) => fn.pure)) return [];
  switch (node.kind) {
    case 'runtimeFilter':
    case 'prune':
    case 'sort':
      return ofInput(ref);
    case 'filter':
      return leavesRecord(node.fn) ? ofInput(ref) : [];
    case 'evaluate':
      return ref.kind !== 'slot' && node.fns.every(leavesRecord) ? ofInput(ref) : [];
    case 'map':
    case 'flatMap':
      return forwardedTo(node.fn, ref).filter(({ input }) => input === 0);
    case 'project':
      return ofInput(beforeEdit(node.edit, ref, inputOf(node)));
    case 'union':
      return node.inputs.map((_, input) => ({ input, ref }));
    case 'exchange': {
      // With fewer rows, these would put the others in other partitions, which the user can see.
      const isSeen = node.routing.kind === 'round-robin' || (node.routing.kind === 'range' && node.fixed);
      return isSeen || node.enough !== undefined ? [] : ofInput(ref);
    }
    case 'fold':
      return functionsOf(node).length > 0 ? [] : ofInput(groupKeyAt(node, ref));
    case 'window':
    case 'firstOfGroup': {
      const isKey = ref.kind !== 'slot' && node.key.some((part) => sameRef(part, ref));
      return isKey && functionsOf(node).length === 0 ? ofInput(ref) : [];
    }
    case 'join':
      return beforeJoin(node, ref);
    default:
      return [];
  }
}

function forwardedTo({ forwards }: PlannedFunction, ref: Ref): Origin[] {
  const member = memberAt(ref);
  return forwards.filter(({ to }) => to === member).map(({ input, from }) => ({ input, ref: placeOf(from) }));
}

function beforeEdit(edit: Edit<Ref>, ref: Ref, { schema }: PhysicalNode): Ref | undefined {
  if (edit.kind === 'select') {
    const members: readonly Member[] = edit.fields;
    const member = members.find((name, at) => (typeof name === 'number' ? at : name) === memberAt(ref));
    return member === undefined ? undefined : placeOf(member);
  }
  if (ref.kind !== 'field') return undefined;
  if (edit.kind === 'drop') return edit.fields.includes(ref.name) ? undefined : ref;
  if (edit.kind === 'derive') return edit.fields.findLast(([name]) => name === ref.name)?.[1] ?? ref;
  if (!edit.names.some((names) => names.includes(ref.name))) return ref;
  // A record that lacks the old name may have had the new one all along.
  const [old] = edit.names.find(([, name]) => name === ref.name) ?? [];
  return old !== undefined && schema && membersOf(schema.shape).includes(old) ? placeOf(old) : undefined;
}

function groupKeyAt({ key, fold, phase }: NodeOf<'fold'>, ref: Ref): Ref | undefined {
  if (fold.kind !== 'aggregate') return key.parts.find((part) => sameRef(part, ref));
  if (phase === 'partial') return ref.kind === 'slot' ? key.parts[ref.slot] : undefined;
  if (ref.kind !== 'field' || fold.aggregators.some(({ name }) => name === ref.name)) return undefined;
  return key.parts[(fold.keyNames ?? (key.form === 'single' ? ['key'] : [])).lastIndexOf(ref.name)];
}

function beforeJoin(join: NodeOf<'join'>, ref: Ref): Origin[] {
  const { type, output } = join;
  const isOpen = 'merge' in output && output.merge.open.length > 0;
  if (type === 'full' || isOpen || ref.kind === 'slot') return [];
  const origins = type === 'semi' || type === 'anti' ? ofInput(ref) : beforePairing(join, ref);
  if (!joinsRowByRow(join, 'right') || (type !== 'inner' && type !== 'semi'))
    return origins.filter(({ input }) => input === (type === 'right' ? 1 : 0));
  // Every row has a match, so a part of the key was on the other side too.
  const keys = [join.left, join.right];
  return origins.flatMap((origin) => {
    const part = keys[origin.input].findIndex((key) => sameRef(key, origin.ref));
    return part < 0 ? [origin] : [origin, { input: 1 - origin.input, ref: keys[1 - origin.input][part] }];
  });
}

function beforePairing({ type, output }: NodeOf<'join'>, ref: Ref): Origin[] {
  if ('fn' in output) return forwardedTo(output.fn, ref);
  if (ref.kind !== 'field') return [];
  const { shared, suffix, leftFields, rightFields } = output.merge;
  if (shared.includes(ref.name)) return [{ input: type === 'right' ? 1 : 0, ref }];
  if (leftFields.includes(ref.name)) return ofInput(ref);
  const name = rightFields.find(
    (field) => !shared.includes(field) && (leftFields.includes(field) ? field + suffix : field) === ref.name,
  );
  return name === undefined ? [] : [{ input: 1, ref: placeOf(name) }];
}
