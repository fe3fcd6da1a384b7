import type { LoopOutline, StageOutline, StepOutline } from '@millrace/engine/internal';

/** Every stage of a plan, those inside loops too. */
export function stagesIn(steps: readonly StepOutline[]): StageOutline[] {
  return steps.flatMap((step) => (step.kind === 'loop' ? stagesIn(step.body) : [step]));
}

/** Every loop, each before those inside it. */
export function loopsIn(steps: readonly StepOutline[]): LoopOutline[] {
  return steps.flatMap((step) => (step.kind === 'loop' ? [step, ...loopsIn(step.body)] : []));
}
