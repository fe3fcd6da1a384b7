import { inspect } from 'node:util';
import { messageOf } from '@millrace/core';

/** One promise that an interface makes. `run` rejects if the implementation breaks it, so it fits any test runner. */
export interface Check {
  readonly name: string;
  run(): Promise<void>;
}

/** Runs a whole suite without a test runner. It rejects with every broken promise listed. */
export async function assertConforms(checks: readonly Check[]): Promise<void> {
  const failures: string[] = [];
  for (const { name, run } of checks) await run().catch((error) => failures.push(`- ${name}: ${messageOf(error)}`));
  if (failures.length > 0)
    throw new Error(`${failures.length} of ${checks.length} checks failed:\n${failures.join('\n')}`);
}

export function suite(checks: Record<string, () => Promise<void> | void>): Check[] {
  return Object.entries(checks).map(([name, run]) => ({ name, run: async () => run() }));
}

export function demand(condition: unknown, otherwise: string): asserts condition {
  if (!condition) throw new Error(otherwise);
}

export function describe(record: unknown): string {
  return inspect(record, { depth: null, breakLength: Infinity, maxArrayLength: null, maxStringLength: null });
}

function tally(items: readonly string[]): Map<string, number> {
  const counts = new Map<string, number>();
  for (const item of items) counts.set(item, (counts.get(item) ?? 0) + 1);
  return counts;
}

/** Compares two lists of described items, and says in which way they differ. */
export function demandSame(actual: readonly string[], expected: readonly string[]): void {
  const [got, wanted] = [tally(actual), tally(expected)];
  for (const [item, count] of got) {
    demand(wanted.has(item), `${item.slice(0, 200)} does not belong here`);
    demand(count <= (wanted.get(item) ?? 0), `${item.slice(0, 200)} was repeated`);
  }
  for (const [item, count] of wanted) demand(got.get(item) === count, `${item.slice(0, 200)} was dropped`);
  const at = actual.findIndex((item, i) => item !== expected[i]);
  demand(at < 0, `${actual[at]?.slice(0, 200)} is out of order`);
}

/** Gives whole numbers below a limit, the same ones for the same seed. */
export function seeded(seed: number): (limit: number) => number {
  let state = seed;
  return (limit) => {
    state = (Math.imul(state, 1664525) + 1013904223) | 0;
    return Math.floor((state >>> 0) * 2 ** -32 * limit);
  };
}

export function randomBytes(random: (limit: number) => number, length: number): Buffer {
  const bytes = Buffer.alloc(length);
  for (let i = 0; i < length; i++) bytes[i] = random(256);
  return bytes;
}
