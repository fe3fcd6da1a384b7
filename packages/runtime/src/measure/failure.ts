import { type Failure, isMillraceError, messageOf, type StageOutline, type StepOutline } from '@millrace/core';

function stagesIn(steps: readonly StepOutline[]): StageOutline[] {
  return steps.flatMap((step) => (step.kind === 'loop' ? stagesIn(step.body) : [step]));
}

/** Finds the operator that an error came from, among those of the stage that was running. */
export function placeFailure(error: unknown, plan: readonly StepOutline[], stage: number | undefined): Failure {
  const message = messageOf(error);
  if (!isMillraceError(error)) return { message, stage };
  const { code, place } = error;
  const operators = stagesIn(plan).find(({ id }) => id === stage)?.operators ?? [];
  // One call may be planned as several operators, and a `read` bears the name of the one that it feeds.
  const named = operators.filter(({ operator, name }) => operator === place.operator && name !== 'read');
  const calling = named.filter(({ name }) => name === 'evaluate');
  const sources = place.line === undefined ? [] : operators.filter(({ name }) => name === 'source');
  const byFile = sources.filter(({ source }) => source?.description === place.file);
  const [culprit] = [
    ...(code === 'FUNCTION_FAILED' ? calling : []),
    ...named.toReversed(),
    ...(sources.length === 1 ? sources : byFile),
  ];
  return { code, message, stage, operator: culprit?.id };
}
