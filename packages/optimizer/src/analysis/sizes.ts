import { type Estimate, inputOf, MiB, type Selector, Table } from '@millrace/core';
import { givesLeftRecords, type Operator } from '../operators.ts';
import { estimateDistinct } from './distinct-keys.ts';
import type { RowTypes } from './row-types.ts';

export interface Size extends Estimate {
  /** The set may really be any amount larger, as after a `flatMap`, so no choice may count on its being small. */
  readonly open: boolean;
}

const UNKNOWN_BYTES = 256 * MiB;
const USUAL_ROW_BYTES = 64;
const FIELD_BYTES = 12;
const FILTER_KEEPS = 0.5;
const FLAT_MAP_GIVES = 4;
/** The rows of a group, where no sample tells. */
const USUAL_GROUP_ROWS = 10;
/** With fewer rows than this, every way of running a job is quick, and the sample is not worth parsing. */
const SAMPLE_ABOVE_ROWS = 50_000;
const MOST = Number.MAX_SAFE_INTEGER;

export function withRows(size: Size, rows: number): Size {
  return { ...size, rows, bytes: size.rows > 0 ? (size.bytes / size.rows) * rows : 0 };
}

/** Estimates each operator's output, with all its columns, from the sizes and samples of the sources. */
export class Sizes {
  readonly #types: RowTypes;
  readonly #useSamples: boolean;
  readonly #sizes = new Table<Operator, Size>();
  readonly #groups = new Map<Operator, number | 'many' | undefined>();

  /** `operators` come after their inputs. */
  constructor(operators: readonly Operator[], types: RowTypes, useSamples: boolean) {
    this.#types = types;
    this.#useSamples = useSamples;
    for (const operator of operators) {
      const { rows, bytes, open } = this.#estimate(operator);
      this.#sizes.set(operator, { rows: Math.min(MOST, rows), bytes: Math.min(MOST, bytes), open });
    }
  }

  of(operator: Operator): Size {
    return this.#sizes.of(operator);
  }

  /** How many groups a grouping operator has, where a sample says so. */
  groups(operator: Operator): number | undefined {
    const groups = this.#groups.get(operator);
    return groups === 'many' ? undefined : groups;
  }

  /** Whether a grouping operator's keys hardly repeat in a sample that is too small to count them. */
  hasUncountedKeys(operator: Operator): boolean {
    return this.#groups.get(operator) === 'many';
  }

  #estimate(operator: Operator): Size {
    if (operator.kind === 'scan') {
      const { rows, bytes } = operator.facts;
      const known = bytes ?? (rows === null ? UNKNOWN_BYTES : rows * USUAL_ROW_BYTES);
      return { rows: rows ?? known / USUAL_ROW_BYTES, bytes: known, open: rows === null && bytes === null };
    }
    const inputs = operator.inputs.map((input) => this.of(input));
    const [input, second = input] = inputs as [Size, Size?];
    switch (operator.kind) {
      case 'filter':
        return withRows(input, input.rows * FILTER_KEEPS);
      case 'sample':
        return withRows(input, input.rows * operator.fraction);
      case 'limit':
      case 'topK':
        return {
          ...withRows(input, Math.min(input.rows, operator.count)),
          open: input.open && operator.count > 10_000,
        };
      case 'batch':
        return { ...input, rows: input.rows / operator.count };
      case 'map':
      case 'project': {
        const [before, after] = [this.#types.of(inputOf(operator)), this.#types.of(operator)];
        const [from, to] = [before.shape ? before.columns.size : 0, after.shape ? after.columns.size : 0];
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
        return inputs.reduce((a, b) => ({ rows: a.rows + b.rows, bytes: a.bytes + b.bytes, open: a.open || b.open }));
      case 'distinct':
        return withRows(input, this.#countGroups(operator, operator.key.parts) ?? input.rows * FILTER_KEEPS);
      case 'aggregate':
      case 'reduce':
      case 'best':
      case 'first':
      case 'mapGroup': {
        const { parts } = operator.grouped.key;
        const groups = this.#countGroups(operator, parts) ?? Math.ceil(input.rows / USUAL_GROUP_ROWS);
        const rows = operator.kind === 'first' ? Math.min(input.rows, groups * operator.count) : groups;
        const size = { ...withRows(input, rows), open: input.open && parts.length > 0 };
        if (
          operator.kind !== 'aggregate' ||
          operator.aggregators.some(({ aggregator }) => aggregator.kind === 'list')
        ) {
          return operator.kind === 'aggregate' ? { ...size, bytes: input.bytes, open: input.open } : size;
        }
        return { ...size, bytes: rows * FIELD_BYTES * (parts.length + operator.aggregators.length) };
      }
      case 'join':
      case 'coGroup':
      case 'cross': {
        if (operator.kind === 'join' && givesLeftRecords(operator)) return withRows(input, input.rows * FILTER_KEEPS);
        // Most joins look each row of the larger side up in the smaller.
        const rows = operator.kind === 'cross' ? input.rows * second.rows : Math.max(input.rows, second.rows);
        return { rows, bytes: withRows(input, rows).bytes + withRows(second, rows).bytes, open: true };
      }
      default:
        return input;
    }
  }

  #countGroups(operator: Operator, key: readonly Selector[]): number | undefined {
    if (key.length === 0) return 1;
    const input = inputOf(operator);
    const { rows } = this.of(input);
    if (!this.#useSamples || rows < SAMPLE_ABOVE_ROWS) return undefined;
    const keys = estimateDistinct(key.map((part) => this.#types.selected(this.#types.of(input), part)));
    this.#groups.set(operator, typeof keys === 'number' ? Math.min(rows, keys) : keys);
    return this.groups(operator);
  }
}
