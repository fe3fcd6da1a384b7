import { compose, isPlainObject, kindOf, recipeOf, type UserFunction } from '@millrace/core';
import { BUILT_INS, type BuiltInPath, builtInAt, pathOfBuiltIn } from './reading/built-ins.ts';
import { FunctionText } from './reading/function-text.ts';
import type { Node } from './reading/syntax.ts';

/** A function as cloneable data, from which any thread can make one that behaves the same. */
export type ShippedFunction =
  | { readonly kind: 'text'; readonly source: string; readonly strict: boolean }
  | { readonly kind: 'built-in'; readonly path: BuiltInPath }
  | { readonly kind: 'recipe'; readonly make: ShippedFunction; readonly args: readonly ShippedValue[] };

type ShippedValue =
  | ShippedFunction
  | { readonly kind: 'data'; readonly value: unknown }
  | { readonly kind: 'array' | 'set' | 'map' | 'object'; readonly items: readonly ShippedValue[] };

/** Its message says what holds a function on its thread. */
class Pinned extends Error {}

/** With `keepNames`, as under tsx, esbuild wraps inner functions in calls to this helper. */
const NAME_HELPER = '__name';
const nameHelper = (target: object, value: string) =>
  Object.defineProperty(target, 'name', { value, configurable: true });

function isNameHelper(value: unknown): boolean {
  return typeof value === 'function' && /\(\w+,\s*["']name["'],\s*\{\s*value/.test(String(value));
}

function checkFreeName(text: FunctionText, name: string, uses: readonly Node[]): void {
  const { scopes, closure } = text;
  if (name === NAME_HELPER && isNameHelper(closure?.get(name))) return;
  const hasArguments = (outer: Node) => outer.type === 'FunctionExpression' || outer.type === 'FunctionDeclaration';
  if (name === 'arguments' && uses.every((use) => scopes.around(use, hasArguments))) return;
  if (!closure) throw new Pinned(`it uses '${name}', and Node's inspector cannot show what that is`);
  if (closure.has(name) || !BUILT_INS.has(name)) throw new Pinned(`it uses '${name}' from outside`);
  const changes = (use: Node) => scopes.written.has(use) || scopes.written.has(scopes.parentOf(use) as Node);
  if (uses.some(changes)) throw new Pinned(`it changes '${name}'`);
}

function checkSelfContained(text: FunctionText): void {
  const { scopes, node: root } = text;
  const captured = [...scopes.free.keys()].find(
    (name) => !BUILT_INS.has(name) && ![NAME_HELPER, 'arguments'].includes(name),
  );
  if (captured !== undefined) throw new Pinned(`it uses '${captured}' from outside`);
  for (const [name, uses] of scopes.free) checkFreeName(text, name, uses);

  const inMethod = (node: Node) =>
    scopes.around(
      node,
      (outer) => outer.type === 'ClassBody' || (outer.type === 'Property' && outer.value.type === 'FunctionExpression'),
    );
  for (const node of scopes.nodes) {
    if (node.type === 'ThisExpression' && !inMethod(node)) throw new Pinned("it uses 'this'");
    if (node.type === 'Super' && !inMethod(node)) throw new Pinned("it uses 'super'");
    if (node.type === 'ImportExpression') throw new Pinned("it uses 'import'");
    if (node.type === 'MetaProperty') throw new Pinned(`it uses '${node.meta.name}.${node.property.name}'`);
  }
  // A function may call itself, but what has been attached to it stays behind.
  const isCalled = (use: Node) => {
    const user = scopes.parentOf(use);
    return user?.type === 'CallExpression' && user.callee === use;
  };
  if (root.id && !scopes.variableOf(root.id)?.reads.every(isCalled))
    throw new Pinned(`it uses '${root.id.name}' from outside`);
}

function ship(fn: UserFunction): ShippedFunction {
  const recipe = recipeOf(fn);
  if (recipe) return { kind: 'recipe', make: ship(recipe.make), args: recipe.args.map(shipValue) };
  const path = pathOfBuiltIn(fn);
  if (path) return { kind: 'built-in', path };
  const text = FunctionText.of(fn);
  if (!text) throw new Pinned('it is bound, native or tied to a class, so it has no text to send');
  checkSelfContained(text);
  return { kind: 'text', source: text.source, strict: text.strict };
}

function shipValue(value: unknown): ShippedValue {
  if (typeof value === 'function') return ship(value as UserFunction);
  if (Array.isArray(value)) return { kind: 'array', items: value.map(shipValue) };
  if (value instanceof Set) return { kind: 'set', items: [...value].map(shipValue) };
  if (value instanceof Map) return { kind: 'map', items: [...value].map(shipValue) };
  if (isPlainObject(value)) return { kind: 'object', items: Object.entries(value).map(shipValue) };
  if (kindOf(value) || value instanceof RegExp) return { kind: 'data', value };
  throw new Pinned(`it is made from an instance of ${Object(value).constructor?.name || 'a class'}`);
}

/** A function in a form that can go to another thread, or the reason why it has to stay on this one. */
export function shipFunction(fn: UserFunction): { shipped: ShippedFunction } | { pinned: string } {
  try {
    return { shipped: ship(fn) };
  } catch (error) {
    if (error instanceof Pinned) return { pinned: error.message };
    throw error;
  }
}

function reviveValue(shipped: ShippedValue): unknown {
  if (shipped.kind === 'data') return shipped.value;
  if (!('items' in shipped)) return reviveFunction(shipped);
  const items = shipped.items.map(reviveValue);
  if (shipped.kind === 'map') return new Map(items as [unknown, unknown][]);
  if (shipped.kind === 'object') return Object.fromEntries(items as [string, unknown][]);
  return shipped.kind === 'set' ? new Set(items) : items;
}

/** Makes the function that `shipFunction` described. */
export function reviveFunction(shipped: ShippedFunction): UserFunction {
  switch (shipped.kind) {
    case 'text':
      return new Function(NAME_HELPER, `${shipped.strict ? "'use strict';" : ''} return ${shipped.source};`)(
        nameHelper,
      );
    case 'built-in':
      return builtInAt(shipped.path) as UserFunction;
    case 'recipe':
      return compose(reviveFunction(shipped.make), ...shipped.args.map(reviveValue));
  }
}
