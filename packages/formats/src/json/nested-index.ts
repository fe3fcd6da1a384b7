import type { Scratch } from '@millrace/columns';
import { KiB } from '@millrace/core';
import type { ScanReport } from '../reading/scan-report.ts';
import { newScope, PathCells } from './path-cells.ts';
import { RecordSteps } from './record-steps.ts';

// As in `assembly/json-steps.ts`.
const NO_ROOM = 2;
/** A batch that is cut shorter than this is restarted, after the steps for its last record have been learnt. */
const FEWEST_ROWS = 64;
const LONGEST_LESSON = 256 * KiB;
const MOST_LESSONS = 1000;
const LONGEST_REST = 64;

/** The fast path for reading some paths of nested records, while they are shaped like earlier ones. */
export class NestedIndex {
  readonly #scratch: Scratch;
  readonly #report: ScanReport;
  readonly #root: PathCells;
  readonly #steps: RecordSteps;
  #lessons = 0;
  /** The back-off: how many more batches take the general path, and how many will after the next failure. */
  #resting = 0;
  #rest = 1;

  /** Each of the `paths` starts with a field of the records. */
  constructor(
    scratch: Scratch,
    report: ScanReport,
    paths: readonly (readonly string[])[],
    rows: number,
    maxDepth: number,
  ) {
    const { arena } = scratch;
    this.#scratch = scratch;
    this.#report = report;
    this.#root = new PathCells(arena, newScope(arena, rows), paths);
    this.#steps = new RecordSteps(arena, this.#root, maxDepth);
  }

  field(name: string): PathCells {
    return this.#root.fields?.get(name) as PathCells;
  }

  /** Indexes a batch's cells, and returns its number of rows. With 0, the batch has to take the general path. */
  index(at: number, stop: number, end: number): number {
    if (this.#resting-- > 0) return 0;
    const scratch = this.#scratch;
    const report = this.#report;
    for (;;) {
      scratch.reset();
      this.#root.clear(scratch);
      const rows = scratch.arena.kernels.jsonFollowSteps(
        at,
        stop,
        this.#steps.first,
        this.#root.scope.byteOffset,
        report.address,
      );
      if (report.detail === 0 || rows >= FEWEST_ROWS) {
        this.#rest = Math.ceil(this.#rest / 2);
        return rows;
      }
      const isMended = report.detail === NO_ROOM ? this.#root.grow() : this.#learn(report.next, end);
      // Flat records have their own fast path.
      if (!isMended || !this.#steps.isNested) return this.giveWay();
    }
  }

  /** Leaves this batch to the general path, and backs off for longer each time. */
  giveWay(): 0 {
    this.#resting = this.#rest - 1;
    this.#rest = Math.min(this.#rest * 4, LONGEST_REST);
    return 0;
  }

  #learn(at: number, end: number): boolean {
    const rest = this.#scratch.arena.heap.bytes.subarray(at, Math.min(end, at + LONGEST_LESSON));
    return this.#lessons++ < MOST_LESSONS && this.#steps.learn(rest.toString('latin1', 0, rest.indexOf('\n') + 1));
  }
}
