import { PURE_BUILT_INS, PURE_METHODS, PURE_STATICS } from './built-ins.ts';
import type { FunctionText } from './function-text.ts';
import { isFunction, type Node } from './syntax.ts';

const IMPURE_SYNTAX = new Set([
  'AwaitExpression',
  'ClassBody',
  'DebuggerStatement',
  'ImportExpression',
  'MetaProperty',
  'Super',
  'TaggedTemplateExpression',
  'ThisExpression',
]);

/** The value that a variable is declared with and keeps. */
function fixedValue(text: FunctionText, node: Node): Node | null | undefined {
  const variable = text.scopes.variableOf(node);
  if (!variable || variable.reassigned) return undefined;
  const [name] = variable.declarations;
  const declaration = text.scopes.parentOf(name);
  if (declaration?.type === 'FunctionDeclaration' && declaration.id === name) return declaration;
  return declaration?.type === 'VariableDeclarator' ? declaration.init : undefined;
}

/** Changing what the function itself has just made is no effect. */
function isOwn(text: FunctionText, node: Node): boolean {
  const { type } = fixedValue(text, node) ?? node;
  return type === 'ObjectExpression' || type === 'ArrayExpression' || type === 'NewExpression';
}

function isPureUse(text: FunctionText, name: string, use: Node): boolean {
  const user = text.scopes.parentOf(use);
  if (text.scopes.written.has(use)) return false;
  if (text.constants.has(name) || PURE_BUILT_INS.has(name)) return true;
  if (user?.type === 'NewExpression' && name === 'Date') {
    return user.callee === use && user.arguments.some(({ type }) => type !== 'SpreadElement');
  }
  if (user?.type !== 'MemberExpression' || user.object !== use) return false;
  const member = text.memberName(user);
  return name === 'Math' ? member !== undefined && member !== 'random' : PURE_STATICS.has(`${name}.${member}`);
}

function isPureCallee(text: FunctionText, callee: Node): boolean {
  // Free names have been judged already, and so has the body of every function in the text.
  if (text.freeName(callee) !== undefined) return true;
  if (callee.type !== 'MemberExpression') return isFunction(fixedValue(text, callee) ?? callee);
  if (text.freeName(callee.object) !== undefined || isOwn(text, callee.object)) return true;
  return PURE_METHODS.has(String(text.memberName(callee)));
}

/** Whether a function has no effects, and depends on nothing but its arguments. */
export function isPure(text: FunctionText): boolean {
  const { free, nodes, written } = text.scopes;
  return (
    !text.node.async &&
    [...free].every(([name, uses]) => uses.every((use) => isPureUse(text, name, use))) &&
    [...written].every((target) => target.type !== 'MemberExpression' || isOwn(text, target.object)) &&
    nodes.every((node) => ('callee' in node ? isPureCallee(text, node.callee) : !IMPURE_SYNTAX.has(node.type))) &&
    [...free.keys()].every((name) => text.constants.has(name) || text.meansBuiltIn(name))
  );
}
