import {
  type DataType,
  type Edit,
  type Expression,
  inputOf,
  inputsFirst,
  type Key,
  keyNames,
  operandsOf,
  resultOf,
  type Selector,
  sameType,
} from '@millrace/core';
import { isSafe } from '../analysis/cannot-throw.ts';
import { columnOf, fieldsOf, type RowType } from '../analysis/columns.ts';
import { ExpressionTypes, fieldRead, kindSeen } from '../analysis/expression-types.ts';
import type { FunctionCatalog } from '../analysis/function-catalog.ts';
import { joinResults } from '../analysis/join-results.ts';
import { mergedNames, type RowTypes } from '../analysis/row-types.ts';
import {
  aggregatorsOf,
  givesLeftRecords,
  mayBeMissing,
  type Operator,
  type OperatorOf,
  selectorsOf,
  sharedKeyFields,
} from '../operators.ts';
import { type FieldValue, readOf, substituted } from './tests.ts';

/** A way to push a predicate through an operator to one of its inputs, with the same result. */
export interface Passage {
  readonly input: number;
  /** What a field is, in terms of the input's record. */
  readonly fieldValue: FieldValue;
  /** Set if some of those are keys, and so only equal to the field, as 0 is to -0. */
  readonly byKey?: boolean;
}

/** A computed field is not put in a test's place if it has more parts than this. */
const MOST_SUBSTITUTED = 32;

/** A test in terms of a passage's input. */
export function translated(test: Expression, { fieldValue, byKey }: Passage): Expression | undefined {
  const seesSignOfZero = (part: Expression) =>
    part.kind === 'binary'
      ? part.op === '/' || part.op === '**'
      : part.kind === 'builtIn' && /atan2|pow|Object/.test(part.name);
  return byKey && inputsFirst([test], operandsOf).some(seesSignOfZero) ? undefined : substituted(test, fieldValue);
}

/** Whether equal keys of these types look the same to a function, unlike `5` and `5n`. */
function lookAlike(a: DataType, b: DataType): boolean {
  if (kindSeen(a) === 'unknown') return false;
  return sameType(a, b) || (a.kind === 'integer' && b.kind === 'integer' && a.bigint === b.bigint);
}

/** Finds the passages through each kind of operator. One with effects has none, since it would see fewer records. */
export class Passages {
  readonly #functions: FunctionCatalog;
  readonly #types: RowTypes;

  constructor(functions: FunctionCatalog, types: RowTypes) {
    this.#functions = functions;
    this.#types = types;
  }

  isPure(operator: Operator): boolean {
    const functions = this.#functions;
    const selectors = operator.inputs.slice(0, 2).flatMap((_, input) => selectorsOf(operator, input));
    const called = [
      ...selectors.flatMap((part) => (part.kind === 'function' ? part.fn : [])),
      ...aggregatorsOf(operator).flatMap((each) =>
        each.kind === 'custom' ? [each.init, each.add, each.merge, each.finish ?? each.init] : [],
      ),
      ...('fn' in operator && operator.fn ? [operator.fn] : []),
    ];
    return called.every((fn) => functions.isPure(fn));
  }

  /** A union is not among these, since a test has to go to all its inputs. */
  of(operator: Operator): Passage[] {
    if (operator.inputs.length === 0 || !this.isPure(operator)) return [];
    const rows = this.#types.of(inputOf(operator));
    const one = (fieldValue: FieldValue, byKey = false) => (fieldsOf(rows) ? [{ input: 0, fieldValue, byKey }] : []);
    switch (operator.kind) {
      case 'filter':
      case 'sort':
      case 'sortPartition':
      case 'partitionByHash':
      case 'partitionByRange':
        return [{ input: 0, fieldValue: readOf }];
      case 'project':
        return one((name) => this.#edited(operator.edit, name, rows));
      case 'map': {
        const { compiled } = this.#functions.facts(operator.fn, 'map');
        // A map may be there to refuse bad records, and must then see them all.
        if (!('expression' in compiled) || !isSafe(compiled.expression, new ExpressionTypes(rows))) return [];
        return one((name) => mapped(resultOf(compiled.expression), name, rows));
      }
      case 'aggregate':
        return fieldsOf(this.#types.of(operator))
          ? one((name) => this.#groupKey(operator.grouped.key, name, rows), true)
          : [];
      case 'distinct':
        return one((name) => this.#keyField(operator.key, name, rows), true);
      case 'best':
      case 'first':
        return one((name) => this.#keyField(operator.grouped.key, name, rows), true);
      case 'window': {
        const isAdded = (name: string) => operator.functions.some((added) => added.name === name);
        return one((name) => (isAdded(name) ? undefined : this.#keyField(operator.grouped.key, name, rows)), true);
      }
      case 'join':
        return this.sidesOf(operator).filter(({ input }) => !mayBeMissing(operator, input));
      default:
        return [];
    }
  }

  /** Which fields of a join's result come from which side, where it has that side. */
  sidesOf(join: OperatorOf<'join'>): Passage[] {
    // A loop's solution is looked up in its table, which a filter would be in the way of.
    if (givesLeftRecords(join)) return inputOf(join).kind === 'variable' ? [] : [{ input: 0, fieldValue: readOf }];
    const [left, right] = join.inputs.map((input) => fieldsOf(this.#types.of(input)));
    if (!left || !right) return [];
    const origins = [new Map<string, string>(), new Map<string, string>()];
    if (join.fn) {
      if (join.type !== 'inner') return [];
      const sides = join.inputs.map((input) => this.#types.of(input));
      const { forwards, cannotThrow } = joinResults(this.#functions.facts(join.fn, 'join'), sides);
      // A function that may throw must see all the pairs.
      if (!cannotThrow) return [];
      for (const { input, from, to } of forwards) origins[input].set(String(to), String(from));
    } else {
      // Where the left side is missing, a key that both sides have is the right side's.
      const unsure = mayBeMissing(join, 0) ? sharedKeyFields(join) : [];
      for (const field of left) if (!unsure.includes(field)) origins[0].set(field, field);
      for (const [field, name] of mergedNames(join, left, right)) origins[1].set(name, field);
    }
    return origins.map((fields, input) => ({
      input,
      fieldValue: (name) => (fields.has(name) ? readOf(fields.get(name) as string) : undefined),
    }));
  }

  /** From the key fields of one side of a join to the other side's, unless that side's rows count without a match. */
  acrossKeys(join: OperatorOf<'join'>, from: number): Passage | undefined {
    const input = 1 - from;
    if (mayBeMissing(join, from) || (join.type === 'anti' && input === 0) || !this.isPure(join)) return undefined;
    const keys = [join.left, join.right].map(({ parts }, side) => {
      const rows = this.#types.of(inputOf(join, side));
      return parts.map((part) => {
        const member = fieldsOf(rows) ? this.#types.memberSelected(rows, part) : undefined;
        return { member, type: columnOf(rows, member).type };
      });
    });
    const fieldValue: FieldValue = (name) => {
      const at = keys[from].findIndex(({ member }) => member === name);
      return at >= 0 && lookAlike(keys[from][at].type, keys[input][at].type)
        ? readOf(String(keys[input][at].member))
        : undefined;
    };
    return { input, fieldValue, byKey: true };
  }

  #edited(edit: Edit<Selector>, name: string, rows: RowType): Expression | undefined {
    const own = rows.columns.has(name) ? readOf(name) : undefined;
    switch (edit.kind) {
      case 'select':
      case 'drop':
        return edit.fields.some((field) => field === name) === (edit.kind === 'select') ? own : undefined;
      case 'rename': {
        const sources = edit.names.filter(([, to]) => to === name).map(([from]) => from);
        const isKept = own && !edit.names.some(([from]) => from === name);
        if (sources.length === 0) return isKept ? own : undefined;
        return sources.length === 1 && !isKept ? readOf(sources[0]) : undefined;
      }
      case 'derive': {
        const derived = edit.fields.findLast(([field]) => field === name);
        return derived ? this.#selected(derived[1], rows) : own;
      }
    }
  }

  #selected(selector: Selector, rows: RowType): Expression | undefined {
    if (selector.kind !== 'function')
      return selector.kind === 'field' ? computed(readOf(selector.name), rows) : undefined;
    const { compiled } = this.#functions.facts(selector.fn, 'selector');
    return 'expression' in compiled ? computed(compiled.expression, rows) : undefined;
  }

  #groupKey(key: Key<Selector>, name: string, rows: RowType): Expression | undefined {
    const names = keyNames(key) ?? (key.form === 'single' ? ['key'] : []);
    return names.includes(name) ? this.#selected(key.parts[names.indexOf(name)], rows) : undefined;
  }

  #keyField({ parts }: Key<Selector>, name: string, rows: RowType): Expression | undefined {
    const isKey = parts.some((part) => part.kind === 'record' || this.#types.memberSelected(rows, part) === name);
    return isKey ? computed(readOf(name), rows) : undefined;
  }
}

/** A value that a test can work out for itself. Its type has to be known, since storing turns `undefined` into null. */
function computed(value: Expression, rows: RowType): Expression | undefined {
  const types = new ExpressionTypes(rows);
  const isSmall = inputsFirst([value], operandsOf).length <= MOST_SUBSTITUTED;
  return isSmall && types.kind(value) !== 'unknown' && isSafe(value, types) ? substituted(value, readOf) : undefined;
}

function mapped(result: Expression, name: string, rows: RowType): Expression | undefined {
  for (const { name: field, value } of result.kind === 'object' ? result.entries.toReversed() : []) {
    if (field === name) return fieldRead(value) === undefined ? computed(value, rows) : value;
    if (field !== undefined) continue;
    if (value.kind !== 'parameter') return undefined;
    if (rows.columns.has(name)) return readOf(name);
  }
  return undefined;
}
