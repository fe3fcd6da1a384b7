import { readdirSync } from 'node:fs';
import { planOf } from '@millrace/api';
import { modelRunner } from '@millrace/testkit/internal';
import { DataSet, type Report, type RunOptions } from 'millrace';
import { expect } from 'vitest';
import { scratchFolder } from './files.fixture.ts';

/** Each operator is always granted a small claim, so that it can go on, and that can pass a tight budget a little. */
export function expectWithinBudget({ memory }: Report): void {
  expect(memory.peak).toBeLessThanOrEqual(memory.budget * 1.25);
}

export const spilledBytes = ({ stages, exchanges }: Report) =>
  [...stages, ...exchanges].reduce((total, part) => total + part.spilledBytes, 0);

/** The same plan, with the naive model behind it. */
export const onModel = <T>(set: DataSet<T>) => new DataSet<T>(planOf(set), modelRunner);

/** Collects a set, and checks that the job kept to its budget and left no temporary file. */
export async function run<T>(set: DataSet<T>, options: RunOptions = {}) {
  const tempDir = scratchFolder();
  let report!: Report;
  const records = await set.collect({ ...options, tempDir, onReport: (given) => (report = given) });
  expectWithinBudget(report);
  expect(readdirSync(tempDir)).toEqual([]);
  return { records, report, spilled: spilledBytes(report) };
}
