import { type Captured, type Helper, reachedFrom } from '../closures/captured.ts';
import type { Variable } from '../reading/scopes.ts';
import { type FunctionNode, isFunction, type Node } from '../reading/syntax.ts';
import { Calls, mayBeChanged } from './calls.ts';
import { type Acts, Heap, keyOf, OutOfSteps } from './heap.ts';
import { ANY, type Arguments, anywhere, type Code, ITEM, NONE, Obj, type Objects, setAt, union } from './objects.ts';

type Of<Type extends Node['type']> = Node & { type: Type };

/**
 * A points-to analysis: finds what each variable and expression may refer to, and so which objects the functions may
 * change. It is insensitive to flow and context, so it may find too much but never too little. It runs to a fixed
 * point.
 */
class Flow {
  readonly heap = new Heap();
  readonly calls = new Calls(this.heap);
  readonly #values = new Map<Node, Objects>();
  readonly #variables = new Map<Variable, Set<Obj>>();
  readonly #thrown = new Set<Obj>();

  /** One pass over a function's text, with each node after its parts. */
  follow(helper: Helper, nodes: readonly Node[]): void {
    this.heap.current = helper;
    for (const node of nodes) {
      const objects = this.#evaluate(node);
      this.heap.grew ||= objects.size > this.#of(node).size;
      if (objects.size > 0) this.#values.set(node, new Set(objects));
    }
  }

  get #text() {
    return this.heap.current.text;
  }

  #of(node: Node | null | undefined): Objects {
    return (node && this.#values.get(node)) ?? NONE;
  }

  #key(node: Of<'MemberExpression' | 'Property' | 'MethodDefinition' | 'PropertyDefinition'>): string {
    const key = node.type === 'MemberExpression' ? node.property : node.key;
    return key.type === 'PrivateIdentifier' ? `#${key.name}` : keyOf(this.#text.memberName(node as Of<'Property'>));
  }

  #codeAround(node: Node): Code {
    return this.heap.codeOf(this.heap.current, this.#text.scopes.around(node, isFunction) as Node);
  }

  #evaluate(node: Node): Objects {
    const { heap, calls } = this;
    switch (node.type) {
      case 'Identifier':
        return this.#identifier(node);
      case 'Literal':
        return node.regex ? heap.holding(node, NONE) : NONE;
      case 'ThisExpression':
      case 'Super': {
        const owner = this.#text.ownerOfThis(node);
        if (!owner) return heap.of(heap.current, 1);
        return node.type === 'Super' ? heap.unknown : heap.codeOf(heap.current, owner).receivers;
      }
      case 'MemberExpression':
        return heap.read(this.#of(node.object), this.#key(node));
      case 'ChainExpression':
        return this.#of(node.expression);
      case 'SequenceExpression':
        return this.#of(node.expressions.at(-1));
      case 'LogicalExpression':
        return union([this.#of(node.left), this.#of(node.right)]);
      case 'ConditionalExpression':
        return union([this.#of(node.consequent), this.#of(node.alternate)]);
      case 'SpreadElement':
        return heap.items(this.#of(node.argument));
      case 'AwaitExpression':
        return union([this.#of(node.argument), ...[...this.#of(node.argument)].map((o) => o.members.get(ANY) ?? NONE)]);
      case 'ImportExpression':
        heap.effects.callsOut = true;
        return heap.unknown;
      case 'ArrayExpression':
        heap.add(setAt(heap.madeAt(node).members, ITEM), union(node.elements.map((item) => this.#of(item))));
        return new Set([heap.madeAt(node)]);
      case 'ObjectExpression':
        return this.#object(node, node.properties);
      case 'ClassDeclaration':
      case 'ClassExpression':
        return this.#class(node);
      case 'ArrowFunctionExpression':
      case 'FunctionDeclaration':
      case 'FunctionExpression':
        return this.#function(node);
      case 'CallExpression':
        return this.#call(node, node.callee, this.#arguments(node.arguments));
      case 'TaggedTemplateExpression':
        return this.#call(node, node.tag, this.#arguments([node.quasi, ...node.quasi.expressions]));
      case 'NewExpression':
        return calls.construct(node, this.#of(node.callee), this.#arguments(node.arguments));
      case 'AssignmentExpression': {
        const isLogical = ['||=', '&&=', '??='].includes(node.operator);
        const value = isLogical || node.operator === '=' ? this.#of(node.right) : NONE;
        this.#assign(node.left, value);
        return isLogical ? union([this.#of(node.left), value]) : value;
      }
      case 'YieldExpression': {
        const yielded = this.#of(node.argument);
        this.#give(this.#codeAround(node), node.delegate ? heap.items(yielded) : yielded);
        return NONE;
      }
      default:
        this.#perform(node);
        return NONE;
    }
  }

  /** The nodes that give no object. */
  #perform(node: Node): void {
    const { heap } = this;
    if (node.type === 'UpdateExpression' || (node.type === 'UnaryExpression' && node.operator === 'delete')) {
      this.#assign(node.argument, NONE);
    } else if (node.type === 'VariableDeclarator') this.#assign(node.id, this.#of(node.init));
    else if (node.type === 'ForOfStatement') this.#assign(node.left, heap.items(this.#of(node.right)));
    else if (node.type === 'ForInStatement') this.#assign(node.left, NONE);
    else if (node.type === 'ReturnStatement') this.#give(this.#codeAround(node), this.#of(node.argument));
    else if (node.type === 'ThrowStatement') heap.add(this.#thrown, this.#of(node.argument));
    else if (node.type === 'CatchClause') this.#assign(node.param, union([this.#thrown, heap.holding(node, NONE)]));
    else if (node.type === 'DebuggerStatement') heap.effects.callsOut = true;
  }

  #identifier(node: Of<'Identifier'>): Objects {
    const { heap } = this;
    const { scopes, builtIns } = this.#text;
    const variable = scopes.variableOf(node);
    if (variable) return this.#variables.get(variable) ?? NONE;
    if (!scopes.free.get(node.name)?.includes(node)) return NONE;
    if (builtIns.has(node.name)) return /^(undefined|NaN|Infinity)$/.test(node.name) ? NONE : heap.builtIn(node.name);
    const owner = node.name === 'arguments' && this.#text.ownerOfThis(node);
    if (owner) return heap.holding(node, heap.codeOf(heap.current, owner).spread);
    const captured = heap.current.parts.get(node.name);
    heap.effects.callsOut ||= !captured;
    return captured ? heap.of(captured) : heap.unknown;
  }

  #assign(target: Node | null | undefined, value: Objects): void {
    const { heap } = this;
    switch (target?.type) {
      case 'Identifier': {
        const { scopes, node: root } = this.#text;
        const variable = scopes.variableOf(target);
        const isOwnName = variable?.declarations[0] === root.id && scopes.written.has(target);
        if (!variable || isOwnName) heap.effects.assigns.set(target.name, heap.current);
        if (variable) heap.add(setAt(this.#variables, variable), value);
        break;
      }
      case 'MemberExpression':
        heap.write(this.#of(target.object), this.#key(target), value);
        break;
      case 'ChainExpression':
        this.#assign(target.expression, value);
        break;
      case 'VariableDeclaration':
        this.#assign(target.declarations[0].id, value);
        break;
      case 'AssignmentPattern':
        this.#assign(target.left, union([value, this.#of(target.right)]));
        break;
      case 'RestElement':
        this.#assign(target.argument, heap.holding(target, value));
        break;
      case 'ArrayPattern':
        for (const element of target.elements) this.#assign(element, heap.items(value));
        break;
      case 'ObjectPattern':
        for (const each of target.properties) {
          if (each.type === 'RestElement') this.#assign(each, heap.contents(value));
          else this.#assign(each.value, heap.read(value, this.#key(each)));
        }
    }
  }

  /** The results of a generator or an async function are inside the object that a call gives. */
  #give({ node, results }: Code, value: Objects): void {
    const wraps = isFunction(node) && (node.async || node.generator);
    this.heap.add(results, wraps ? this.heap.holding(results, value) : value);
  }

  #function(node: FunctionNode): Objects {
    const { heap } = this;
    const code = heap.codeOf(heap.current, node);
    node.params.forEach((parameter, i) => {
      this.#assign(parameter, union([code.parameters[i], code.spread]));
    });
    this.#give(code, this.#of(node.body));
    heap.madeAt(node).code = code;
    const self = node === this.#text.node ? heap.of(heap.current) : new Set([heap.madeAt(node)]);
    this.#assign(node.id, self);
    return self;
  }

  #object(node: Node, members: readonly Node[], receivers: Iterable<Obj> = [this.heap.madeAt(node)]): Objects {
    const { heap } = this;
    const made = heap.madeAt(node);
    for (const member of members) {
      if (member.type === 'SpreadElement') heap.add(setAt(made.members, ANY), heap.contents(this.#of(member.argument)));
      if (member.type !== 'Property' && member.type !== 'MethodDefinition' && member.type !== 'PropertyDefinition')
        continue;
      const isAccessor = 'kind' in member && (member.kind === 'get' || member.kind === 'set');
      heap.add(setAt(isAccessor ? made.accessors : made.members, this.#key(member)), this.#of(member.value));
      // The language calls some methods by itself.
      if (isFunction(member.value)) heap.add(heap.codeOf(heap.current, member.value).receivers, receivers);
    }
    return new Set([made]);
  }

  #class(node: Of<'ClassDeclaration' | 'ClassExpression'>): Objects {
    const { heap } = this;
    const code = heap.codeOf(heap.current, node);
    heap.madeAt(node).code = code;
    const self = this.#object(node, node.body.body, code.receivers);
    // What it inherits is not followed.
    if (node.superClass) heap.add(setAt(heap.madeAt(node).members, ANY), heap.unknown);
    this.#assign(node.id, self);
    return self;
  }

  #arguments(nodes: readonly Node[]): Arguments {
    const spread = nodes.findIndex(({ type }) => type === 'SpreadElement');
    const all = nodes.map((node) => this.#of(node));
    return spread < 0
      ? { placed: all, spread: NONE }
      : { placed: all.slice(0, spread), spread: union(all.slice(spread)) };
  }

  #call(node: Node, callee: Node, given: Arguments): Objects {
    if (callee.type === 'ChainExpression') return this.#call(node, callee.expression, given);
    if (callee.type !== 'MemberExpression') return this.calls.call(node, this.#of(callee), given);
    return this.calls.method(node, this.#of(callee.object), this.#key(callee), given);
  }
}

export interface Effects extends Readonly<Acts> {
  /** Whether its results may hold a captured object. */
  readonly shares: boolean;
}

/** What calling `functions` may do, where each is given the results of those before it as well as records of its own. */
export function effectsOf(...functions: readonly Captured[]): Effects {
  const reached = [...reachedFrom(functions, ({ kind }) => kind !== 'per-thread')];
  const flow = new Flow();
  try {
    return followed(flow, functions, reached);
  } catch (error) {
    if (!(error instanceof OutOfSteps)) throw error;
    return atWorst(flow.heap, reached);
  }
}

/** Assumes the worst: adds all that the code could do if it were unreadable. */
function atWorst({ effects, current }: Heap, reached: readonly Captured[]): Effects {
  for (const captured of reached) {
    if (mayBeChanged(captured)) effects.lends.add(captured);
    else if (captured.kind === 'opaque' && !captured.foreign) effects.changes.set(captured, current);
    if (captured.kind !== 'function') continue;
    const { free, written } = captured.text.scopes;
    for (const [name, uses] of free) if (uses.some((use) => written.has(use))) effects.assigns.set(name, captured);
  }
  return { ...effects, changesArguments: true, varies: true, callsOut: true, shares: true };
}

function followed(flow: Flow, functions: readonly Captured[], reached: readonly Captured[]): Effects {
  const { heap, calls } = flow;
  const texts = reached
    .filter((captured) => captured.kind === 'function')
    .map((helper) => ({ helper, nodes: helper.text.scopes.nodes.toReversed().sort((a, b) => a.end - b.end) }));
  const records = new Obj({ kind: 'argument' }).nested();
  let results = NONE;
  for (const settled of [false, true]) {
    calls.settled = settled;
    do {
      heap.grew = false;
      results = NONE;
      for (const fn of functions) {
        if (fn.kind === 'function') heap.current = fn;
        // A `flatMap` hands on the items of its result.
        const given = union([[records], results, heap.read(results, ITEM)]);
        results = union([results, calls.call(fn, heap.of(fn), anywhere(given))]);
      }
      for (const { helper, nodes } of texts) flow.follow(helper, nodes);
    } while (heap.grew);
  }
  return { ...heap.effects, shares: [...heap.within(results)].some(({ captured }) => captured !== undefined) };
}
