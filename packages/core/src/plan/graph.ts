/**
 * Every node that `roots` lead to, once, and after its inputs. It keeps its own stack, since a plan may be thousands
 * of operators deep.
 */
export function inputsFirst<Node>(roots: readonly Node[], inputsOf: (node: Node) => readonly Node[]): Node[] {
  const ordered: Node[] = [];
  const seen = new Set<Node>();
  const path: { node?: Node; rest: Node[] }[] = [{ rest: roots.toReversed() }];
  for (let top = path.at(-1); top !== undefined; top = path.at(-1)) {
    const next = top.rest.pop();
    if (next === undefined) {
      path.pop();
      if (top.node !== undefined) ordered.push(top.node);
    } else if (!seen.has(next)) {
      seen.add(next);
      path.push({ node: next, rest: inputsOf(next).toReversed() });
    }
  }
  return ordered;
}

/** A node of any plan. */
export interface Linked<Node> {
  readonly inputs: readonly Node[];
}

/** Every node of a plan, once, and after its inputs. */
export function nodesOf<Node extends Linked<Node>>(roots: readonly Node[]): Node[] {
  return inputsFirst(roots, (node) => node.inputs);
}

/** One of the inputs that a node of its kind is sure to have. */
export function inputOf<Node>(node: Linked<Node>, index = 0): Node {
  return node.inputs[index] as Node;
}

/** A map that is filled in an order in which every entry is there before it is asked for. */
export class StrictMap<Key, Value> extends Map<Key, Value> {
  of(key: Key): Value {
    if (!this.has(key)) throw new Error('A part of a plan was looked up before it was made.');
    return this.get(key) as Value;
  }
}
