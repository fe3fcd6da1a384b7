import { type Edit, type Member, memberNamed, membersOf, type Selector, type UserFunction } from '@millrace/core';
import type { RowType } from '../analysis/columns.ts';
import type { FunctionCatalog } from '../analysis/function-catalog.ts';
import type { RowTypes } from '../analysis/row-types.ts';
import { readsBesideSpread } from '../analysis/spreads.ts';
import type { UnseenFields } from '../analysis/unseen-fields.ts';
import { aggregatorsOf, givesLeftRecords, type Operator, selectorsOf } from '../operators.ts';

/** The members of a set's records that something reads later; null for the whole record. */
export type Needs = readonly Member[] | null;

/**
 * Works out, from the sinks down, what is needed of each operator's output. A scan reads only that, and the rest is
 * dropped before records are sorted or shuffled. `operators` come after their inputs.
 */
export function neededMembers(
  operators: readonly Operator[],
  roots: readonly Operator[],
  functions: FunctionCatalog,
  types: RowTypes,
  unseen: UnseenFields,
): Map<Operator, Needs> {
  const wanted = new Map<Operator, Needs[]>(roots.map((root) => [root, [null]]));
  const needed = new Map<Operator, Needs>();
  for (const operator of operators.toReversed()) {
    const watched = (operator.kind === 'scan' && unseen.get(operator.facts)?.map(({ field }) => field)) || [];
    const needs = fitTo(types.of(operator), allOf([...(wanted.get(operator) ?? []), watched]));
    needed.set(operator, needs);
    for (const [at, input] of operator.inputs.entries()) {
      const selected = selectorsOf(operator, at).map((selector) => readBy(selector, functions));
      const passed = needsOfInput(operator, at, needs ?? knownMembers(types.of(operator), operator), functions);
      const list = wanted.get(input) ?? [];
      list.push(passed, ...selected);
      wanted.set(input, list);
    }
  }
  return needed;
}

/** After an edit, "the whole record" is a list of fields, which may be fewer than the input has. */
function knownMembers({ shape }: RowType, operator: Operator): Needs {
  return operator.kind === 'project' && operator.edit.kind === 'drop' && shape ? membersOf(shape) : null;
}

function allOf(needs: readonly Needs[]): Needs {
  return needs.includes(null) ? null : [...new Set(needs.flatMap((members) => members ?? []))];
}

function readBy(selector: Selector, functions: FunctionCatalog): Needs {
  if (selector.kind === 'function') return functions.facts(selector.fn, 'selector').reads[0] ?? null;
  const member = memberNamed(selector);
  return member === undefined ? null : [member];
}

/** A function may read `length` or `[0]` from a string or an array, which are not fields that could be kept alone. */
function fitTo({ shape }: RowType, needs: Needs): Needs {
  if (needs === null || shape?.kind === 'value') return null;
  if (shape === null) return needs.some((member) => /^(\d+|length|size)$/.test(String(member))) ? null : needs;
  if (shape.kind === 'array' && needs.some((member) => typeof member === 'string')) return null;
  const names = new Set(needs.map(String));
  const kept = membersOf(shape).filter((member) => names.has(String(member)));
  return kept.length < membersOf(shape).length ? kept : null;
}

/** What an operator needs of an input, beside its keys and orders. */
export function needsOfInput(operator: Operator, input: number, needs: Needs, functions: FunctionCatalog): Needs {
  const reads = (kind: Parameters<FunctionCatalog['of']>[0]['kind'], fn: UserFunction): Needs =>
    functions.of({ kind, fn }).reads[input] ?? null;
  const throughSpread = (kind: 'map' | 'join', fn: UserFunction): Needs =>
    allOf([needs, readsBesideSpread(functions.facts(fn, kind), kind === 'join' ? input : undefined) ?? null]);
  if ('broadcasts' in operator && input > 0) return null;
  switch (operator.kind) {
    case 'filter':
      return allOf([needs, reads('filter', operator.fn)]);
    case 'reduce': {
      const { compiled } = functions.of(operator);
      // The fields that it passes on without naming them are needed only if something reads them later.
      const named = 'reduce' in compiled && compiled.reduce.shape.kind === 'object' && compiled.reduce.shape.fields;
      return allOf([needs, named || reads('reduce', operator.fn)]);
    }
    case 'map':
      return reads('map', operator.fn) ?? throughSpread('map', operator.fn);
    case 'flatMap':
    case 'mapPartition':
    case 'mapGroup':
    case 'reduceGroup':
    case 'combineGroup':
    case 'coGroup':
      return reads(operator.kind, operator.fn);
    case 'cross':
      return operator.fn ? reads('cross', operator.fn) : null;
    case 'asOfJoin':
    case 'join': {
      if (givesLeftRecords(operator)) return input === 0 ? needs : [];
      if (operator.fn) return reads('join', operator.fn) ?? throughSpread('join', operator.fn);
      // `x_right` is only called that as long as both sides still have `x`.
      const { suffix } = operator;
      const suffixed = needs?.map(String).filter((name) => suffix !== '' && name.endsWith(suffix)) ?? [];
      return allOf([needs, suffixed.map((name) => name.slice(0, -suffix.length))]);
    }
    case 'aggregate':
    case 'window': {
      const added = operator.kind === 'window' && operator.functions.map(({ name }) => name);
      const passed = added ? (needs?.filter((member) => !added.includes(String(member))) ?? null) : [];
      const custom = aggregatorsOf(operator).filter((aggregator) => aggregator.kind === 'custom');
      return allOf([passed, ...custom.map(({ add }) => functions.facts(add, 'add').reads[0] ?? null)]);
    }
    case 'project':
      return needsOfEdit(operator.edit, needs);
    case 'sample':
    case 'sortByPlace':
      return operator.byValue ? null : needs;
    case 'mapAsync':
    case 'batch':
    case 'pipe':
    case 'zipWithIndex':
    case 'variable':
    case 'loop':
      return null;
    default:
      return needs;
  }
}

function needsOfEdit(edit: Edit<Selector>, needs: Needs): Needs {
  if (edit.kind === 'select') {
    const members: readonly Member[] = edit.fields;
    return members.filter((member) => typeof member === 'number' || (needs?.includes(member) ?? true));
  }
  if (needs === null || edit.kind === 'drop') return needs;
  if (edit.kind === 'derive') return needs.filter((member) => !edit.fields.some(([name]) => name === member));
  return [...needs, ...edit.names.flatMap(([from, to]) => (needs.includes(to) ? [from] : []))];
}
