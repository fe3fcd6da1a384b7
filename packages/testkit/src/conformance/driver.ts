import {
  BATCH_ROWS,
  type Driver,
  type NodeOf,
  type PhysicalNode,
  type SorterFactory,
  type TaskContext,
  type UserFunction,
} from '@millrace/core';
import { type Check, demand, demandSame, describe, suite } from './check.ts';
import { ROOMY, TIGHT, withMemory } from './checked-memory.ts';
import { type AnyCodec, contextOf, workbench } from './workbench.ts';

/** One task's worth of input for an operator, and what must come of it. @unstable */
export interface DriverExample<Kind extends PhysicalNode['kind']> {
  /** `@millrace/codec`. */
  readonly codec: AnyCodec;
  readonly node: NodeOf<Kind>;
  readonly inputs: readonly (readonly unknown[])[];
  readonly records: readonly unknown[];
  /** Whether the order of `records` matters. It is true unless said. */
  readonly ordered?: boolean;
  /** The node's functions, by id. */
  readonly functions?: readonly UserFunction[];
  // biome-ignore lint/suspicious/noExplicitAny: it works in the codec's arena, whose type the test kit does not import.
  readonly sorter?: SorterFactory<any>;
}

/**
 * A light suite, since what a driver must give depends on its operator: the example's answer must not depend on how
 * the input is batched or on how much memory there is. It has no exchanges.
 */
export function driverConformance<Kind extends PhysicalNode['kind']>(
  // biome-ignore lint/suspicious/noExplicitAny: as above.
  driver: Driver<Kind, any>,
  { codec, node, inputs, records, ordered = true, functions = [], sorter }: DriverExample<Kind>,
): Check[] {
  const run = (share: number, batchRows: number) =>
    withMemory(share, async (memory) => {
      const bench = workbench(codec);
      const workspace = contextOf(bench, memory, sorter);
      const context: TaskContext = {
        ...workspace,
        task: { index: 0, lane: 0, lanes: 1 },
        fn: (id) => functions[id],
        captured: () => undefined,
        exchangeInput: () => undefined,
        keep: (_input, make) => make(workspace),
        metrics: { countRows() {}, countWork() {}, count() {}, noteKeyKinds() {}, noteFailedCall() {} },
        pause: () => undefined,
      };
      const got: string[] = [];
      for await (const batch of driver(
        node,
        inputs.map((input) => bench.stream(input, batchRows)),
        context,
      )) {
        demand(batch.length >= 1 && batch.length <= BATCH_ROWS, `it gave a batch of ${batch.length} rows`);
        got.push(...bench.records(batch).map(describe));
      }
      workspace.end();
      const expected = records.map(describe);
      demandSame(ordered ? got : got.sort(), ordered ? expected : expected.sort());
    });
  return suite({
    'gives the expected records': () => run(ROOMY, BATCH_ROWS),
    'gives the same from small batches': () => run(ROOMY, 7),
    'gives the same under pressure': () => run(TIGHT, 500),
  });
}
