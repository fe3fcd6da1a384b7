export { type Budget, type BudgetOptions, createBudget, type LocalMemory, localMemory } from './budget.ts';
export { machineCores } from './cores.ts';
export type { BudgetHandle } from './ledger.ts';
export { defaultBudget, leastBudget, splitBudget } from './split.ts';
export { attachBudget, type ScopedMemory } from './thread-memory.ts';
