// Array methods give their callbacks an index, and sort by a comparator. Here such a parameter would be undefined.
import { useOfParameter } from '@millrace/compiler';
import { describeOperator, isPlainObject, type LogicalNode, MillraceError, type UserFunction } from '@millrace/core';

const INDEX_CURE = 'To number the records, put zipWithIndex() before it, which gives [record, index] pairs.';
const ORDER_CURE =
  "Give what to order by, such as 'price' or (r) => r.price. Use desc('price') to turn it round, and an array for several.";

function refuse({ site }: LogicalNode, problem: string): never {
  const operator = describeOperator(site);
  throw new MillraceError('BAD_OPTION', `${operator} ${problem}`, { operator });
}

/** A function that is written in the call has no name, or that of the field that it is written for. */
const isInline = (fn: UserFunction, field?: string) => fn.name === '' || fn.name === field;

/** `isGiven` says that the engine passes something there, such as broadcast sets, though never a number. */
function checkNoIndex(node: LogicalNode, fn: UserFunction, position: number, isGiven: boolean, field?: string): void {
  const inline = isInline(fn, field);
  const use = useOfParameter(fn, position, !inline);
  if (!use || !(use.computed || (inline && (use.tested || !isGiven)))) return;
  refuse(node, `gives its function no index, so '${use.text}' cannot be used as one. ${INDEX_CURE}`);
}

function checkNoComparator(node: LogicalNode, fn: UserFunction): void {
  const use = useOfParameter(fn, 1, !isInline(fn));
  // A collator's `compare` has no text, and no name either.
  const isNative = fn.length === 2 && /^$|compare/i.test(fn.name) && String(fn).endsWith('[native code] }');
  if (isNative || use?.weighed || (use && isInline(fn))) refuse(node, `takes no comparator (a, b). ${ORDER_CURE}`);
}

/** Finds the selectors among a node's own settings. `name` is the last one that was passed on the way down. */
function checkSelectors(node: LogicalNode, part: unknown, name?: string): void {
  if (Array.isArray(part)) {
    const field = typeof part[0] === 'string' ? part[0] : name;
    for (const each of part) checkSelectors(node, each, field);
  } else if (isPlainObject(part) && part.kind === 'function') {
    if (name === 'by') checkNoComparator(node, part.fn as UserFunction);
    checkNoIndex(node, part.fn as UserFunction, 1, false, name);
  } else if (isPlainObject(part) && (part === (node as object) || !('site' in part))) {
    for (const [key, value] of Object.entries(part)) {
      if (key !== 'parts' || !Array.isArray(part.names)) checkSelectors(node, value, key);
      else for (const [i, field] of part.names.entries()) checkSelectors(node, (value as unknown[])[i], field);
    }
  }
}

/** Throws for a function that is written as an array method's callback, and would give a wrong result in silence. */
export function checkArrayHabits(nodes: readonly LogicalNode[]): void {
  for (const node of nodes) {
    if (node.kind === 'map' || node.kind === 'filter' || node.kind === 'flatMap') {
      checkNoIndex(node, node.fn, 1, node.broadcasts.length > 0);
    } else if (node.kind === 'mapAsync') checkNoIndex(node, node.fn, 1, true);
    else if (node.kind === 'reduce') checkNoIndex(node, node.fn, 2, false);
    if (node.kind !== 'source') checkSelectors(node, node);
  }
}
