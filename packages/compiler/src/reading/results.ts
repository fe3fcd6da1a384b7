import { type FunctionFacts, type Member, type Shape, sameShape, WIDEST_TUPLE } from '@millrace/core';
import type { FunctionText } from './function-text.ts';
import { isFunction, type Node, soleResult } from './syntax.ts';

/** An object or array literal whose members are all known. */
interface Literal {
  readonly shape: Shape;
  readonly members: ReadonlyMap<Member, Node>;
}

/** Bounds the variables and helpers that a value is followed through, which may lead round in a circle. */
const MOST_HOPS = 32;

/** A call of a helper that returns its result as it is, with arguments whose places are known. */
function helperCall(text: FunctionText, node: Node | undefined) {
  if (node?.type !== 'CallExpression' || node.arguments.some(({ type }) => type === 'SpreadElement')) return undefined;
  const helper = text.helper(node.callee)?.text;
  return helper && !helper.node.async ? { helper, args: node.arguments as Node[] } : undefined;
}

/**
 * The helper that a function only forwards its parameters to, as in `(a, b) => merge(a, b)`, or else the function
 * itself.
 */
export function delegateOf(text: FunctionText): FunctionText {
  const { params, async, generator } = text.node;
  const call = helperCall(text, soleResult(text.node));
  const handsOn = (parameter: Node, i: number) =>
    parameter.type === 'Identifier' && call?.args[i].type === 'Identifier' && call.args[i].name === parameter.name;
  return !async && !generator && call?.args.length === params.length && params.every(handsOn) ? call.helper : text;
}

function branchesOf(node: Node | null | undefined): (Node | undefined)[] {
  if (node?.type !== 'ConditionalExpression') return [node ?? undefined];
  return [...branchesOf(node.consequent), ...branchesOf(node.alternate)];
}

/** An expression for a record, with the function that it stands in and where that function's values come from. */
interface Result {
  readonly text: FunctionText;
  readonly node: Node | undefined;
  originOf(value: Node): Member[] | undefined;
}

/** The expressions for every record that a function makes, with no `node` for records that none shows. */
function resultsOf(source: Omit<Result, 'node'>, many: boolean, budget = { hops: MOST_HOPS }): Result[] {
  const { text } = source;
  const { node: fn, scopes } = text;
  const expand = (node: Node | undefined, several: boolean): Result[] => {
    const call = helperCall(text, node);
    if (call && budget.hops-- > 0) {
      const inCaller = (value: Node) => {
        const [parameter, ...path] = originOf(call.helper, value) ?? [];
        const given = call.args[parameter as number];
        const origin = given && source.originOf(given);
        return origin && [...origin, ...path];
      };
      return resultsOf({ text: call.helper, originOf: inCaller }, several, budget);
    }
    if (!several) return [{ ...source, node }];
    const items = node?.type === 'ArrayExpression' ? node.elements.flatMap(branchesOf) : [undefined];
    return items.flatMap((item) => expand(item, false));
  };

  const own = scopes.nodes.filter((node) => scopes.around(node, isFunction) === fn);
  if (fn.async || (fn.generator && !many)) return expand(undefined, false);
  if (fn.generator) {
    const yields = own.filter((node) => node.type === 'YieldExpression');
    return yields.flatMap(({ delegate, argument }) => branchesOf(argument).flatMap((node) => expand(node, delegate)));
  }
  let returned = branchesOf(fn.body);
  if (fn.body.type === 'BlockStatement') {
    returned = own.flatMap((node) => (node.type === 'ReturnStatement' ? branchesOf(node.argument) : []));
    if (fn.body.body.at(-1)?.type !== 'ReturnStatement') returned.push(undefined);
  }
  return returned.flatMap((node) => expand(node, many));
}

export function literalOf(text: FunctionText, node: Node | undefined): Literal | undefined {
  const members = new Map<Member, Node>();
  if (node?.type === 'ArrayExpression' && node.elements.length <= WIDEST_TUPLE) {
    for (const element of node.elements) {
      if (!element || element.type === 'SpreadElement') return undefined;
      members.set(members.size, element);
    }
    return { shape: { kind: 'array', length: members.size }, members };
  }
  if (node?.type !== 'ObjectExpression') return undefined;
  for (const property of node.properties) {
    if (property.type !== 'Property' || property.kind !== 'init' || property.method) return undefined;
    const name = text.memberName(property);
    if (name === undefined || name === '__proto__' || members.has(String(name))) return undefined;
    members.set(String(name), property.value);
  }
  // An object lists names that look like indexes first.
  return { shape: { kind: 'object', fields: Object.keys(Object.fromEntries(members)) }, members };
}

/** Where a value comes from: a parameter's place, then the members that lead from it to the value. */
export function originOf(text: FunctionText, node: Node, hops = 0): Member[] | undefined {
  const within = (holder: Member[] | undefined, member: Member | undefined) =>
    holder && member !== undefined ? [...holder, member] : undefined;
  if (node.type === 'MemberExpression') return within(originOf(text, node.object, hops), text.memberName(node));
  if (hops > MOST_HOPS) return undefined;
  const call = helperCall(text, node);
  const result = call && soleResult(call.helper.node);
  if (result && !call.helper.node.generator) {
    const [parameter, ...path] = originOf(call.helper, result, hops + 1) ?? [];
    const given = call.args[parameter as number];
    const origin = given && originOf(text, given, hops + 1);
    return origin && [...origin, ...path];
  }
  const variable = text.scopes.variableOf(node);
  if (!variable || variable.reassigned) return undefined;

  const boundTo = (pattern: Node): Member[] | undefined => {
    const outer = text.scopes.parentOf(pattern);
    if (outer === text.node) {
      const place = (text.node.params as Node[]).indexOf(pattern);
      return place < 0 ? undefined : [place];
    }
    if (outer?.type === 'Property') return within(boundTo(text.scopes.parentOf(outer) as Node), text.memberName(outer));
    if (outer?.type === 'ArrayPattern') return within(boundTo(outer), (outer.elements as unknown[]).indexOf(pattern));
    if (outer?.type !== 'VariableDeclarator' || !outer.init) return undefined;
    // A `var` can be read before it is set.
    const declaration = text.scopes.parentOf(outer);
    const hoisted = declaration?.type === 'VariableDeclaration' && declaration.kind === 'var';
    return hoisted ? undefined : originOf(text, outer.init, hops + 1);
  };
  return boundTo(variable.declarations[0]);
}

/**
 * The shape of a function's results, and the members that they take over. `inputs` has, for each parameter, the input
 * whose record it is, provided that nothing can change that record.
 */
export function describeResults(
  text: FunctionText,
  many: boolean,
  inputs: readonly (number | undefined)[],
): Pick<FunctionFacts, 'returns' | 'forwards'> {
  const results = resultsOf({ text, originOf: (value) => originOf(text, value) }, many);
  const literals = results.map((result) => literalOf(result.text, result.node));
  if (literals.length === 0 || !literals.every((literal) => literal !== undefined))
    return { returns: null, forwards: [] };

  const sourceOf = (result: Result, value: Node | undefined) => {
    const [parameter, from, deeper] = (value && result.originOf(value)) ?? [];
    const input = inputs[parameter as number];
    return input === undefined || from === undefined || deeper !== undefined ? undefined : { input, from };
  };
  const [{ shape, members }] = literals;
  const forwards = [...members.keys()].flatMap((to) => {
    const [first, ...others] = literals.map((literal, i) => sourceOf(results[i], literal.members.get(to)));
    const always = first && others.every((other) => other?.input === first.input && other.from === first.from);
    return always ? [{ ...first, to }] : [];
  });
  return { returns: literals.every((literal) => sameShape(literal.shape, shape)) ? shape : null, forwards };
}
