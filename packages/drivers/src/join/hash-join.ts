import { BATCH_ROWS, type Batch, type Batches, describeOperator, type NodeOf } from '@millrace/core';
import type { Context, Space } from '../context.ts';
import { BlockFile } from '../rows/block-file.ts';
import { RowSpool } from '../rows/row-spool.ts';
import { JoinKeys } from './join-keys.ts';
import { JoinTable, type Table } from './join-table.ts';
import { Matcher } from './matcher.ts';
import type { PairOutput } from './pair-output.ts';
import { type Roles, rolesOf } from './roles.ts';

type Rows = Batches | Iterable<Batch>;

/** A build side: a table if it fits, and otherwise partitions on disk. */
export type Built = JoinTable | BlockFile;

const PARTITION_BITS = 5;
const PARTITIONS = 2 ** PARTITION_BITS;
/**
 * A partition with more than this share of its parent's rows is mostly one key or one hash, so splitting again will not
 * help.
 */
const LOPSIDED = 3 / 4;

/**
 * A grace hash join. If the build side fits, the probe side streams past it. If not, both are split by hash into
 * partitions on disk, and each pair is joined in the same way. A partition that does not shrink gets a block
 * nested-loop join.
 */
export class HashJoin {
  readonly buildKeys: JoinKeys;
  readonly probeKeys: JoinKeys;
  readonly #context: Context;
  readonly #name: string;
  readonly #roles: Roles;
  readonly #matcher: Matcher;
  readonly #partitionOf: Int32Array;

  constructor(node: NodeOf<'join'>, context: Context, output: PairOutput) {
    const keys = [node.left, node.right];
    this.#context = context;
    this.#name = describeOperator(node.site);
    this.#roles = rolesOf(node);
    this.buildKeys = new JoinKeys(context.arena, keys[this.#roles.build]);
    this.probeKeys = new JoinKeys(context.arena, keys[this.#roles.probe]);
    this.#matcher = new Matcher(context.arena, output, node.build === 'left');
    this.#partitionOf = context.arena.i32(BATCH_ROWS);
  }

  /** Takes in a build side. The result lives in `space`, and is not changed by probing, so it can be used again. */
  async build(rows: Rows, space: Space, level = 0, expectedRows = 0): Promise<Built> {
    const table = this.#newTable(space).expecting(expectedRows);
    let file: BlockFile | undefined;
    for await (const batch of rows) {
      if (!file && !table.hasRoom()) {
        file = new BlockFile(space, this.#name, PARTITIONS);
        for (const held of table.batches()) this.#scatter(held, this.buildKeys, level, file);
        table.close();
      }
      if (file) this.#scatter(batch, this.buildKeys, level, file);
      else table.add(batch);
    }
    file?.seal();
    return file ?? table.seal();
  }

  probe(built: Built, rows: Rows, level = 0): Batches {
    return built instanceof BlockFile ? this.#joinPartitions(built, rows, level) : this.probeTable(built, rows);
  }

  /** Streams rows past a build side in memory. Without `keepsProbeRows`, it leaves those to the caller. */
  async *probeTable(table: Table, rows: Rows, keepsProbeRows = true): Batches {
    const { pairs, buildKept, probeKept } = this.#roles;
    const matcher = this.#matcher;
    if (buildKept !== 'none') matcher.clearMarks(table.keyCount);
    for await (const batch of rows) {
      const numbers = this.#find(table, batch);
      if (buildKept !== 'none') matcher.mark(numbers, batch.length);
      if (pairs) for (const result of matcher.pairs(batch, numbers, table)) yield result;
      if (keepsProbeRows) for (const result of matcher.keptProbeRows(batch, numbers, probeKept)) yield result;
    }
    yield* matcher.keptBuildRows(table, buildKept);
  }

  async *#joinPartitions(build: BlockFile, rows: Rows, level: number): Batches {
    const { buildKept, probeKept } = this.#roles;
    const probe = new BlockFile(this.#context, this.#name, PARTITIONS);
    for await (const batch of rows) this.#scatter(batch, this.probeKeys, level, probe);
    probe.seal();
    const total = build.rows.reduce((sum, count) => sum + count);
    for (let partition = 0; partition < PARTITIONS; partition++) {
      if (probe.rows[partition] === 0 && buildKept !== 'unmatched') continue;
      if (build.rows[partition] === 0 && probeKept !== 'unmatched') continue;
      const buildRows = this.#paced(build.batches(partition));
      const probeRows = () => this.#paced(probe.batches(partition));
      if (build.rows[partition] > total * LOPSIDED) {
        yield* this.#joinBlocks(buildRows, probeRows);
      } else {
        const built = await this.build(buildRows, this.#context, level + 1);
        yield* this.probe(built, probeRows(), level + 1);
        built.close();
      }
    }
    probe.close();
  }

  /**
   * A block nested-loop join: reads the probe rows once for each block of build rows that fits. Rows with no match so
   * far are carried to the next block in a spool.
   */
  async *#joinBlocks(buildRows: Batches, probeRows: () => Batches): Batches {
    const { pairs, buildKept, probeKept } = this.#roles;
    const matcher = this.#matcher;
    let unmatched: RowSpool | undefined;
    for await (const table of this.#blocks(buildRows)) {
      if (pairs || buildKept !== 'none') yield* this.probeTable(table, probeRows(), false);
      if (probeKept === 'none') continue;
      const still = new RowSpool(this.#context, this.#name);
      for await (const batch of unmatched ? this.#paced(unmatched.batches()) : probeRows()) {
        const numbers = this.#find(table, batch);
        if (probeKept === 'matched') yield* matcher.keptProbeRows(batch, numbers, 'matched');
        const rest = matcher.pick(batch, numbers, false);
        if (rest) still.add(rest);
      }
      unmatched?.close();
      unmatched = still;
    }
    if (probeKept === 'unmatched') for (const batch of unmatched?.batches() ?? []) yield* matcher.probeAlone(batch);
    unmatched?.close();
  }

  async *#blocks(rows: Batches): AsyncGenerator<JoinTable> {
    let table = this.#newTable(this.#context);
    for await (const batch of rows) {
      if (!table.hasRoom()) {
        yield table.seal();
        table.close();
        table = this.#newTable(this.#context);
      }
      table.add(batch);
    }
    yield table.seal();
    table.close();
  }

  #newTable(space: Space): JoinTable {
    return new JoinTable(space, this.#name, this.buildKeys, !this.#roles.pairs && this.#roles.buildKept === 'none');
  }

  #find(table: Table, batch: Batch): Int32Array {
    const numbers = table.find(batch, this.probeKeys);
    this.probeKeys.forgetNulls(numbers, batch.length);
    return numbers;
  }

  #scatter(batch: Batch, keys: JoinKeys, level: number, file: BlockFile): void {
    const hashes = keys.keys(batch).hashes.byteOffset;
    const partitionOf = this.#partitionOf;
    this.#context.arena.kernels.spillPartitions(hashes, batch.length, level, PARTITION_BITS, partitionOf.byteOffset);
    file.add(batch, partitionOf);
  }

  /** Checks for cancellation between batches from a file, which the runtime does not see. */
  async *#paced(batches: Iterable<Batch>): Batches {
    for (const batch of batches) {
      await this.#context.pause();
      yield batch;
    }
  }
}
