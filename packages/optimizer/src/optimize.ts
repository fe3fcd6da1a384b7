import { type LogicalNode, type PhysicalPlan, walkPlan } from '@millrace/core';
import { FunctionCatalog } from './analysis/function-catalog.ts';
import { remarksOn } from './analysis/remarks.ts';
import { RowTypes } from './analysis/row-types.ts';
import { Sizes } from './analysis/sizes.ts';
import { findUnseenFields } from './analysis/unseen-fields.ts';
import { checkArrayHabits } from './checks/array-habits.ts';
import { checkExtremes } from './checks/check-extremes.ts';
import { checkFields } from './checks/check-fields.ts';
import { checkFunctions } from './checks/check-functions.ts';
import { checkKeys } from './checks/check-keys.ts';
import { checkSpellings } from './checks/check-spellings.ts';
import { Premises, premiseLayouts } from './checks/premises.ts';
import { lower } from './lowering/lower.ts';
import { importPlan } from './operators.ts';
import { aggregateEarly } from './rules/aggregate-early.ts';
import { copyKeyFilters } from './rules/copy-key-filters.ts';
import { flattenUnions } from './rules/flatten-unions.ts';
import { matchNames } from './rules/match-names.ts';
import { materialize } from './rules/materialize.ts';
import { parseSpelled } from './rules/parse-spelled.ts';
import { partitionVariables } from './rules/partition-variables.ts';
import { pushFilters } from './rules/push-filters.ts';
import { pushSemiJoins } from './rules/push-semi-joins.ts';
import { reorderJoins } from './rules/reorder-joins.ts';
import { rereadColumns } from './rules/reread-columns.ts';
import { addRuntimeFilters } from './rules/runtime-filters.ts';
import { shareExchanges } from './rules/share-exchanges.ts';
import { simplifyOuterJoins } from './rules/simplify-outer-joins.ts';
import { splitDistinctCounts } from './rules/split-distinct-counts.ts';
import { sortToTopK } from './rules/top-k.ts';
import type { OptimizerSettings } from './settings.ts';
import { validatePlan } from './validate.ts';

/** Decides how a job runs. It reads only samples and caches, and throws for an unknown field, or a type that misfits its use. */
export function optimize(roots: readonly LogicalNode[], settings: OptimizerSettings): PhysicalPlan {
  const walked = walkPlan(roots);
  checkArrayHabits(walked.nodes);
  const functions = new FunctionCatalog(walked.functions, settings);
  const types = new RowTypes(functions);

  let operators = matchNames(importPlan(roots, walked.nodes, settings.sources), types);
  checkFields(operators, types);
  operators = parseSpelled(operators, types.likely);
  checkKeys(operators, types.likely);
  const premises = new Premises();
  const checking = { functions, types: types.likely, premises };
  checkSpellings(operators, types.likely, premises);
  checkFunctions(operators, checking);
  checkExtremes(operators, checking);
  premiseLayouts(operators, types.likely, premises);
  if (premises.surveyCaches()) return optimize(roots, settings);
  const unseen = findUnseenFields(operators, types);
  if (settings.note) for (const remark of remarksOn(operators, types, unseen)) settings.note(remark);
  operators = flattenUnions(operators);
  const sizes = new Sizes(operators, types, functions, settings.optimize);
  if (settings.optimize) {
    operators = rereadColumns(operators, functions, sizes);
    operators = pushFilters(operators, functions, types);
    operators = simplifyOuterJoins(operators, types);
    operators = copyKeyFilters(operators, functions, types);
    operators = pushSemiJoins(operators, functions, types, sizes);
    // Filters first, so that joins are weighed with the rows that really reach them.
    operators = reorderJoins(operators, functions, types, sizes);
    operators = aggregateEarly(operators, { functions, types, sizes });
    operators = splitDistinctCounts(operators, { functions, types, sizes });
    operators = sortToTopK(operators, functions);
  }

  const lowered = lower(operators, { settings, functions, types, unseen, premises, sizes });
  let plan = materialize(settings.optimize ? shareExchanges(lowered.plan) : lowered.plan, lowered);
  if (settings.optimize) plan = partitionVariables(plan, lowered.rigid);
  // After storing, since a filter must not reach what has other readers.
  if (settings.optimize && !settings.stable) plan = addRuntimeFilters(plan, lowered);
  if (settings.optimize) for (const rule of settings.rules ?? []) plan = rule(plan);
  validatePlan(plan);
  return plan;
}
