// Follows a column's values where that is not certain, as through `id ?? 0` or a called function. What was inferred
// about the column then still decides how they are ordered and checked.
import type { Flow } from '@millrace/compiler';
import {
  choicesOf,
  type Expression,
  inputsFirst,
  isPlainObject,
  type Member,
  operandsOf,
  resultOf,
  type SourceFacts,
  sameType,
  TYPES,
  type UserFunction,
  WHOLE_RECORD,
} from '@millrace/core';
import { givesLeftRecords, isJoin, type Operator } from '../operators.ts';
import {
  type ColumnType,
  cellsOf,
  columnOf,
  learnFromSample,
  type RowType,
  UNKNOWN_COLUMN,
  withPeers,
} from './columns.ts';
import { computedColumn } from './computed-types.ts';
import type { ExpressionTypes } from './expression-types.ts';
import { type FunctionCatalog, isCaller, roleOf } from './function-catalog.ts';

const MOST_SAMPLED = 100;

type Columns = Map<Member, ColumnType>;

const hasOrigin = ({ origin, records, item }: ColumnType): boolean => Boolean(origin ?? records ?? item);

const isTraced = ({ columns, value, source }: RowType) =>
  source?.isText || (value !== undefined && hasOrigin(value)) || [...columns.values()].some(hasOrigin);

/** The known columns, and those that the first records of a source without a schema have. */
export function columnsSeen(rows: RowType): Columns {
  const { columns, source } = learnFromSample(rows);
  const sampled = source?.isText ? source.sample().slice(0, MOST_SAMPLED).filter(isPlainObject) : [];
  return new Map([...sampled.flatMap(Object.keys), ...columns.keys()].map((name) => [name, columnOf(rows, name)]));
}

/** Whole records, as the values of a column. */
const wholeOf = (rows: RowType): ColumnType => rows.value ?? { type: TYPES.any, records: rows };

/** The values at a path inside a column's. Only JSON has any that were inferred. */
function inside({ origin, path: outer = [], peers = [] }: ColumnType, path: readonly Member[]): ColumnType {
  if (!origin?.source.mayHoldDates) return UNKNOWN_COLUMN;
  return withPeers([
    { type: TYPES.any, origin, path: [...outer, ...path] },
    ...peers.map((peer) => inside(peer, path)),
  ]);
}

/** Values from any of these columns, which count as the first's if all are of one type. */
function copyOf([first, ...others]: readonly ColumnType[], isScreened: boolean): ColumnType | undefined {
  if (!first?.origin || !others.every(({ origin, type }) => origin && sameType(type, first.type))) return undefined;
  return { ...withPeers([first, ...others]), hasGaps: true, isCopy: true, isScreened: isScreened || first.isScreened };
}

function columnRead(types: ExpressionTypes, part: Expression): ColumnType {
  const column = types.column(part);
  return (
    column ?? (part.kind === 'member' ? inside(columnRead(types, resultOf(part.of)), [part.name]) : UNKNOWN_COLUMN)
  );
}

/** As `computedColumn`, but a column stays itself when null or a number takes the place of some of its values. */
export function likelyColumn(types: ExpressionTypes, expression: Expression): ColumnType {
  const rows = types.rowsAt(resultOf(expression));
  const column = rows ? wholeOf(rows) : computedColumn(types, expression);
  if (column.origin || column.records || column.item) return column;
  const isDefault = (part: Expression) => part.kind === 'constant' && typeof (part.value ?? 0) === 'number';
  const reads = choicesOf(expression).filter((part) => !isDefault(part));
  const columns = reads.map((read) => columnRead(types, read));
  return copyOf(columns, resultOf(expression).kind === 'conditional') ?? column;
}

/** The columns that a function's results take from its inputs, by the flows of its own text and of its `onError`. */
class CopiedColumns {
  readonly #inputs: readonly RowType[];
  readonly #flows: readonly Flow[];
  readonly #copies;
  #namesRead: Set<string> | undefined;

  constructor(flows: readonly Flow[], inputs: readonly RowType[]) {
    this.#inputs = inputs;
    this.#flows = flows;
    this.#copies = flows.flatMap(({ copies }) =>
      inputs.flatMap((rows, at) => copies.inputs[at].values.map((copy) => ({ ...copy, rows }))),
    );
  }

  /** Nothing is known of what some results are. */
  get #isOpaque(): boolean {
    return this.#flows.some(({ copies }) => copies.computed === null);
  }

  /** The inputs whose records are results, or are spread into them. */
  get #spreads() {
    return this.#copies.filter(({ from, to, rows }) => to === undefined && from.length === 0 && !rows.value);
  }

  /** The results themselves, if each is one value. */
  get value(): ColumnType | undefined {
    const isWhole = !this.#isOpaque && this.#spreads.length === 0 && this.#names.length === 0;
    return isWhole ? this.#copyOf(this.#copies) : undefined;
  }

  get #names(): string[] {
    const computed = this.#flows.flatMap(({ copies }) => copies.computed ?? []);
    return [
      ...computed,
      ...this.#copies.flatMap(({ to, except = [] }) => [...except, ...(to === undefined ? [] : [String(to)])]),
    ];
  }

  /** Every member that results may have, other than those that come from `source` unchanged. */
  get members(): Member[] {
    const spread = this.#spreads.flatMap(({ rows }) =>
      this.#inputs.length > 1 ? [...columnsSeen(rows).keys()] : [...learnFromSample(rows).columns.keys()],
    );
    return this.#isOpaque ? [] : [...new Set([...spread, ...this.#names])];
  }

  get source(): SourceFacts | undefined {
    const [spread] = this.#spreads;
    return spread && !this.#isOpaque && this.#inputs.length === 1 ? learnFromSample(spread.rows).source : undefined;
  }

  at(member: Member): ColumnType | undefined {
    const name = String(member);
    if (this.#flows.some(({ copies }) => copies.computed?.includes(name) ?? true)) return undefined;
    const named = this.#copies.filter(({ to }) => to === name);
    const spread = this.#spreads.filter(
      ({ rows, except }) => !except?.includes(name) && (this.#inputs.length === 1 || columnsSeen(rows).has(member)),
    );
    return this.#copyOf([...named, ...spread.map(({ rows }) => ({ rows, from: [member] }))]);
  }

  #copyOf(copies: readonly { rows: RowType; from: readonly Member[] }[]): ColumnType | undefined {
    const columns = copies.map(({ rows, from: [name, ...path] }) => {
      if (name === undefined) return rows.value ?? UNKNOWN_COLUMN;
      const column = columnOf(rows, rows.shape?.kind === 'array' ? Number(name) : name);
      return path.length > 0 ? inside(column, path) : column;
    });
    const mayBeScreened = columns.some(({ type }) => type.kind === 'string');
    return copyOf(columns, mayBeScreened && copies.some(({ from }) => this.#isRead(from[0])));
  }

  #isRead(member: Member | undefined): boolean {
    const parts = () =>
      inputsFirst(
        this.#flows.flatMap((flow) => flow.sketch() ?? []),
        operandsOf,
      );
    this.#namesRead ??= new Set(parts().flatMap((part) => (part.kind === 'member' ? String(part.name) : [])));
    return member === undefined || this.#namesRead.has(String(member));
  }
}

/** The column that a selector which is called takes its results from. */
export function likelyResult(fn: UserFunction, rows: RowType, functions: FunctionCatalog): ColumnType | undefined {
  const flow = isTraced(rows) && functions.flow(fn, 'selector');
  return flow ? new CopiedColumns([flow], [rows]).value : undefined;
}

/** A cache may know that a member of its records is text without knowing their shape. */
function withInferredText(rows: RowType, source: SourceFacts): RowType {
  if (!source.guesses || source.isText) return rows;
  const known = learnFromSample(rows);
  const columns = new Map(known.columns);
  let { value } = known;
  for (const member of source.inferredText ?? []) {
    const column = { type: TYPES.string, origin: { source, member }, isCopy: true };
    if (member === WHOLE_RECORD) value = column;
    else if (!known.shape || columnOf(known, member).type.kind === 'any') columns.set(member, column);
  }
  return { ...known, columns, value };
}

/** Adds to what is sure of an operator's `rows` the columns that are likely to be among them. */
export function likelyRows(
  operator: Operator,
  rows: RowType,
  inputs: readonly RowType[],
  functions: FunctionCatalog,
): RowType {
  if (operator.kind === 'scan') return withInferredText(rows, operator.facts);
  if (rows === inputs[0] || rows.value || !inputs.some(isTraced)) return rows;
  if (operator.kind === 'union' && rows.shape) return withUntypedColumns(rows, inputs);
  if (operator.kind === 'batch') return { ...rows, value: { type: TYPES.any, item: wholeOf(inputs[0]) } };
  if (operator.kind === 'zipWithIndex' || (operator.kind === 'cross' && !operator.fn))
    return { ...rows, columns: new Map([...rows.columns, ...inputs.map(wholeOf).entries()]) };
  if (operator.site.call === 'flatten' && operator.kind === 'map') return flattened(inputs[0]);
  if ('refills' in operator && operator.refills) return refilled(inputs[0], operator.refills);
  if (!isCaller(operator)) {
    const isMerged = operator.kind === 'union' || (isJoin(operator) && !givesLeftRecords(operator));
    return isMerged && !rows.shape ? withColumnsOf(operator, rows, inputs) : rows;
  }
  const role = roleOf(operator);
  const isCompiledMap = role === 'map' && 'expression' in functions.facts(operator.fn, role).compiled;
  if (
    rows.shape &&
    ((isCompiledMap && rows.shape.kind === 'object') || [...rows.columns.values()].every(({ origin }) => origin))
  )
    return rows;

  const onError = operator.kind === 'mapAsync' && typeof operator.onError === 'function' ? operator.onError : undefined;
  const flows = [functions.flow(operator.fn, role) ?? [], (onError && functions.flow(onError, 'onError')) ?? []].flat();
  const copied = new CopiedColumns(flows, inputs.slice(0, role === 'join' || role === 'coGroup' ? 2 : 1));
  const members = rows.shape ? [...rows.columns.keys()] : copied.members;
  const columns = members.map((member): [Member, ColumnType] => {
    const known = rows.columns.get(member) ?? UNKNOWN_COLUMN;
    return [member, known.origin ? known : (copied.at(member) ?? known)];
  });
  return { ...rows, columns: new Map(columns), ...(!rows.shape && { value: copied.value, source: copied.source }) };
}

/** Each field inside a column of JSON is one of its own, under a name with dots. */
function flattened(input: RowType): RowType {
  const columns = columnsSeen(input);
  for (const [name, column] of columns) {
    const objects = column.origin?.source.mayHoldDates ? cellsOf(column).filter(isPlainObject) : [];
    for (const field of new Set(objects.flatMap(Object.keys))) columns.set(`${name}.${field}`, inside(column, [field]));
  }
  return { shape: null, columns, closed: false };
}

/** A field that has the values of several others counts as the first of them that is text. */
function refilled(input: RowType, refills: readonly (readonly [string, readonly string[]])[]): RowType {
  const { columns, source } = learnFromSample(input);
  const fields = refills.map(([field, from]): [Member, ColumnType] => {
    const all = from.map((name) => columnOf(input, name)).map((column) => column.item ?? column);
    const telling = all.find(({ type }) => type.kind === 'string') ?? all.find(({ type }) => type.kind === 'any');
    return [field, (telling?.records ? telling : telling && copyOf([telling], false)) ?? UNKNOWN_COLUMN];
  });
  return { shape: null, columns: new Map([...columns, ...fields]), closed: false, source };
}

/** Fields of JSON have no type for the inputs of a union to agree on, and are taken to be one column all the same. */
function withUntypedColumns(rows: RowType, inputs: readonly RowType[]): RowType {
  const columns = [...rows.columns].map(([member, known]): [Member, ColumnType] => {
    const all = inputs.map((input) => columnOf(input, member));
    const isUntyped = all.every(({ type, origin }) => type.kind === 'any' && origin?.source.isText);
    return [member, isUntyped ? { ...withPeers(all), ...known, hasGaps: true } : known];
  });
  return { ...rows, columns: new Map(columns) };
}

/** In a join, the left side keeps the names that both have. In a union, a name is one column only if all agree. */
function withColumnsOf({ kind }: Operator, rows: RowType, inputs: readonly RowType[]): RowType {
  // Large files of JSON are taken to be alike, which saves parsing their samples.
  if (kind === 'union' && inputs.every(({ source }) => source && !source.sampleIsAll))
    return { ...inputs[0], peers: inputs.flatMap(({ source = [], peers = [] }) => [source, peers].flat()).slice(1) };
  const seen = inputs.map(columnsSeen);
  const columns: Columns = new Map(rows.columns);
  for (const member of new Set(seen.flatMap((each) => [...each.keys()]))) {
    const all = seen.flatMap((each) => each.get(member) ?? []);
    const column = copyOf(kind === 'union' ? all : all.slice(0, 1), false);
    if (column) columns.set(member, column);
  }
  const value =
    kind === 'union'
      ? copyOf(
          inputs.map((each) => each.value ?? UNKNOWN_COLUMN),
          false,
        )
      : undefined;
  return { ...rows, columns, value };
}
