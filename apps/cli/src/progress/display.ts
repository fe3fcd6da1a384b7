import { fstatSync } from 'node:fs';
import type { Progress, Report } from '@millrace/engine';
import { describeOutputs, duration } from '../figures.ts';
import { frameOf } from './frame.ts';
import { LiveArea } from './live-area.ts';

/** A job that is over sooner than this shows nothing. */
const QUIET_MS = 500;

/** Shows one job on standard error, which is a terminal: bars while it runs, and then one line. */
export class ProgressDisplay {
  readonly #area = new LiveArea();
  readonly #printsResult: boolean;

  constructor({ printsResult }: { printsResult: boolean }) {
    const stdout = fstatSync(process.stdout.fd);
    this.#printsResult = printsResult && (stdout.isFIFO() || stdout.isSocket());
  }

  update(progress: Progress): void {
    if (progress.elapsedMs < QUIET_MS || process.env.TERM === 'dumb') return;
    // Output that is piped to `head` or `less` reaches this terminal at unknown moments, so the bars must go.
    if (this.#printsResult && progress.stages.at(-1)?.state !== 'waiting') {
      this.#area.erase();
      return;
    }
    const { columns, rows } = process.stderr;
    this.#area.draw(frameOf(progress, { columns: columns || 80, rows: rows || 24, colour: !process.env.NO_COLOR }));
  }

  /** Takes the bars away. */
  stop(): void {
    this.#area.close();
  }
}

/** The closing line of a job that succeeded, if it ran for long enough to have one. */
export function closingLine({ wallMs, outputs }: Report): string | undefined {
  return wallMs < QUIET_MS ? undefined : `Done in ${duration(wallMs)}: ${describeOutputs(outputs)}`;
}
