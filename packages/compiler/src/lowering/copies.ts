import {
  type Copies,
  choicesOf,
  type Expression,
  type FunctionRole,
  inputsFirst,
  type Member,
  operandsOf,
  pathOf,
} from '@millrace/core';
import { unknownIn } from './lower.ts';

/** The records that a `flatMap` gives. */
function itemsOf(list: Expression): Expression[] {
  return choicesOf(list).flatMap((each) => {
    if (each.kind === 'array') return each.items.flatMap(choicesOf);
    return each.kind === 'each' && each.op === 'map'
      ? choicesOf(each.body)
      : [{ kind: 'unknown', why: '', uses: [each] }];
  });
}

const COPYING_FUNCTIONS = /^(Array\.of|Object\.(assign|entries|freeze|fromEntries|values))$/;
const LIST_METHODS = /^(filter|find|findLast|flat|toReversed|toSorted)$/;
const LIST_OR_TEXT_METHODS = /^(at|concat|slice)$/;

/** The operands whose values may be inside an expression's. Most functions that are handed a number compute with it. */
function carriers(expression: Expression): readonly Expression[] {
  switch (expression.kind) {
    case 'unary':
    case 'binary':
    case 'template':
      return [];
    case 'call':
      return expression.callee.kind === 'builtIn' && COPYING_FUNCTIONS.test(expression.callee.name)
        ? expression.args
        : [];
    case 'method': {
      const { name, of, args } = expression;
      if (LIST_METHODS.test(name)) return [of];
      // Only whole fields are checked, so text that is cut must not be blamed for a decimal beside it in an object.
      const isList = of.kind === 'array' || pathOf(of)?.length === 1;
      return isList && LIST_OR_TEXT_METHODS.test(name) ? [of, ...(name === 'concat' ? args : [])] : [];
    }
    case 'member':
      return expression.name === 'length' || expression.of.kind === 'method' ? [] : [expression.of];
    default:
      return operandsOf(expression);
  }
}

/** The paths in the record whose values may end up inside an expression's value. */
function carriedBy(expression: Expression, seen: Set<Expression>): Member[][] {
  return choicesOf(expression).flatMap((each) => {
    if (seen.has(each)) return [];
    seen.add(each);
    const path = pathOf(each);
    if (path) return [path];
    return carriers(each).flatMap((part) => carriedBy(part, seen));
  });
}

function escapes(expression: Expression): boolean {
  const takers = ['call', 'new', 'closure', 'unknown', 'method'];
  const holdsRecord = (part: Expression): boolean =>
    choicesOf(part).some((each) => {
      if (each.kind === 'object' || each.kind === 'array' || each.kind === 'rest')
        return operandsOf(each).some(holdsRecord);
      return pathOf(each)?.length === 0;
    });
  return inputsFirst([expression], operandsOf).some(
    (part) => takers.includes(part.kind) && operandsOf(part).some(holdsRecord),
  );
}

/** Finds where in its result a function may have put the values of its record. */
export function copiesOf(expression: Expression, role: FunctionRole): Copies {
  const values: Copies['values'][number][] = [];
  const buried: Member[][] = [];
  const seen = new Set<Expression>();
  const put = (value: Expression, place: Omit<Copies['values'][number], 'from'>) => {
    for (const choice of choicesOf(value)) {
      const from = pathOf(choice);
      if (from) values.push({ ...place, from });
      else buried.push(...carriedBy(choice, seen));
    }
  };
  const add = (record: Expression, except: readonly string[]) => {
    if (record.kind === 'array') for (const [to, item] of record.items.entries()) put(item, { to });
    else if (record.kind === 'rest') for (const each of choicesOf(record.of)) add(each, [...except, ...record.without]);
    else if (record.kind !== 'object') put(record, { except });
    else {
      for (const [i, { name, value }] of record.entries.entries()) {
        const later = [...except, ...record.entries.slice(i + 1).flatMap((entry) => entry.name ?? [])];
        if (name === undefined) for (const each of choicesOf(value)) add(each, later);
        else if (!later.includes(name)) put(value, { to: name });
      }
    }
  };
  if (role === 'filter') return { values: [{ from: [] }], buried, escapes: false };
  if (role === 'selector') put(expression, {});
  else for (const record of role === 'flatMap' ? itemsOf(expression) : choicesOf(expression)) add(record, []);
  // Code that is not understood may have kept any field under its name.
  const isLost = role !== 'selector' && escapes(expression);
  if (isLost || (role !== 'selector' && unknownIn(expression) && values.length === 0)) values.push({ from: [] });
  return { values, buried, escapes: isLost };
}
