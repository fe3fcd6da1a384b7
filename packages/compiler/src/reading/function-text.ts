import type { Member, UserFunction } from '@millrace/core';
import type { Captured, Helper } from '../closures/captured.ts';
import { Scopes } from './scopes.ts';
import { type FunctionNode, isFunction, type Node, type Parsed, parseFunction } from './syntax.ts';

type Syntax = Parsed & { readonly scopes: Scopes };

const syntaxes = new WeakMap<UserFunction, Syntax | undefined>();

/** A function as its text shows it, with what each name in it refers to in one action. */
export class FunctionText {
  readonly node: FunctionNode;
  readonly source: string;
  readonly strict: boolean;
  /** Whether it is a class, read as a function that gives it. */
  readonly isClass: boolean;
  readonly scopes: Scopes;
  /** The free names that mean the built-in of that name. */
  readonly builtIns = new Set<string>();
  /** The values of other free names, where nothing in the action assigns the name or changes the value. */
  readonly variables = new Map<string, Captured>();

  static of(fn: UserFunction): FunctionText | undefined {
    if (!syntaxes.has(fn)) {
      const parsed = parseFunction(fn);
      syntaxes.set(fn, parsed && { ...parsed, scopes: new Scopes(parsed.node) });
    }
    const syntax = syntaxes.get(fn);
    return syntax && new FunctionText(syntax);
  }

  private constructor({ node, source, strict, isClass = false, scopes }: Syntax) {
    this.node = node;
    this.source = source;
    this.strict = strict;
    this.isClass = isClass;
    this.scopes = scopes;
  }

  /** The constant that a free name or a path from one stands for, such as `LEAST` or `CONFIG.limits`. */
  outside(node: Node): Captured | undefined {
    const captured = this.#captured(node);
    return captured?.constant ? captured : undefined;
  }

  /** The function from outside that a node is sure to name, whether or not it is pure. */
  helper(node: Node): Helper | undefined {
    const captured = this.#captured(node);
    return captured?.kind === 'function' && !captured.text.opaque && !captured.stuck ? captured : undefined;
  }

  #captured(node: Node): Captured | undefined {
    // Compilers write a call of an import as `(0, module.name)()`.
    if (node.type === 'SequenceExpression' && node.expressions.length === 2 && node.expressions[0].type === 'Literal') {
      return this.#captured(node.expressions[1]);
    }
    if (node.type !== 'MemberExpression') return this.variables.get(this.freeName(node) ?? '');
    const holder = this.#captured(node.object);
    if (holder?.kind !== 'container' || holder.type === 'map' || holder.type === 'set') return undefined;
    const member = this.memberName(node);
    return member === undefined ? undefined : holder.parts.get(String(member));
  }

  freeName(node: Node): string | undefined {
    return node.type === 'Identifier' && !this.scopes.variableOf(node) ? node.name : undefined;
  }

  /** The built-in that a node names, such as `Number` or `Math.max`. */
  builtIn(node: Node): string | undefined {
    const holder = node.type === 'MemberExpression' ? node.object : node;
    const name = this.freeName(holder);
    const alias = this.outside(node);
    if (alias?.kind === 'named' && alias.path[0] === 'global') return alias.path.slice(1).join('.');
    if (name === undefined || !this.builtIns.has(name)) return undefined;
    if (node.type !== 'MemberExpression') return name;
    const member = this.memberName(node);
    return member === undefined ? undefined : `${name}.${member}`;
  }

  /** The name in `x.name`, `x['name']`, `x[0]` or `{ name: … }`, unless it is only known at run time. */
  memberName(node: Node & { type: 'MemberExpression' | 'Property' }): Member | undefined {
    const key = node.type === 'MemberExpression' ? node.property : node.key;
    if (!node.computed && key.type === 'Identifier') return key.name;
    const value = key.type === 'Literal' ? key.value : this.outside(key)?.value;
    if (typeof value === 'number') return Number.isSafeInteger(value) && value >= 0 ? value : String(value);
    return typeof value === 'string' ? value : undefined;
  }

  /** Whether it can reach its parameters, or its surroundings, in a way that names do not show. */
  get opaque(): boolean {
    const { free, nodes } = this.scopes;
    const hoists = (node: Node) => !isFunction(this.scopes.parentOf(this.scopes.parentOf(node) as Node));
    const hides = (node: Node) =>
      node.type === 'WithStatement' || (!this.strict && node.type === 'FunctionDeclaration' && hoists(node));
    return free.has('arguments') || free.has('eval') || nodes.some(hides);
  }

  /** The name by which a `function` uses itself, if it does. */
  get ownName(): string | undefined {
    const { id } = this.node;
    const variable = id ? this.scopes.variableOf(id) : undefined;
    return variable && (variable.reads.length > 0 || variable.reassigned) ? id?.name : undefined;
  }

  get imports(): boolean {
    return this.scopes.nodes.some(({ type }) => type === 'ImportExpression');
  }

  get usesThis(): boolean {
    return this.scopes.nodes.some((node) => node.type === 'ThisExpression' && this.ownerOfThis(node) === this.node);
  }

  /** The function or class whose `this` a node means. There is none if that lies outside the text. */
  ownerOfThis(node: Node): Node | undefined {
    const owns = (outer: Node) =>
      outer.type === 'ClassExpression' ||
      outer.type === 'ClassDeclaration' ||
      (isFunction(outer) && outer.type !== 'ArrowFunctionExpression');
    return this.scopes.around(node, owns);
  }

  /** What binds the function to its original scope, apart from its variables, as a phrase that follows "it". */
  get tie(): string | undefined {
    const { free, nodes } = this.scopes;
    if (free.has('eval')) return "uses 'eval'";
    if (free.get('arguments')?.some((use) => !this.ownerOfThis(use))) return "uses 'arguments' from outside";
    const inClass = (node: Node) => this.scopes.around(node, ({ type }) => type === 'ClassBody');
    for (const node of nodes) {
      if (node.type === 'ThisExpression' && !this.ownerOfThis(node)) return "uses 'this' from outside";
      if (node.type === 'Super' && !inClass(node)) return "uses 'super'";
      if (node.type === 'PrivateIdentifier' && !inClass(node)) return `uses the private '#${node.name}'`;
      if (node.type === 'MetaProperty') return `uses '${node.meta.name}.${node.property.name}'`;
      if (node.type === 'WithStatement') return "uses 'with'";
    }
    return undefined;
  }

  /** Whether it names a member so. */
  mentions(member: string): boolean {
    return this.scopes.nodes.some((node) => node.type === 'MemberExpression' && this.memberName(node) === member);
  }
}
