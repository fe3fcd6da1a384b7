import type { ColumnStatistics, DataType } from '@millrace/core';
import { assumed, type ColumnType } from './columns.ts';
import { estimateDistinct, estimateRuns } from './distinct-keys.ts';
import type { Origin } from './uses.ts';

const FIXED_BYTES = 9;
const USUAL_TEXT_BYTES = 16;

/** What a source's footers suggest of one of its columns. */
export function statisticsOf({ source, member }: Origin): ColumnStatistics {
  return assumed(source).statistics?.(member) ?? {};
}

function isFixedWidth({ kind }: DataType): boolean {
  return ['null', 'boolean', 'integer', 'float', 'decimal', 'date', 'timestamp'].includes(kind);
}

/** About how many bytes one value of a column takes in a row. */
export function widthOf({ type, origin }: ColumnType): number {
  if (isFixedWidth(type)) return FIXED_BYTES;
  return (origin && statisticsOf(origin).width) ?? USUAL_TEXT_BYTES;
}

/** About how many different values a source's column has, or at most has. */
export function distinctOf(column: ColumnType): number | undefined {
  const { type, origin } = column;
  if (!origin) return undefined;
  const { distinct, least, greatest } = statisticsOf(origin);
  if (distinct !== undefined) return distinct;
  if (least !== undefined && greatest !== undefined) {
    const { source, member } = origin;
    // Keys with gaps between them are fewer than their range.
    const counted = source.assumed ? undefined : source.clustering?.(String(member))?.distinct;
    if (type.kind === 'integer' || type.kind === 'boolean') return Math.min(greatest - least + 1, counted ?? Infinity);
    if (type.kind === 'date') return (greatest - least) / 86_400_000 + 1;
  }
  const sampled = estimateRuns(origin) ?? estimateDistinct([column]);
  return sampled === 'many' ? Number.POSITIVE_INFINITY : sampled;
}
