import { type IntegerType, valueOfInteger } from '@millrace/columns';
import type { ColumnStatistics } from '@millrace/core';
import type { Footer, RowGroup } from './footer.ts';
import type { Leaf } from './schema.ts';
import { firstSafeDate } from './spark-dates.ts';
import { boundsOf } from './statistics.ts';

/** Decoding a chunk's description takes time, so of many row groups only some count, the first and last among them. */
const MOST_GROUPS = 8;
/** A row group in which each value shows this often has most of the column's values. */
const SATURATED = 8;
/** Text takes about this much in a row, however short its dictionary codes are. */
const LEAST_TEXT_BYTES = 10;

interface Sampled {
  readonly footer: Footer;
  readonly group: RowGroup;
  readonly leaf: Leaf;
  readonly number: number;
}

function valuesOf(sampled: readonly Sampled[]): Pick<ColumnStatistics, 'least' | 'greatest' | 'distinct' | 'texts'> {
  let [least, greatest, distinct] = [Infinity, -Infinity, 0];
  const texts: string[] = [];
  for (const { footer, group, leaf, number } of sampled) {
    const { chunk, statistics } = group.chunk(number);
    if (statistics?.distinct && statistics.distinct * SATURATED < chunk.entries)
      distinct = Math.max(distinct, statistics.distinct);
    const bounds = statistics && boundsOf({ leaf, firstSafeDate: firstSafeDate(leaf, footer.spark) }, statistics);
    for (const bound of bounds ?? []) {
      if (typeof bound === 'object') {
        if (leaf.type.kind === 'string') texts.push(Buffer.from(bound).toString());
        continue;
      }
      const value = Number(
        leaf.type.kind === 'float' ? bound : valueOfInteger(leaf.type as IntegerType, bound, 'function'),
      );
      [least, greatest] = [Math.min(least, value), Math.max(greatest, value)];
    }
  }
  return least <= greatest ? { least, greatest } : { distinct: distinct || undefined, texts };
}

/** What the footers say of a column that is not nested, for the optimizer. Of most columns it asks only the width. */
export function columnStatistics(footers: readonly Footer[], name: string): ColumnStatistics | undefined {
  const groups = footers.flatMap((footer) => footer.groups.map((group) => ({ footer, group })));
  const count = Math.min(groups.length, MOST_GROUPS);
  const sampled: Sampled[] = [];
  for (let i = 0; i < count; i++) {
    const { footer, group } = groups[Math.round((i * (groups.length - 1)) / Math.max(1, count - 1))];
    const field = footer.fields.get(name);
    if (!field || field.node instanceof Error || field.node.kind !== 'leaf') return undefined;
    sampled.push({ footer, group, leaf: field.node, number: field.firstLeaf });
  }
  const chunk = sampled[0]?.group.chunk(sampled[0].number).chunk;
  let known: ReturnType<typeof valuesOf> | undefined;
  const values = () => {
    known ??= valuesOf(sampled);
    return known;
  };
  return {
    width: Math.max(LEAST_TEXT_BYTES, chunk ? chunk.bytes / (chunk.entries || 1) : 0),
    isNeverNull: () =>
      groups.every(({ footer, group }) => {
        const field = footer.fields.get(name);
        return field?.leaves === 1 && group.chunk(field.firstLeaf).statistics?.mayHoldNull === false;
      }),
    get least() {
      return values().least;
    },
    get greatest() {
      return values().greatest;
    },
    get distinct() {
      return values().distinct;
    },
    get texts() {
      return values().texts;
    },
  };
}
