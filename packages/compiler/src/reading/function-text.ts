import { type Constant, type Member, recipeOf, type UserFunction } from '@millrace/core';
import { BUILT_INS } from './built-ins.ts';
import { closureOf } from './closure.ts';
import { Scopes } from './scopes.ts';
import { type FunctionNode, isFunction, type Node, type Parsed, parseFunction, soleResult } from './syntax.ts';

const texts = new WeakMap<UserFunction, FunctionText | undefined>();

function isConstant(value: unknown): value is Constant {
  return value === null || ['undefined', 'boolean', 'number', 'string'].includes(typeof value);
}

/** What a composed function knows for good: the plain arguments of a recipe that does nothing but return it. */
function recipeConstants(fn: UserFunction): Map<string, Constant> {
  const constants = new Map<string, Constant>();
  const recipe = recipeOf(fn);
  const maker = recipe && FunctionText.of(recipe.make);
  if (!maker || !isFunction(soleResult(maker.node))) return constants;
  maker.node.params.forEach((parameter, i) => {
    const value = recipe.args[i];
    if (parameter.type !== 'Identifier' || maker.scopes.variableOf(parameter)?.reassigned) return;
    if (isConstant(value)) constants.set(parameter.name, value);
  });
  return constants;
}

/** A function as its text shows it, with what each name in it refers to. */
export class FunctionText {
  readonly node: FunctionNode;
  readonly source: string;
  readonly strict: boolean;
  readonly scopes: Scopes;
  /** Free names whose values are known, and never change. */
  readonly constants: ReadonlyMap<string, Constant>;
  readonly #fn: UserFunction;
  #closure: { variables: Map<string, unknown> | undefined } | undefined;

  static of(fn: UserFunction): FunctionText | undefined {
    if (!texts.has(fn)) {
      const parsed = parseFunction(fn);
      texts.set(fn, parsed && new FunctionText(fn, parsed));
    }
    return texts.get(fn);
  }

  private constructor(fn: UserFunction, { node, source, strict }: Parsed) {
    this.#fn = fn;
    this.node = node;
    this.source = source;
    this.strict = strict;
    this.scopes = new Scopes(node);
    this.constants = recipeConstants(fn);
  }

  /** The variables around it, if they can be seen. Looking takes milliseconds, so it waits until it matters. */
  get closure(): Map<string, unknown> | undefined {
    this.#closure ??= { variables: closureOf(this.#fn) };
    return this.#closure.variables;
  }

  /** Whether a free name is sure to be the built-in of that name. */
  meansBuiltIn(name: string): boolean {
    return BUILT_INS.has(name) && this.closure?.has(name) === false;
  }

  freeName(node: Node): string | undefined {
    return node.type === 'Identifier' && !this.scopes.variableOf(node) ? node.name : undefined;
  }

  /** The built-in that a node names, such as `Number` or `Math.max`. */
  builtIn(node: Node): string | undefined {
    const holder = node.type === 'MemberExpression' ? node.object : node;
    const name = this.freeName(holder);
    if (name === undefined || !this.meansBuiltIn(name)) return undefined;
    if (node.type !== 'MemberExpression') return name;
    const member = this.memberName(node);
    return member === undefined ? undefined : `${name}.${member}`;
  }

  /** The name in `x.name`, `x['name']`, `x[0]` or `{ name: … }`, unless it is only known at run time. */
  memberName(node: Node & { type: 'MemberExpression' | 'Property' }): Member | undefined {
    const key = node.type === 'Property' ? node.key : node.property;
    if (!node.computed && key.type === 'Identifier') return key.name;
    const free = this.freeName(key);
    const value = key.type === 'Literal' ? key.value : free === undefined ? undefined : this.constants.get(free);
    if (typeof value === 'number') return Number.isSafeInteger(value) && value >= 0 ? value : String(value);
    return typeof value === 'string' ? value : undefined;
  }

  /** It can reach its parameters, or its surroundings, in a way that names do not show. */
  get opaque(): boolean {
    const { free, nodes } = this.scopes;
    const hoists = (node: Node) => !isFunction(this.scopes.parentOf(this.scopes.parentOf(node) as Node));
    const hides = (node: Node) =>
      node.type === 'WithStatement' || (!this.strict && node.type === 'FunctionDeclaration' && hoists(node));
    return free.has('arguments') || free.has('eval') || nodes.some(hides);
  }
}
