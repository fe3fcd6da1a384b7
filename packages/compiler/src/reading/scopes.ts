import { childrenOf, type FunctionNode, isFunction, type Node, targetsOf, writtenBy } from './syntax.ts';

/** A variable that the function declares. */
export interface Variable {
  /** The identifiers that declare it: more than one only for `var` and function declarations. */
  readonly declarations: Node[];
  readonly reads: Node[];
  /** Whether it may get another value than its first. */
  reassigned: boolean;
}

const BLOCKS = new Set([
  'BlockStatement',
  'CatchClause',
  'ClassExpression',
  'ForInStatement',
  'ForOfStatement',
  'ForStatement',
  'StaticBlock',
  'SwitchStatement',
]);

/** Which declaration each name in a function's text refers to. */
export class Scopes {
  /** Every node, parents first. */
  readonly nodes: Node[] = [];
  /** The uses of each name that the function does not declare. */
  readonly free = new Map<string, Node[]>();
  /** The identifiers and members that are assigned, updated or deleted. */
  readonly written = new Set<Node>();
  readonly #parents = new Map<Node, Node>();
  readonly #declared = new Map<Node, Map<string, Variable>>();
  readonly #variables = new Map<Node, Variable>();

  constructor(root: FunctionNode) {
    this.nodes.push(root);
    for (const node of this.nodes) {
      for (const child of childrenOf(node)) {
        this.#parents.set(child, node);
        this.nodes.push(child);
      }
      for (const target of writtenBy(node)) this.written.add(target);
      this.#declareFrom(node);
    }
    for (const node of this.nodes) if (node.type === 'Identifier' && this.#isUse(node)) this.#resolve(node, node.name);
  }

  parentOf(node: Node): Node | undefined {
    return this.#parents.get(node);
  }

  /** The variable that an identifier declares or uses, unless it is free. */
  variableOf(node: Node): Variable | undefined {
    return this.#variables.get(node);
  }

  /** The value that the variable which `node` uses is declared with, if it keeps that. */
  fixedValue(node: Node): Node | undefined {
    const variable = this.variableOf(node);
    if (!variable || variable.reassigned) return undefined;
    const [name] = variable.declarations;
    const declaration = this.parentOf(name);
    if (isFunction(declaration) && declaration.id === name) return declaration;
    return (declaration?.type === 'VariableDeclarator' && declaration.init) || undefined;
  }

  /** The nearest node around `node` that passes `test`. */
  around(node: Node, test: (outer: Node) => boolean): Node | undefined {
    let outer = this.parentOf(node);
    while (outer && !test(outer)) outer = this.parentOf(outer);
    return outer;
  }

  #declareFrom(node: Node): void {
    const block = () => this.around(node, (outer) => BLOCKS.has(outer.type));
    if (isFunction(node)) {
      this.#declare(node, node.params.flatMap(targetsOf));
      if (node.type === 'FunctionDeclaration') this.#declare(block(), targetsOf(node.id));
      else this.#declare(node, targetsOf(node.id));
    } else if (node.type === 'VariableDeclaration') {
      const targets = node.declarations.flatMap(({ id }) => targetsOf(id));
      this.#declare(node.kind === 'var' ? this.#bodyAround(node) : block(), targets);
    } else if (node.type === 'ClassDeclaration' || node.type === 'ClassExpression') {
      this.#declare(node.type === 'ClassExpression' ? node : block(), targetsOf(node.id));
    } else if (node.type === 'CatchClause') {
      this.#declare(node, targetsOf(node.param));
    }
  }

  #bodyAround(node: Node): Node | undefined {
    return this.around(node, (outer) => outer.type === 'StaticBlock' || isFunction(this.parentOf(outer)));
  }

  #declare(scope: Node | undefined, identifiers: Node[]): void {
    if (!scope) return;
    const variables = this.#declared.get(scope) ?? new Map<string, Variable>();
    this.#declared.set(scope, variables);
    for (const identifier of identifiers) {
      if (identifier.type !== 'Identifier') continue;
      // A `var` with the name of a parameter starts out as that parameter, so the two count as one.
      const owner = this.parentOf(scope);
      const parameter = isFunction(owner) ? this.#declared.get(owner)?.get(identifier.name) : undefined;
      const variable = variables.get(identifier.name) ??
        parameter ?? { declarations: [], reads: [], reassigned: false };
      if (variable.declarations.push(identifier) > 1) variable.reassigned = true;
      variables.set(identifier.name, variable);
      this.#variables.set(identifier, variable);
    }
  }

  #isUse(identifier: Node): boolean {
    if (this.#variables.has(identifier)) return false;
    const parent = this.parentOf(identifier) as Node;
    if (parent.type === 'MemberExpression') return parent.computed || parent.object === identifier;
    if ('key' in parent && 'computed' in parent) return parent.computed || parent.value === identifier;
    return !('label' in parent) && parent.type !== 'MetaProperty';
  }

  #resolve(identifier: Node, name: string): void {
    const sees = (outer: Node) =>
      this.#declared.get(outer)?.has(name) === true &&
      !(outer.type === 'SwitchStatement' && identifier.end <= outer.discriminant.end);
    const scope = this.around(identifier, sees);
    const variable = scope && this.#declared.get(scope)?.get(name);
    if (!variable) {
      this.free.set(name, [...(this.free.get(name) ?? []), identifier]);
      return;
    }
    this.#variables.set(identifier, variable);
    const parent = this.parentOf(identifier);
    const overwritten =
      parent?.type === 'AssignmentExpression' && parent.operator === '=' && parent.left === identifier;
    if (!overwritten) variable.reads.push(identifier);
    if (this.written.has(identifier)) variable.reassigned = true;
  }
}
