import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { MillraceError, type Row, type RunOptions } from '@millrace/engine';
import type { ResultDigest } from '@millrace/testkit/measuring';
import { interrupted } from '../interrupt.ts';
import { digestOf } from './digest.ts';
import { type Assignment, runTrial, type Trial } from './trial.ts';

export interface Combination {
  readonly shuffle: string;
  readonly sorter: string;
}

/** Student's t for a two-sided 95% interval, by the degrees of freedom from 1. Beyond these it is about 2.2 or less. */
const T_95 = [12.71, 4.3, 3.18, 2.78, 2.57, 2.45, 2.36, 2.31, 2.26];

const nameOf = ({ shuffle, sorter }: Combination) => `--shuffle ${shuffle} --sorter ${sorter}`;
const round = (value: number, digits: number) => Number(value.toFixed(digits));

function rowOf(combination: Combination, trials: readonly Trial[]): Row {
  const { length } = trials;
  const mean = trials.reduce((sum, { seconds }) => sum + seconds, 0) / length;
  const variance = trials.reduce((sum, { seconds }) => sum + (seconds - mean) ** 2, 0) / (length - 1);
  const most = (bytes: readonly (number | null)[]) => (bytes.includes(null) ? null : Math.max(...(bytes as number[])));
  return {
    ...combination,
    seconds: round(mean, 3),
    margin: length > 1 ? round((T_95[length - 2] ?? 2.2) * Math.sqrt(variance / length), 3) : null,
    residentBytes: most(trials.map((trial) => trial.residentBytes)),
    diskBytes: most(trials.map((trial) => trial.diskBytes)),
  };
}

/** A row for each combination, fastest first. They take turns, so that a machine that drifts does so for all. */
export async function compare(
  { job, args, options }: Omit<Assignment, 'folder'>,
  combinations: readonly Combination[],
  runs: number,
): Promise<Row[]> {
  const trials = combinations.map((): Trial[] => []);
  let first: ResultDigest | undefined;
  for (let run = 0; run < runs; run++) {
    for (const [i, combination] of combinations.entries()) {
      const folder = mkdtempSync(join(options.tempDir ?? tmpdir(), 'millrace-bench-'));
      try {
        const own: RunOptions = { ...options, ...combination, signal: undefined };
        const trial = await runTrial({ job, args, options: own, folder });
        if (interrupted.aborted) throw new MillraceError('ABORTED', 'The comparison was stopped.');
        if (!trial) throw new MillraceError('BAD_JOB', `The job failed with ${nameOf(combination)}.`);
        trials[i].push(trial);
        const digest = await digestOf(trial.results);
        first ??= digest;
        if (first.agreesWith(digest)) continue;
        const message =
          `The results differ: ${first.rows} rows with ${nameOf(combinations[0])}, and ${digest.rows} with ${nameOf(combination)}. ` +
          'Either one of them is faulty, or the job depends on the time, on chance or on the order of a group.';
        throw new MillraceError('BAD_JOB', message);
      } finally {
        rmSync(folder, { recursive: true, force: true });
      }
    }
  }
  return combinations.map((combination, i) => rowOf(combination, trials[i])).sort((a, b) => a.seconds - b.seconds);
}
