import { placeRead } from '@millrace/compiler';
import {
  type Aggregator,
  type Edit,
  eitherType,
  type FunctionFacts,
  inputOf,
  inputsFirst,
  keyNames,
  type Member,
  memberAt,
  type Selector,
  StrictMap,
  sameShape,
  sameType,
  TYPES,
  type WindowFunction,
} from '@millrace/core';
import {
  type AnyJoin,
  givesLeftRecords,
  mayBeMissing,
  type Operator,
  type OperatorOf,
  sharedKeyFields,
} from '../operators.ts';
import {
  type ColumnType,
  columnOf,
  fieldsOf,
  learnFromSample,
  type RowType,
  rowsOfShape,
  rowsOfSource,
  UNKNOWN_COLUMN,
  UNKNOWN_ROWS,
  withPeers,
} from './columns.ts';
import { computedColumn, computedRows } from './computed-types.ts';
import { ExpressionTypes } from './expression-types.ts';
import type { FunctionCatalog } from './function-catalog.ts';
import { joinResults } from './join-results.ts';
import { likelyColumn, likelyResult, likelyRows } from './likely-types.ts';
import { typeOfAggregate } from './result-types.ts';

/** Follows what is known of the records from the sources through the operators. When unsure, it assumes nothing. */
export class RowTypes {
  readonly #functions: FunctionCatalog;
  readonly #known = new StrictMap<Operator, RowType>();

  /**
   * The same, but it also follows the columns that functions appear to copy. Checks and orders go by it, and nothing
   * that has to be sure.
   */
  readonly likely: RowTypes;
  readonly #computed: typeof computedColumn;

  constructor(functions: FunctionCatalog, isLikely = false) {
    this.#functions = functions;
    this.#computed = isLikely ? likelyColumn : computedColumn;
    this.likely = isLikely ? this : new RowTypes(functions, true);
  }

  of(operator: Operator): RowType {
    if (this.#known.has(operator)) return this.#known.of(operator);
    for (const next of inputsFirst([operator], (node) => (this.#known.has(node) ? [] : node.inputs))) {
      if (this.#known.has(next)) continue;
      const inputs = next.inputs.map((input) => this.#known.of(input));
      const rows = this.#infer(next, inputs);
      this.#known.set(next, this.likely === this ? this.#likelyRows(next, rows, inputs) : rows);
    }
    return this.#known.of(operator);
  }

  #likelyRows(operator: Operator, rows: RowType, inputs: readonly RowType[]): RowType {
    if (!('pivoted' in operator && operator.pivoted)) return likelyRows(operator, rows, inputs, this.#functions);
    const cells = this.#known.of(inputOf(inputOf(operator)));
    return {
      ...UNKNOWN_ROWS,
      columns: new Map(operator.pivoted.map(([field, from]) => [field, columnOf(cells, from)])),
    };
  }

  /** The member that a selector gives. A function counts only where every record is known to have that member. */
  memberSelected(rows: RowType, selector: Selector): Member | undefined {
    if (selector.kind !== 'function') return memberAt(selector);
    const place =
      rows.shape && !selector.parsed && placeRead(this.#functions.facts(selector.fn, 'selector'), rows.shape);
    return place ? memberAt(place) : undefined;
  }

  selected(rows: RowType, selector: Selector): ColumnType {
    if (selector.kind === 'parsed') return { type: selector.type };
    if (selector.kind === 'function' && selector.parsed) return UNKNOWN_COLUMN;
    if ((selector.kind === 'record' || selector.kind === 'cells') && rows.value) return rows.value;
    const member = this.memberSelected(rows, selector);
    if (member !== undefined || selector.kind !== 'function') return columnOf(rows, member);
    const { compiled } = this.#functions.facts(selector.fn, 'selector');
    if ('expression' in compiled) return this.#computed(new ExpressionTypes(rows), compiled.expression);
    return (this.likely === this && likelyResult(selector.fn, rows, this.#functions)) || UNKNOWN_COLUMN;
  }

  #infer(operator: Operator, inputs: readonly RowType[]): RowType {
    const [input = UNKNOWN_ROWS, second = UNKNOWN_ROWS] = inputs;
    switch (operator.kind) {
      case 'scan':
        return rowsOfSource(operator.facts);
      case 'map': {
        const facts = this.#functions.facts(operator.fn, 'map');
        const returned = returnedRows(facts, inputs);
        return 'expression' in facts.compiled
          ? computedRows(facts.compiled.expression, input, returned, this.#computed)
          : returned;
      }
      case 'flatMap':
      case 'mapPartition':
      case 'mapGroup':
      case 'reduceGroup':
      case 'combineGroup':
        return returnedRows(this.#functions.of(operator), inputs);
      case 'coGroup':
        if (operator.verb === 'except' || operator.verb === 'intersect') return input;
        return returnedRows(this.#functions.of(operator), inputs);
      case 'reduce':
        // A group of one record is passed on without a call of the function.
        return eitherOf([input, returnedRows(this.#functions.of(operator), inputs)]);
      case 'join':
      case 'cross': {
        const { kind, fn } = operator;
        if (kind === 'join' && givesLeftRecords(operator)) return input;
        if (fn) {
          const facts = this.#functions.facts(fn, 'join');
          return returnedRows(
            kind === 'join' && operator.type === 'inner' ? joinResults(facts, inputs) : facts,
            inputs,
          );
        }
        return kind === 'join' ? mergedRows(operator, input, second) : PAIRS;
      }
      case 'asOfJoin':
        return mergedRows(operator, input, second);
      case 'zipWithIndex':
        return PAIRS;
      case 'project':
        return this.#edited(input, operator.edit);
      case 'aggregate':
        return this.#aggregated(input, operator);
      case 'window':
        return withColumns(
          input,
          operator.functions.map(({ name, fn }) => [name, this.#windowed(input, fn)]),
        );
      case 'union':
        return unionOf(inputs);
      case 'loop':
        return eitherOf([this.#known.of(inputOf(inputOf(operator))), second]);
      case 'mapAsync':
      case 'batch':
      case 'pipe':
      case 'variable':
        return UNKNOWN_ROWS;
      default:
        return input;
    }
  }

  #edited(input: RowType, edit: Edit<Selector>): RowType {
    if (edit.kind === 'select') {
      const members: readonly Member[] = edit.fields;
      if (new Set(members).size < members.length) return UNKNOWN_ROWS;
      const fields = members.filter((member) => typeof member === 'string');
      const { length } = members;
      const shape =
        fields.length === length ? ({ kind: 'object', fields } as const) : ({ kind: 'array', length } as const);
      return rowsOfShape(shape, (_, at) => columnOf(input, members[at]));
    }
    if (edit.kind === 'derive')
      return withColumns(
        input,
        edit.fields.map(([name, value]) => [name, this.selected(input, value)]),
      );
    if (edit.kind === 'rename' && edit.names.every(([from, to]) => from === to)) return input;
    const { columns, closed } = learnFromSample(input);
    let edited = [...columns];
    if (edit.kind === 'drop') edited = edited.filter(([member]) => !edit.fields.includes(member as string));
    else {
      const names = new Map<Member, string>(edit.names);
      edited = edited.map(([member, column]) => [names.get(member) ?? member, column]);
      if (!closed || new Map(edited).size < edited.length) return UNKNOWN_ROWS;
    }
    return objectRows(input, edited);
  }

  #aggregated(input: RowType, { grouped: { key }, aggregators }: OperatorOf<'aggregate'>): RowType {
    const names = keyNames(key);
    const keys = key.parts.map((part) => this.selected(input, part));
    const columns = [
      ...(names ? keys : [(key.form === 'single' && keys[0]) || UNKNOWN_COLUMN]),
      ...aggregators.map(({ aggregator }) => this.#result(input, aggregator)),
    ];
    const fields = [...(names ?? ['key']), ...aggregators.map(({ name }) => name)];
    if (new Set(fields).size < fields.length) return UNKNOWN_ROWS;
    return rowsOfShape({ kind: 'object', fields }, (_, at) => columns[at] ?? UNKNOWN_COLUMN);
  }

  #windowed(input: RowType, fn: WindowFunction<Selector, unknown>): ColumnType {
    if (fn.kind === 'running') return this.#result(input, fn.aggregator);
    return 'of' in fn ? oneOf(this.selected(input, fn.of)) : { type: TYPES.int64 };
  }

  #result(input: RowType, aggregator: Aggregator<Selector, unknown>): ColumnType {
    const selected = 'of' in aggregator && aggregator.of ? this.selected(input, aggregator.of) : UNKNOWN_COLUMN;
    if (CHOOSING.includes(aggregator.kind)) return oneOf(selected);
    const type = typeOfAggregate(aggregator.kind, selected.type);
    return aggregator.kind === 'list' && this.likely === this ? { type, item: selected } : { type };
  }
}

/** The aggregators whose result is one of the values. */
const CHOOSING = ['min', 'max', 'first', 'last'];

/** One of a column's values, or null where there is none to take. */
function oneOf(column: ColumnType): ColumnType {
  return column.origin ? { ...column, hasGaps: true } : { type: column.type };
}

type Columns = readonly (readonly [Member, ColumnType])[];

/** Objects that were made from `input`'s, and have these columns in place of its known ones. */
function objectRows(input: RowType, given: Columns): RowType {
  const { closed, source, peers } = learnFromSample(input);
  const columns = new Map(given);
  const shape = fieldsOf(input) && ({ kind: 'object', fields: [...columns.keys()].map(String) } as const);
  return { shape, columns, closed, source, peers };
}

function withColumns(input: RowType, added: Columns): RowType {
  return objectRows(input, [...learnFromSample(input).columns, ...added]);
}

const PAIRS = rowsOfShape({ kind: 'array', length: 2 }, () => UNKNOWN_COLUMN);

function returnedRows(
  { returns, forwards }: Pick<FunctionFacts, 'returns' | 'forwards'>,
  inputs: readonly RowType[],
): RowType {
  return rowsOfShape(returns, (member) => {
    const forward = forwards.find(({ to }) => to === member);
    return forward ? columnOf(inputs[forward.input] ?? UNKNOWN_ROWS, forward.from) : UNKNOWN_COLUMN;
  });
}

/** Records of any of these types. */
function eitherOf(types: readonly RowType[]): RowType {
  const [first = UNKNOWN_ROWS] = types;
  const { shape } = first;
  if (types.every((rows) => rows === first)) return first;
  if (shape === null || !types.every((rows) => rows.shape !== null && sameShape(rows.shape, shape)))
    return UNKNOWN_ROWS;
  return rowsOfShape(shape, (member) => eitherColumn(types.map((rows) => columnOf(rows, member))));
}

function eitherColumn(all: readonly ColumnType[]): ColumnType {
  const type = all.map((each) => each.type).reduce(eitherType);
  if (type.kind !== 'any') return { ...withPeers(all), type, hasGaps: true };
  return { type, mixes: [...new Set(all.flatMap((column) => column.mixes ?? column))] };
}

/** Where the inputs' records differ, it may still be known which members none of them has. */
function unionOf(inputs: readonly RowType[]): RowType {
  const alike = eitherOf(inputs);
  if (alike !== UNKNOWN_ROWS) return alike;
  const known = inputs.map(learnFromSample);
  if (!known.every(({ closed }) => closed)) return UNKNOWN_ROWS;
  const members = new Set(known.flatMap(({ columns }) => [...columns.keys()]));
  const columns = [...members].map((member): [Member, ColumnType] => {
    const { mixes } = eitherColumn(known.flatMap((rows) => rows.columns.get(member) ?? []));
    return [member, mixes ? { type: TYPES.any, mixes } : UNKNOWN_COLUMN];
  });
  return { shape: null, columns: new Map(columns), closed: true };
}

/** For each of the right side's own fields, its name in a merged row. */
export function mergedNames(join: AnyJoin, left: readonly string[], right: readonly string[]) {
  const shared = sharedKeyFields(join);
  const own = right.filter((field) => !shared.includes(field));
  const taken = new Set(left);
  return new Map(own.map((field) => [field, taken.has(field) ? field + join.suffix : field]));
}

function mergedRows(join: AnyJoin, left: RowType, right: RowType): RowType {
  const [leftFields, rightFields] = [fieldsOf(left), fieldsOf(right)];
  if (leftFields === null || rightFields === null) return UNKNOWN_ROWS;
  const joined = (side: number, field: string): ColumnType => {
    const column = columnOf(side === 0 ? left : right, field);
    return mayBeMissing(join, side) ? { ...column, hasGaps: true } : column;
  };
  const columns = new Map<Member, ColumnType>(leftFields.map((field) => [field, joined(0, field)]));
  for (const field of join.type === 'right' || join.type === 'full' ? sharedKeyFields(join) : []) {
    const [own, other] = [columnOf(left, field), columnOf(right, field)];
    if (!sameType(own.type, other.type)) columns.set(field, { type: eitherType(own.type, other.type) });
  }
  for (const [field, name] of mergedNames(join, leftFields, rightFields)) columns.set(name, joined(1, field));
  return { shape: { kind: 'object', fields: [...columns.keys()].map(String) }, columns, closed: true };
}
