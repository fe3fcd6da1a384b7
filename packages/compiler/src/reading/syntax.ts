import type { UserFunction } from '@millrace/core';
import { type AnyNode, parse } from 'acorn';

export type Node = AnyNode;
export type FunctionNode = Node & { type: 'ArrowFunctionExpression' | 'FunctionExpression' | 'FunctionDeclaration' };

export interface Parsed {
  readonly node: FunctionNode;
  /** An expression that evaluates to the function. */
  readonly source: string;
  readonly strict: boolean;
  readonly isClass?: boolean;
}

function parseExpression(source: string, strict: boolean): Node | undefined {
  try {
    const sourceType = strict ? 'module' : 'script';
    const { body } = parse(source, { ecmaVersion: 'latest', sourceType, checkPrivateFields: false });
    return body.length === 1 && body[0].type === 'ExpressionStatement' ? body[0].expression : undefined;
  } catch (error) {
    if (error instanceof SyntaxError) return undefined;
    throw error;
  }
}

/** Reading `caller` throws for everything but a sloppy `function`. Only older Nodes make it an own property. */
function isSloppyFunction(fn: UserFunction): boolean {
  try {
    return fn.caller !== undefined;
  } catch {
    return false;
  }
}

/** A class is read as a function that gives it. Gives nothing for a native or bound function. */
export function parseFunction(fn: UserFunction): Parsed | undefined {
  const text = Function.prototype.toString.call(fn);
  // Arrows and methods do not show their mode. They count as strict, unless their text is not valid so.
  for (const strict of isSloppyFunction(fn) ? [false] : [true, false]) {
    const plain = parseExpression(`(${text})`, strict);
    if (plain?.type === 'ClassExpression') {
      const source = `(() => ${text})`;
      return { node: parseExpression(source, strict) as FunctionNode, source, strict, isClass: true };
    }
    if (plain) return isFunction(plain) ? { node: plain, source: `(${text})`, strict } : undefined;
    const holder = parseExpression(`({${text}})`, strict);
    const method = holder?.type === 'ObjectExpression' ? holder.properties[0] : undefined;
    if (method?.type === 'Property' && !method.computed && isFunction(method.value)) {
      return { node: method.value, source: `Object.values({${text}})[0]`, strict };
    }
  }
  return undefined;
}

export function isFunction(node: Node | null | undefined): node is FunctionNode {
  const type = node?.type;
  return type === 'ArrowFunctionExpression' || type === 'FunctionExpression' || type === 'FunctionDeclaration';
}

export function childrenOf(node: Node): Node[] {
  return Object.values(node)
    .flat()
    .filter((child) => typeof child?.type === 'string');
}

/** The identifiers that a pattern declares or assigns, and the members that it assigns. */
export function targetsOf(pattern: Node | null | undefined): Node[] {
  switch (pattern?.type) {
    case undefined:
      return [];
    case 'ObjectPattern':
      return pattern.properties.flatMap((each) => targetsOf(each.type === 'Property' ? each.value : each));
    case 'ArrayPattern':
      return pattern.elements.flatMap(targetsOf);
    case 'AssignmentPattern':
      return targetsOf(pattern.left);
    case 'RestElement':
      return targetsOf(pattern.argument);
    case 'ChainExpression':
      return targetsOf(pattern.expression);
    default:
      return [pattern as Node];
  }
}

/** What this one node writes to, apart from what it declares. */
export function writtenBy(node: Node): Node[] {
  switch (node.type) {
    case 'AssignmentExpression':
      return targetsOf(node.left);
    case 'UpdateExpression':
      return [node.argument];
    case 'UnaryExpression':
      return node.operator === 'delete' ? targetsOf(node.argument) : [];
    case 'ForInStatement':
    case 'ForOfStatement':
      return node.left.type === 'VariableDeclaration' ? [] : targetsOf(node.left);
    default:
      return [];
  }
}

/** The expression that is all of a function's body, if there is one. */
export function soleResult({ body }: FunctionNode): Node | undefined {
  if (body.type !== 'BlockStatement') return body;
  const [only, ...others] = body.body;
  return only?.type === 'ReturnStatement' && others.length === 0 ? (only.argument ?? undefined) : undefined;
}
