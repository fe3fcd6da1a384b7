import { nodesOf, type Replanner, type Stage, type Step } from '@millrace/core';
import { broadcastSmallSide } from './adaptive/broadcast-small-side.ts';
import type { Fusion, Read, Waiting } from './adaptive/fusion.ts';
import { sortInOneTask } from './adaptive/sort-in-one-task.ts';

const RULES = [broadcastSmallSide, sortInOneTask];

/**
 * Plans the waiting steps again, now that the exchange `written` has a real size. Each rule removes an exchange that
 * has proved unnecessary, by fusing its writer into its reader.
 */
export const replan: Replanner = (steps, written, sizes, settings) => {
  let current = steps;
  for (const rule of settings.adaptive ? RULES : []) {
    for (const step of steps) {
      if (step.kind !== 'stage' || !current.includes(step)) continue;
      for (const read of readsOf(step).filter(({ exchange }) => exchange === written)) {
        const fusion = current.includes(step) && rule(step, read, sizes, waitingIn(current), settings);
        if (fusion) current = withFusion(current, fusion);
      }
    }
  }
  return current;
};

function readsOf(step: Step): Read[] {
  if (step.kind === 'loop') return step.body.flatMap(readsOf);
  return nodesOf([step.root]).filter((node) => node.kind === 'read');
}

function waitingIn(steps: readonly Step[]): Waiting {
  const needs = (step: Step, exchange: number): number =>
    step.kind === 'loop'
      ? step.variables.filter(({ initial }) => initial === exchange).length +
        step.body.reduce((sum, inner) => sum + needs(inner, exchange), 0)
      : readsOf(step).filter((read) => read.exchange === exchange).length + Number(step.after === exchange);
  const stages = steps.filter((step): step is Stage => step.kind === 'stage');
  return {
    writerOf: (exchange) => stages.find(({ output }) => output.kind === 'exchange' && output.id === exchange),
    onlyReaderOf(exchange) {
      const [reader, ...others] = steps.filter((step) => needs(step, exchange) > 0);
      return reader?.kind === 'stage' && others.length === 0 && needs(reader, exchange) === 1 ? reader : undefined;
    },
  };
}

/** The fused stage takes the reader's place, which is after all that either needs. */
function withFusion(steps: readonly Step[], { writer, fused }: Fusion): Step[] {
  return steps.filter((step) => step !== writer).map((step) => (step.id === fused.id ? fused : step));
}
