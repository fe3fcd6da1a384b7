import { isDeepStrictEqual } from 'node:util';
import type { PhysicalNode, PhysicalPlan } from '@millrace/core';
import { type Check, demand, suite } from './check.ts';

function nodesOf({ sinks }: PhysicalPlan): Set<PhysicalNode> {
  const nodes = new Set(sinks.map(({ node }) => node));
  for (const node of nodes) for (const input of node.inputs) nodes.add(input);
  return nodes;
}

/**
 * A light suite: it checks that what a rule makes of `plans` is still a plan that can be cut and sent to workers. It
 * cannot tell whether the plan means the same. For that, run jobs with the plug-in and compare them with the model.
 */
export function ruleConformance(rule: (plan: PhysicalPlan) => PhysicalPlan, plans: readonly PhysicalPlan[]): Check[] {
  const forEachPlan = (check: (plan: PhysicalPlan) => void) => () => {
    demand(plans.length > 0, 'the suite was given no plans');
    for (const plan of plans) check(structuredClone(plan));
  };
  return suite({
    'leaves the plan that it is given unchanged': forEachPlan((plan) => {
      const before = structuredClone(plan);
      rule(plan);
      demand(isDeepStrictEqual(plan, before), 'it changed its argument');
    }),
    'gives plain data, and the same each time': forEachPlan((plan) => {
      demand(isDeepStrictEqual(structuredClone(rule(plan)), rule(plan)), 'two runs gave different plans');
    }),
    'keeps every sink, with its fields': forEachPlan((plan) => {
      const fields = ({ sinks }: PhysicalPlan) => sinks.map((sink) => sink.fields);
      demand(isDeepStrictEqual(fields(plan), fields(rule(plan))), 'the sinks differ');
    }),
    'gives each node its own id': forEachPlan((plan) => {
      const ids = [...nodesOf(rule(plan))].map(({ id }) => id);
      demand(new Set(ids).size === ids.length, 'two nodes have one id');
    }),
  });
}
