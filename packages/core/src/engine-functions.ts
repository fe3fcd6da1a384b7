import type { UserFunction } from './plan/functions.ts';

/** What the compiler needs to know about one of the engine's own functions, whose text it does not read. */
export interface EngineFunction {
  readonly name: string;
  readonly pure: boolean;
}

// A job may import another copy of this package than the engine's, so a function is marked by a shared symbol.
const MARK = Symbol.for('millrace.function');
const byName = new Map<string, UserFunction>();

/**
 * Declares a function of the engine that users' functions may call on any thread. It travels by its name, so the call
 * must be at the top of a module that every thread loads. It must not change its arguments.
 */
export function onEveryThread<Fn extends UserFunction>(facts: EngineFunction, fn: Fn): Fn {
  byName.set(facts.name, fn);
  return Object.defineProperty(fn, MARK, { value: facts });
}

export function engineFunctionOf(fn: UserFunction): EngineFunction | undefined {
  return Object.getOwnPropertyDescriptor(fn, MARK)?.value;
}

export function engineFunction(name: string): UserFunction | undefined {
  return byName.get(name);
}
