import { type BindContext, type BoundSource, type FileInfo, type Member, MiB, type ScanRequest } from '@millrace/core';
import type { Arena } from '@millrace/kernels';
import { readMetadata, tableFacts } from '@millrace/tables';
import { clustersOf } from './clusters.ts';
import { columnStatistics } from './column-statistics.ts';
import { readFooter } from './footer.ts';
import { sampleOf } from './sample.ts';
import { partsFor } from './scan-plan.ts';
import { type ParquetSplit, splitsOf, totalWeight } from './splits.ts';

/** Less than this is not worth a task of its own. */
const LEAST_SPLIT_BYTES = 2 * MiB;
/** Small files that were fetched whole with their footers are kept, up to this much in all. */
const MOST_KEPT_BYTES = 16 * MiB;

function remembered<Result>(find: (name: string) => Result): (name: string) => Result {
  const known = new Map<string, Result>();
  return (name) => (known.has(name) ? known : known.set(name, find(name))).get(name) as Result;
}

/** Reads every file's footer, once. Row groups are what tasks share out, and what statistics can rule out. */
export async function bindParquet(
  files: readonly FileInfo[],
  options: object,
  context: BindContext<Arena>,
): Promise<BoundSource<ParquetSplit, never>> {
  let kept = 0;
  const keep = (bytes: number) => {
    kept += bytes;
    return kept <= MOST_KEPT_BYTES;
  };
  const footers = await readMetadata(files, 'Parquet', context, (reader, file) =>
    readFooter(context.arena, reader, file, keep),
  );
  const facts = tableFacts(footers, options);
  const statisticsOf = remembered((name) => columnStatistics(footers, name));
  const statistics = (member: Member) => statisticsOf(String(member));
  // A declared type could make one key of two values.
  const clustering = remembered((name) => (facts.declared.has(name) ? undefined : clustersOf(footers, name)));
  async function* splitsByFile(request: ScanRequest, bytesOf: (file: FileInfo) => number) {
    for (const footer of footers) {
      const bytes = Math.max(LEAST_SPLIT_BYTES, bytesOf(footer.file.info));
      yield* splitsOf(context.files, partsFor([footer], facts, request), bytes);
    }
  }
  const identify = (split: ParquetSplit) => split.map((part) => ({ ...part, file: part.file.info }));
  return {
    facts: { ...facts, statistics, clustering },
    scan(request) {
      const { bytesOf, clusteredBy } = request;
      if (bytesOf) return { splits: splitsByFile(request, bytesOf), identify };
      const parts = partsFor(footers, facts, request, clusteredBy === undefined ? undefined : clustering(clusteredBy));
      // The request is for a share of the whole files. The same share of the wanted columns keeps every thread busy.
      const share = (request.bytes / (facts.bytes || 1)) * totalWeight(parts);
      return { splits: splitsOf(context.files, parts, Math.min(request.bytes, Math.max(LEAST_SPLIT_BYTES, share))) };
    },
    pieces: (request, count, bytes) => sampleOf(partsFor(footers, facts, request), count, bytes),
  };
}
