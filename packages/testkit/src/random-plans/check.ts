import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import * as vocabulary from '@millrace/api';
import type { RunOptions } from '@millrace/core';
import { model } from '../model/runner.ts';
import { differenceOf } from './difference.ts';
import { type PlanOptions, type RandomPlan, randomPlan } from './plan.ts';

/** Builds a plan on `sources`, with its files in a temporary folder, and hands the set to `use`. */
export async function withPlan<T>(
  plan: RandomPlan,
  sources: vocabulary.Sources,
  use: (set: vocabulary.DataSet, folder: string) => T | Promise<T>,
): Promise<T> {
  const folder = mkdtempSync(join(tmpdir(), 'millrace-plan-'));
  const caches: vocabulary.DataSet[] = [];
  const cached = (set: vocabulary.DataSet) => caches[caches.push(set.cache()) - 1];
  try {
    for (const [name, text] of plan.files) writeFileSync(join(folder, name), text);
    const scope = { ...vocabulary, ...sources, folder, cached };
    return await use(new Function(...Object.keys(scope), plan.code)(...Object.values(scope)), folder);
  } finally {
    for (const set of caches) await set.uncache();
    rmSync(folder, { recursive: true });
  }
}

async function faultIn(plan: RandomPlan, sources: vocabulary.Sources, run: RunOptions): Promise<string | null> {
  const expected = await withPlan(plan, model, (set) => set.collect());
  try {
    return await withPlan(plan, sources, async (set) => {
      const difference = differenceOf(await set.collect(run), expected, plan);
      // Counting needs no field at all, so it is planned quite differently.
      const count = await set.count(run);
      return (
        difference ?? (count === expected.length ? null : `The count is ${count}, but should be ${expected.length}`)
      );
    });
  } catch (error) {
    return error instanceof Error ? String(error.stack) : String(error);
  }
}

/**
 * Runs the plan of `seed` on `sources` and on the model. If they disagree, it looks for a shorter plan and fewer rows
 * that still do, and throws an error that holds that plan's code.
 */
export async function checkRandomPlan(
  sources: vocabulary.Sources,
  seed: number,
  { rows = 40, padding, ...run }: PlanOptions & RunOptions = {},
): Promise<void> {
  let plan = randomPlan(seed, { rows, padding });
  let fault = await faultIn(plan, sources, run);
  if (fault === null) return;

  const firstFaulty = async (candidates: readonly RandomPlan[]) => {
    for (const candidate of candidates) {
      const found = await faultIn(candidate, sources, run);
      if (found === null) continue;
      [plan, fault] = [candidate, found];
      return;
    }
  };
  await firstFaulty(
    [1, 2, 4, 12, rows >> 3].filter((few) => few < rows).map((few) => randomPlan(seed, { rows: few, padding })),
  );
  await firstFaulty(plan.prefixes);
  const files = [...plan.files]
    .filter(([name]) => plan.code.includes(name))
    .map(([name, text]) => `${name}:\n${text.slice(0, 600)}`);
  const settings = JSON.stringify({ rows, padding, ...run });
  throw new Error([`Seed ${seed} disagrees with the model under ${settings}.`, fault, plan.code, ...files].join('\n'));
}
