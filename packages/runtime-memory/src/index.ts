export type { MemoryManager } from '@millrace/core';
export { type Budget, type BudgetOptions, createBudget, type LocalMemory, localMemory } from './budget.ts';
export type { BudgetHandle } from './ledger.ts';
export { attachBudget, type ThreadMemory } from './thread-memory.ts';
