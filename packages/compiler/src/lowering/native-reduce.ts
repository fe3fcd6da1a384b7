import { type Member, type NativeReduce, type Shape, VALUE_SHAPE } from '@millrace/core';
import type { FunctionText } from '../reading/function-text.ts';
import { literalOf, originOf } from '../reading/results.ts';
import type { Node } from '../reading/syntax.ts';
import { OutsideSubset } from './subset.ts';

type Merge = NativeReduce['columns'][number];

/** How `value` merges the two records' `member`, or the records themselves if there is none. */
function mergeOf(text: FunctionText, value: Node, member: Member | undefined): Merge {
  const sideOf = (node: Node) => {
    const [parameter, ...path] = originOf(text, node) ?? [];
    const same = member === undefined ? path.length === 0 : path.length === 1 && path[0] === member;
    return same ? parameter : undefined;
  };
  const areBoth = (operands: readonly Node[]) => operands.map(sideOf).sort().join() === '0,1';
  if (sideOf(value) === 0) return 'left';
  if (sideOf(value) === 1) return 'right';
  if (value.type === 'BinaryExpression' && value.operator === '+' && areBoth([value.left, value.right])) {
    // Strings are joined in order, but only numbers are summed natively.
    return 'sum';
  }
  if (value.type === 'CallExpression' && areBoth(value.arguments)) {
    const callee = text.builtIn(value.callee);
    if (callee === 'Math.min' || callee === 'Math.max') return callee === 'Math.min' ? 'min' : 'max';
  }
  const what = member === undefined ? 'its result' : `'${member}'`;
  throw new OutsideSubset(`${what} is not kept, summed, or the Math.min or Math.max of both records`);
}

/** Whether destructuring finds only members that records of `shape` have, and so cannot throw or run a default. */
function onlyNames(text: FunctionText, pattern: Node, shape: Shape): boolean {
  if (pattern.type === 'ArrayPattern') {
    return shape.kind === 'array' && pattern.elements.every((each) => !each || each.type === 'Identifier');
  }
  if (pattern.type !== 'ObjectPattern') return pattern.type === 'Identifier';
  const isName = (each: Node) =>
    each.type === 'Property' && each.value.type === 'Identifier' && text.memberName(each) !== undefined;
  return shape.kind !== 'value' && pattern.properties.every(isName);
}

/** A `reduce` as one merge for each column. Throws `OutsideSubset` if it is anything else. */
export function nativeReduce(text: FunctionText): NativeReduce {
  const { body, params, async, generator } = text.node;
  const statements = body.type === 'BlockStatement' ? body.body : [];
  const last = statements.at(-1);
  const result = last?.type === 'ReturnStatement' ? last.argument : body;
  if (!result || async || generator) throw new OutsideSubset('it does not return a record');
  const literal = literalOf(text, result);
  const shape = literal?.shape ?? VALUE_SHAPE;

  const takesApart = (statement: Node) =>
    statement.type === 'VariableDeclaration' &&
    statement.declarations.every(
      ({ id, init }) => init && originOf(text, init)?.length === 1 && onlyNames(text, id, shape),
    );
  if (
    params.length > 2 ||
    !params.every((each) => onlyNames(text, each, shape)) ||
    !statements.slice(0, -1).every(takesApart)
  ) {
    throw new OutsideSubset('it does more than take two records apart and build a third');
  }
  if (!literal) {
    return { shape, columns: [mergeOf(text, result, undefined)] };
  }
  const members = shape.kind === 'object' ? shape.fields : [...literal.members.keys()];
  return { shape, columns: members.map((member) => mergeOf(text, literal.members.get(member) as Node, member)) };
}
