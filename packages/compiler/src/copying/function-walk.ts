import type { FunctionText } from '../reading/function-text.ts';
import type { Variable } from '../reading/scopes.ts';
import { childrenOf, type FunctionNode, isFunction, type Node } from '../reading/syntax.ts';
import { type Call, callBuiltIn, callEach, callMethod } from './built-in-calls.ts';
import { ANY, COMPUTED, NOTHING, NUMBER, only, union, Value, type ValueGraph, type Values } from './value-graph.ts';

/** Arguments after a spread have no known place, so this many places get them all. */
const SPREAD_PLACES = 4;
const FOUND_FOR = new Set(['Identifier', 'MemberExpression', 'CallExpression', 'SpreadElement']);

/** What all the walks of one analysis share. */
export interface Walks {
  readonly graph: ValueGraph;
  /** The functions whose bodies this round has been through. */
  readonly walked: Set<Value>;
  /** The variables from outside, by name. */
  readonly outside: Map<string, Set<Value>>;
  /** How many more helpers may be followed. The others count as code that cannot be read. */
  helpers: number;
}

/** For a name, a member or a call: the first values that a walk found for it, and all its possible values. */
export interface Finding {
  readonly first: Values;
  all: Values;
}

function cached<Key, Held>(map: Map<Key, Held>, key: Key, make: () => Held): Held {
  if (!map.has(key)) map.set(key, make());
  return map.get(key) as Held;
}

/** Adds to a graph where one function's text may move values, in whatever order its statements run. */
export class FunctionWalk {
  readonly text: FunctionText;
  readonly findings = new Map<Node, Finding>();
  readonly #walks: Walks;
  readonly #graph: ValueGraph;
  /** The values of each variable, and the results of each function. */
  readonly #places = new Map<Variable | Node, Set<Value>>();
  readonly #made = new Map<Node, Map<Value['kind'], Value>>();
  /** Each mention of a helper has a walk of its own, so that what its callers hand it stays apart. */
  readonly helpers = new Map<Node, FunctionWalk | undefined>();

  constructor(text: FunctionText, walks: Walks) {
    this.text = text;
    this.#walks = walks;
    this.#graph = walks.graph;
  }

  get self(): Values {
    return this.#function(this.text.node);
  }

  #make(node: Node, kind: Value['kind']): Value {
    const made = cached(this.#made, node, () => new Map());
    return cached(made, kind, () => Object.assign(new Value(), { kind }));
  }

  #place(of: Variable | Node): Set<Value> {
    return cached(this.#places, of, () => new Set());
  }

  #variable(node: Node): Set<Value> {
    const variable = this.text.scopes.variableOf(node);
    if (variable) return this.#place(variable);
    return cached(this.#walks.outside, this.text.freeName(node) ?? 'this', () => {
      const unknown = this.#make(node, 'opaque');
      return new Set(this.#graph.set(unknown, ANY, only(unknown)));
    });
  }

  #name(node: Node & { type: 'MemberExpression' | 'Property' }): string {
    if (node.computed) this.#values(node.type === 'Property' ? node.key : node.property);
    return String(this.text.memberName(node) ?? ANY);
  }

  #function(node: FunctionNode): Values {
    const graph = this.#graph;
    const fn = this.#make(node, 'object');
    fn.call ??= (args) => {
      for (const [i, parameter] of node.params.entries()) {
        if (parameter.type !== 'RestElement') this.#bind(parameter, args[i] ?? NOTHING);
        else this.#bind(parameter.argument, graph.set(this.#make(parameter, 'list'), ANY, union(...args.slice(i))));
      }
      if (!this.#walks.walked.has(fn)) {
        this.#walks.walked.add(fn);
        const body = this.#values(node.body);
        if (node.body.type !== 'BlockStatement') graph.add(this.#place(node), body);
      }
      return node.generator ? only(this.#make(node, 'list')) : this.#place(node);
    };
    if (node.id) this.#bind(node.id, only(fn));
    return only(fn);
  }

  #bind(pattern: Node, values: Values): void {
    const graph = this.#graph;
    if (pattern.type === 'Identifier') graph.add(this.#variable(pattern), values);
    else if (pattern.type === 'VariableDeclaration') this.#bind(pattern.declarations[0].id, values);
    else if (pattern.type === 'AssignmentPattern') this.#bind(pattern.left, union(values, this.#values(pattern.right)));
    else if (pattern.type === 'MemberExpression') {
      for (const holder of this.#values(pattern.object)) graph.set(holder, this.#name(pattern), values);
    } else if (pattern.type === 'ArrayPattern') {
      for (const [i, item] of pattern.elements.entries()) {
        if (item?.type === 'RestElement')
          this.#bind(item.argument, graph.set(this.#make(item, 'list'), ANY, graph.get(values)));
        else if (item) this.#bind(item, graph.get(values, String(i)));
      }
    } else if (pattern.type === 'ObjectPattern') {
      for (const each of pattern.properties) {
        if (each.type === 'Property') this.#bind(each.value, graph.get(values, this.#name(each)));
        else {
          graph.spread(this.#make(each, 'object'), values, this.#namesOf(pattern.properties));
          this.#bind(each.argument, only(this.#make(each, 'object')));
        }
      }
    }
  }

  #namesOf(properties: readonly Node[]): string[] {
    return properties
      .flatMap((each) => (each.type === 'Property' ? (this.text.memberName(each) ?? []) : []))
      .map(String);
  }

  #helper(node: Node): Values | undefined {
    const walk = cached(this.helpers, node, () => {
      const text = this.text.helper(node)?.text;
      if (text?.node === this.text.node) return this;
      return text && !text.isClass && this.#walks.helpers-- > 0 ? new FunctionWalk(text, this.#walks) : undefined;
    });
    return walk?.self;
  }

  #call(node: Node & { type: 'CallExpression' | 'NewExpression' }): Values {
    const graph = this.#graph;
    const { callee } = node;
    let args = node.arguments.map((each) => this.#values(each));
    const spread = node.arguments.findIndex(({ type }) => type === 'SpreadElement');
    if (spread >= 0) args = [...args.slice(0, spread), ...Array(SPREAD_PLACES).fill(union(...args.slice(spread)))];
    const call: Call = { graph, args, make: (kind) => this.#make(node, kind) };
    const builtIn = this.text.builtIn(callee);
    if (builtIn) return callBuiltIn(builtIn, call);
    if (callee.type !== 'MemberExpression' || this.#helper(callee)) return callEach(this.#values(callee), call);
    const name = this.#name(callee);
    return union(...[...this.#values(callee.object)].map((receiver) => callMethod(receiver, name, call)));
  }

  #values(node: Node | null | undefined): Values {
    const values = node ? this.#evaluate(node) : NOTHING;
    if (node && values.size > 0 && FOUND_FOR.has(node.type))
      cached(this.findings, node, () => ({ first: new Set(values), all: values })).all = values;
    return values;
  }

  /** The possible values of an expression. Null counts as none, since a column of any type may hold it. */
  #evaluate(node: Node): Values {
    if (isFunction(node)) return this.#function(node);
    const graph = this.#graph;
    const owner = () => this.text.scopes.around(node, isFunction) as Node;
    switch (node.type) {
      case 'Literal':
        return node.raw === 'null' ? NOTHING : typeof node.value === 'number' ? only(NUMBER) : COMPUTED;
      case 'Identifier':
        if (['undefined', 'Infinity'].includes(this.text.freeName(node) ?? '')) return NOTHING;
        return this.#helper(node) ?? this.#variable(node);
      case 'ThisExpression':
        return this.#variable(node);
      case 'MemberExpression':
        return this.#helper(node) ?? graph.get(this.#values(node.object), this.#name(node));
      case 'ChainExpression':
        return this.#values(node.expression);
      case 'AwaitExpression':
        return this.#values(node.argument);
      case 'SpreadElement':
        return graph.get(this.#values(node.argument));
      case 'SequenceExpression':
        return node.expressions.map((each) => this.#values(each)).at(-1) as Values;
      case 'UnaryExpression': {
        const values = this.#values(node.argument);
        if (node.operator === 'delete') this.#bind(node.argument, COMPUTED);
        return node.operator === '-' && [...values].every((value) => value === NUMBER) ? values : COMPUTED;
      }
      case 'LogicalExpression': {
        const left = this.#values(node.left);
        // What `&&` gives of its left side is falsy, and so has no digits to lose.
        return union(node.operator === '&&' ? NOTHING : left, this.#values(node.right));
      }
      case 'ConditionalExpression':
        this.#values(node.test);
        return union(this.#values(node.consequent), this.#values(node.alternate));
      case 'ArrayExpression': {
        const list = this.#make(node, 'list');
        const hasPlaces = !node.elements.some((item) => item?.type === 'SpreadElement');
        for (const [i, item] of node.elements.entries())
          graph.set(list, hasPlaces ? String(i) : ANY, this.#values(item));
        return only(list);
      }
      case 'ObjectExpression': {
        const object = this.#make(node, 'object');
        for (const [i, each] of node.properties.entries()) {
          if (each.type !== 'Property')
            graph.spread(object, this.#values(each.argument), this.#namesOf(node.properties.slice(i + 1)));
          else {
            const values = this.#values(each.value);
            const got = each.kind === 'get' ? [...values][0].call?.([]) : undefined;
            graph.set(object, this.#name(each), got ?? values);
          }
        }
        return only(object);
      }
      case 'CallExpression':
      case 'NewExpression':
        return this.#call(node);
      case 'AssignmentExpression': {
        if (node.operator !== '=') this.#values(node.left);
        const right = this.#values(node.right);
        const values = ['=', '??=', '||=', '&&='].includes(node.operator) ? right : COMPUTED;
        this.#bind(node.left, values);
        return node.operator === '=' ? values : this.#values(node.left);
      }
      case 'UpdateExpression':
        this.#values(node.argument);
        this.#bind(node.argument, COMPUTED);
        return COMPUTED;
      case 'VariableDeclarator':
        this.#bind(node.id, this.#values(node.init));
        return NOTHING;
      case 'ForOfStatement':
      case 'ForInStatement': {
        const items = graph.get(this.#values(node.right));
        this.#bind(node.left, node.type === 'ForOfStatement' ? items : COMPUTED);
        return this.#values(node.body);
      }
      case 'ReturnStatement':
        return graph.add(this.#place(owner()), this.#values(node.argument));
      case 'YieldExpression': {
        const values = this.#values(node.argument);
        graph.set(this.#make(owner(), 'list'), ANY, node.delegate ? graph.get(values) : values);
        return COMPUTED;
      }
      default:
        for (const child of childrenOf(node)) this.#values(child);
        return COMPUTED;
    }
  }
}
