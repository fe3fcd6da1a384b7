import {
  type Estimate,
  inputOf,
  inputsFirst,
  type Member,
  MiB,
  nodesOf,
  type Selector,
  StrictMap,
} from '@millrace/core';
import { givesLeftRecords, mayBeMissing, type Operator, type OperatorOf } from '../operators.ts';
import { assumed, type ColumnType, columnOf, type RowType } from './columns.ts';
import { estimateDistinct } from './distinct-keys.ts';
import type { FunctionCatalog } from './function-catalog.ts';
import { isUnique, type KeySide, keyDomain, shareOfLeft } from './join-sizes.ts';
import type { RowTypes } from './row-types.ts';
import { columnsRead, shareKept, USUAL_SHARE } from './selectivity.ts';
import { distinctOf, widthOf } from './statistics.ts';

export interface Size extends Estimate {
  /**
   * Set if the set may really be any amount larger, as after a `flatMap`, so no choice may count on its being small.
   */
  readonly open: boolean;
  /** Its rows, had no filter removed any. Joins are estimated from the share that is left. */
  readonly unfiltered: number;
}

const UNKNOWN_BYTES = 256 * MiB;
const USUAL_ROW_BYTES = 64;
const FIELD_BYTES = 12;
const FLAT_MAP_GIVES = 4;
/** The rows of a group, where no sample tells. */
const USUAL_GROUP_ROWS = 10;
/** With fewer rows than this, every way of running a job is quick, and the sample is not worth parsing. */
const SAMPLE_ABOVE_ROWS = 50_000;
const MOST_FILTERS = 16;
const MOST = Number.MAX_SAFE_INTEGER;

/** Whether to sample the sources. That takes time, which only a join with some large source repays. */
export function needsStatistics(roots: readonly Operator[]): boolean {
  const operators = nodesOf(roots);
  const isLarge = (scan: Operator) =>
    scan.kind === 'scan' && (assumed(scan.facts).rows ?? Infinity) >= SAMPLE_ABOVE_ROWS;
  return operators.some(({ kind }) => kind === 'join') && operators.some(isLarge);
}

/** About how many bytes a record's `members`, or all of them, take. It is 0 where its shape is not known. */
export function rowWidth(rows: RowType, members: Iterable<Member> = rows.columns.keys()): number {
  return rows.shape ? [...members].reduce<number>((bytes, member) => bytes + widthOf(columnOf(rows, member)), 0) : 0;
}

/** An optimistic row count, for choosing which side to measure first. Little is lost if it proves too low. */
export function hopedRows({ rows, guessed }: Estimate): number {
  return guessed ? rows / 8 : rows;
}

export function withRows(size: Size, rows: number): Size {
  return { ...size, rows, bytes: size.rows > 0 ? (size.bytes / size.rows) * rows : 0 };
}

/** Estimates each operator's output, with all its columns, from the sizes and samples of the sources. */
export class Sizes {
  readonly #types: RowTypes;
  readonly #functions: FunctionCatalog;
  readonly #useSamples: boolean;
  readonly #judgesFilters: boolean;
  readonly #sizes = new StrictMap<Operator, Size>();
  readonly #groups = new Map<Operator, number | 'many' | undefined>();
  readonly #distinct = new Map<ColumnType, number | undefined>();

  constructor(roots: readonly Operator[], types: RowTypes, functions: FunctionCatalog, useSamples: boolean) {
    this.#judgesFilters = useSamples && needsStatistics(roots);
    this.#types = types;
    this.#functions = functions;
    this.#useSamples = useSamples;
  }

  of(top: Operator): Size {
    if (this.#sizes.has(top)) return this.#sizes.of(top);
    for (const operator of inputsFirst([top], (node) => (this.#sizes.has(node) ? [] : node.inputs))) {
      if (this.#sizes.has(operator)) continue;
      const { rows, bytes, open, unfiltered = rows } = this.#estimate(operator);
      const [most, all] = [Math.min(MOST, rows), Math.min(MOST, Math.max(rows, unfiltered))];
      const guessed = this.#isUnjudged(operator) || operator.inputs.some((input) => this.#sizes.of(input).guessed);
      this.#sizes.set(operator, { rows: most, bytes: Math.min(MOST, bytes), open, unfiltered: all, guessed });
    }
    return this.#sizes.of(top);
  }

  /** What a join on these parts of an operator's records can expect of them. */
  keySide(operator: Operator, parts: readonly Selector[]): KeySide {
    const { unfiltered } = this.of(operator);
    const distinct = parts.map((part) => {
      const column = this.#types.selected(this.#types.of(operator), part);
      if (this.#useSamples && !this.#distinct.has(column)) this.#distinct.set(column, distinctOf(column));
      return this.#distinct.get(column);
    });
    return { unfiltered, distinct };
  }

  /** How many groups a grouping operator has, where a sample says so. */
  groups(operator: Operator): number | undefined {
    this.of(operator);
    const groups = this.#groups.get(operator);
    return groups === 'many' ? undefined : groups;
  }

  /** Whether a grouping operator's keys hardly repeat in a sample that is too small to count them. */
  hasUncountedKeys(operator: Operator): boolean {
    this.of(operator);
    return this.#groups.get(operator) === 'many';
  }

  #estimate(operator: Operator): Omit<Size, 'unfiltered'> & { unfiltered?: number } {
    if (operator.kind === 'scan') {
      const { rows, bytes } = assumed(operator.facts);
      const known = bytes ?? (rows === null ? UNKNOWN_BYTES : rows * USUAL_ROW_BYTES);
      return { rows: rows ?? known / USUAL_ROW_BYTES, bytes: known, open: rows === null && bytes === null };
    }
    const inputs = operator.inputs.map((input) => this.of(input));
    const [input, second = input] = inputs as [Size, Size?];
    switch (operator.kind) {
      case 'filter':
        return this.#filtered(operator);
      case 'sample':
        return withRows(input, input.rows * (operator.to - operator.from));
      case 'limit':
      case 'topK':
        return {
          ...withRows(input, Math.min(input.rows, operator.count)),
          open: input.open && operator.count > 10_000,
        };
      case 'batch':
        return { ...input, rows: input.rows / operator.count, unfiltered: 0 };
      case 'map':
      case 'project': {
        const [before, after] = [this.#types.of(inputOf(operator)), this.#types.of(operator)];
        const [from, to] = [rowWidth(before), rowWidth(after)];
        return from > 0 && to > 0 ? { ...input, bytes: (input.bytes * to) / from } : input;
      }
      case 'flatMap':
        return { rows: input.rows * FLAT_MAP_GIVES, bytes: input.bytes * 2, open: true };
      case 'mapPartition':
      case 'mapAsync':
      case 'pipe':
      case 'combineGroup':
      case 'reduceGroup':
      case 'variable':
      case 'loop':
        return { ...input, open: true };
      case 'union':
        return inputs.reduce((a, b) => ({
          rows: a.rows + b.rows,
          bytes: a.bytes + b.bytes,
          open: a.open || b.open,
          unfiltered: a.unfiltered + b.unfiltered,
        }));
      case 'distinct':
        return this.#grouped(operator, operator.key.parts, USUAL_SHARE);
      case 'aggregate':
      case 'reduce':
      case 'best':
      case 'first':
      case 'mapGroup': {
        const { parts } = operator.grouped.key;
        const groups = this.#grouped(operator, parts, 1 / USUAL_GROUP_ROWS);
        const rows = operator.kind === 'first' ? Math.min(input.rows, groups.rows * operator.count) : groups.rows;
        const size = { ...withRows(groups, rows), open: input.open && parts.length > 0 };
        if (
          operator.kind !== 'aggregate' ||
          operator.aggregators.some(({ aggregator }) => aggregator.kind === 'list')
        ) {
          return operator.kind === 'aggregate' ? { ...size, bytes: input.bytes, open: input.open } : size;
        }
        return { ...size, bytes: rows * FIELD_BYTES * (parts.length + operator.aggregators.length) };
      }
      case 'join':
        return this.#joined(operator, input, second);
      case 'asOfJoin':
        return { ...input, bytes: input.bytes + withRows(second, input.rows).bytes };
      case 'coGroup':
      case 'cross': {
        const rows = operator.kind === 'cross' ? input.rows * second.rows : Math.max(input.rows, second.rows);
        return { rows, bytes: withRows(input, rows).bytes + withRows(second, rows).bytes, open: true };
      }
      default:
        return input;
    }
  }

  #isUnjudged(operator: Operator): boolean {
    if (operator.kind !== 'filter') return false;
    return !this.#judgesFilters || !columnsRead(this.#functions.of(operator), this.#types.of(inputOf(operator)));
  }

  /** Neighbouring filters are judged together, since they may bound one column, or keep the same rows. */
  #filtered(top: OperatorOf<'filter'>): Size {
    const filters: OperatorOf<'filter'>[] = [];
    let below: Operator = top;
    for (; below.kind === 'filter' && filters.length < MOST_FILTERS; below = inputOf(below)) filters.unshift(below);
    const input = this.of(below);
    const counted = filters.filter(({ isCounted }) => !isCounted);
    const share = this.#judgesFilters
      ? shareKept(counted, this.#types.of(below), this.#functions)
      : USUAL_SHARE ** counted.length;
    return withRows(input, input.rows * share);
  }

  #joined(join: OperatorOf<'join'>, left: Size, right: Size): Size {
    const sides = [
      this.keySide(inputOf(join, 0), join.left.parts),
      this.keySide(inputOf(join, 1), join.right.parts),
    ] as const;
    if (givesLeftRecords(join)) return withRows(left, left.rows * shareOfLeft(join.type, right.rows, ...sides));
    const domain = keyDomain(...sides);
    const kept = [left, right].map((side, at) => (mayBeMissing(join, 1 - at) ? side.rows : 0));
    const rows = Math.max((left.rows * right.rows) / domain, ...kept);
    // Where a side has each key once, the result has no more rows than the other.
    const isBounded = sides.some((side) => side.distinct.every((count) => count !== undefined) && isUnique(side));
    return {
      rows,
      bytes: withRows(left, rows).bytes + withRows(right, rows).bytes,
      open: left.open || right.open || !isBounded,
      unfiltered: (left.unfiltered * right.unfiltered) / domain,
    };
  }

  /** One row for each key. Where nothing tells how many keys there are, they are `usualShare` of the rows. */
  #grouped(operator: Operator, key: readonly Selector[], usualShare: number): Size {
    const input = this.of(inputOf(operator));
    const counted = this.#countGroups(operator, key);
    const isSmall = input.unfiltered < SAMPLE_ABOVE_ROWS;
    const parts = counted !== undefined || isSmall ? [counted] : this.keySide(inputOf(operator), key).distinct;
    const keys = parts.reduce<number | undefined>(
      (product, count) => (product && count ? product * count : undefined),
      1,
    );
    const [rows, unfiltered] = [input.rows, input.unfiltered].map((all) =>
      Math.min(all, keys ?? Math.ceil(all * usualShare)),
    );
    return { ...withRows(input, key.length === 0 ? 1 : rows), unfiltered };
  }

  #countGroups(operator: Operator, key: readonly Selector[]): number | undefined {
    if (key.length === 0) return 1;
    const input = inputOf(operator);
    const { rows } = this.of(input);
    if (!this.#useSamples || rows < SAMPLE_ABOVE_ROWS) return undefined;
    const keys = estimateDistinct(key.map((part) => this.#types.selected(this.#types.of(input), part)));
    const groups = typeof keys === 'number' ? Math.min(rows, keys) : keys;
    this.#groups.set(operator, groups);
    return groups === 'many' ? undefined : groups;
  }
}
