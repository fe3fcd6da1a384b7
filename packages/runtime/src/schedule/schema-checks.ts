import { refuseKeyMismatch, unknownField } from '@millrace/core';
import { nodesOfKind } from './nodes.ts';
import type { StageTally } from './stage-tally.ts';
import type { StageTasks } from './stage-tasks.ts';

/** Runs the checks on records that need the findings of all of a stage's tasks. */
export function checkSchemas(tasks: StageTasks, tally: StageTally): void {
  if (tally.cutShort) return;
  checkUnseenFields(tasks, tally);
  checkJoinKeys(tasks, tally);
}

/** A field that no record had must be misspelt, and the job has read it as null. */
function checkUnseenFields(tasks: StageTasks, { lacked }: StageTally): void {
  for (const [scan, fields] of lacked) {
    const unseen = tasks.source(scan).node.unseen?.find(({ field }) => fields.includes(field));
    if (unseen) throw unknownField(unseen.field, unseen.sampled, unseen.operator);
  }
}

/** One task may see only text in a key where the next sees numbers. */
function checkJoinKeys({ plan }: StageTasks, { joinKeys }: StageTally): void {
  for (const node of nodesOfKind(plan.root, 'join')) {
    const kinds = joinKeys.get(node.id);
    if (kinds) refuseKeyMismatch(node, kinds);
  }
}
