import { type Batch, type Batches, describeOperator, isImmutable, type NodeOf } from '@millrace/core';
import type { Context, DriverOf } from '../context.ts';
import { narrowed } from '../rows/narrowed.ts';
import { broadcastSets } from './broadcast-sets.ts';
import { CalledSteps } from './called-steps.ts';
import { CompiledStep } from './compiled-step.ts';
import type { Step } from './step.ts';

/** The rest of a chain, from some step on. `undefined` in its output is a chance to pause. */
type Rest = (batch: Batch) => Iterable<Batch | undefined>;

function* through(batches: Iterable<Batch | undefined>, rest: Rest): Generator<Batch | undefined> {
  for (const batch of batches) {
    if (batch) yield* rest(batch);
    else yield undefined;
  }
}

/** Whether a step is a filter that cannot change its record, because it reads only numbers and strings. */
function leavesAlone({ kind, fn }: Step, batch: Batch): boolean {
  if (kind !== 'filter') return false;
  if (fn.pure || (batch.shape.kind === 'value' && isImmutable(batch.columns[0].type))) return true;
  return !!fn.reads[0] && narrowed(batch, fn.reads[0]).columns.every(({ type }) => isImmutable(type));
}

const isCompiled = ({ fn }: Step) => 'expression' in fn.compiled;

/** Runs all of `steps` by calling their functions. If they are only filters, rows are selected and not rebuilt. */
function calling(steps: readonly Step[], rest: Rest, context: Context): Rest {
  const loops: { row?: CalledSteps; record?: CalledSteps } = {};
  return (batch) => {
    const keeps = steps.every((step) => leavesAlone(step, batch)) ? 'row' : 'record';
    loops[keeps] ??= new CalledSteps(steps, keeps, context);
    return through(loops[keeps].batches(batch), rest);
  };
}

/**
 * Runs `steps` on columns until one cannot be, and calls all the rest: one function may pass the next a value that no
 * column can hold.
 */
function running(steps: readonly Step[], rest: Rest, context: Context): Rest {
  if (steps.length === 0) return rest;
  const called = calling(steps, rest, context);
  const compiled = CompiledStep.of(steps[0], steps.length > 1 ? 'passed' : 'final', context);
  // A pure filter only selects rows, so the steps after it can stay on columns even if it is called.
  const onlyChooses = steps[0].kind === 'filter' && steps[0].fn.pure && steps.slice(1, 2).some(isCompiled);
  if (!compiled && !onlyChooses) return called;
  const others = running(steps.slice(1), rest, context);
  const otherwise = onlyChooses ? calling([steps[0]], others, context) : called;
  if (!compiled) return otherwise;
  return (batch) => {
    const batches = compiled.batches(batch);
    return batches ? through(batches, others) : otherwise(batch);
  };
}

/** Puts the selectors' results in the slots. Each gets records of its own, so the batch passes unchanged. */
function evaluating(selectors: readonly Step[], count: Step['count'], rest: Rest, context: Context): Rest {
  const makers = selectors.map((selector) => {
    const compiled = CompiledStep.of(selector, 'final', context);
    let called: CalledSteps | undefined;
    return (batch: Batch) => {
      const column = compiled?.column(batch);
      if (column) return column;
      called ??= new CalledSteps([selector], 'cell', context);
      return called.column(batch);
    };
  });
  return (batch) => {
    count(batch.length);
    return rest({ ...batch, slots: makers.map((make) => make(batch)) });
  };
}

/** Builds the chain from its end, with one run of steps between each two `evaluate`s. */
async function assemble(node: NodeOf<'chain'>, inputs: readonly Batches[], context: Context): Promise<Rest> {
  let rest: Rest = (batch) => [batch];
  let run: Step[] = [];
  let firstSet = inputs.length;
  for (const step of node.steps.toReversed()) {
    const operator = describeOperator(step.site);
    const count = (rows: number) => context.metrics.countRows(step.id, rows);
    const countWork: Step['countWork'] = (work) => context.metrics.countWork(step.id, work);
    if (step.kind === 'evaluate') {
      const selectors = step.fns.map((fn): Step => ({ kind: 'map', fn, operator, count() {}, countWork }));
      rest = evaluating(selectors, count, running(run, rest, context), context);
      run = [];
    } else {
      firstSet -= step.broadcasts.length;
      const sets = await broadcastSets(step, inputs, context, firstSet);
      run.unshift({ kind: step.kind, fn: step.fn, operator, sets, count, countWork });
    }
  }
  return running(run, rest, context);
}

/** Runs neighbouring `map`, `filter`, `flatMap` and `evaluate` steps, with no stop between them. */
export const chain: DriverOf<'chain'> = async function* (node, inputs, context) {
  const run = await assemble(node, inputs, context);
  for await (const input of inputs[0]) {
    for (const output of run(input)) {
      if (output) yield output;
      else await context.pause();
    }
  }
};
