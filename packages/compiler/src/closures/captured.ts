import type { UserFunction } from '@millrace/core';
import type { FunctionText } from '../reading/function-text.ts';
import type { Survey } from './plain-data.ts';

/** A value that a function uses from outside, as it was when the action started. Together they form a graph. */
export type Captured = Primitive | Data | Container | Helper | Named | PerThread | Opaque;

interface Vertex {
  /** Its place among all that the action's functions capture, which is the same on every thread. */
  readonly index: number;
  /** The value itself. */
  readonly value: unknown;
  /** The first variable through which it was reached, for messages. */
  readonly name: string;
  /** The values that it holds or uses, by key or by variable. A `Map` has its keys and values in turn. */
  readonly parts: Map<string, Captured>;
  /** Whether it is the same on every thread, and nothing in the action changes it or anything that it leads to. */
  constant: boolean;
}

export interface Primitive extends Vertex {
  readonly kind: 'primitive';
  readonly value: undefined | null | boolean | number | bigint | string;
}

/** An object that V8 can copy exactly, with all that it holds. */
export interface Data extends Vertex {
  readonly kind: 'data';
  readonly survey: Survey;
  /** Of a `Date`. */
  readonly time?: number;
}

/** An object or collection that holds more than data, or the members that are read of a larger one. */
export interface Container extends Vertex {
  readonly kind: 'container';
  readonly type: 'object' | 'dictionary' | 'array' | 'map' | 'set' | 'process';
  /** Whether it has only the members that are read. */
  readonly partial: boolean;
}

/** A function that can be read. */
export interface Helper extends Vertex {
  readonly kind: 'function';
  readonly value: UserFunction;
  readonly text: FunctionText;
  /** Whether it is not part of the job module that uses it. */
  readonly foreign: boolean;
  /** Why it cannot be rebuilt from its text and variables, as a phrase that follows "it". */
  stuck?: string;
  /** A name that it uses, if the inspector cannot show its surroundings. */
  unseen?: string;
  /** It relies on a built-in that the program has replaced or added. */
  patched?: string;
  /** Where its `import()` starts from. It is empty in a job module, whose imports the bundler has resolved. */
  file?: string;
}

/** How a function that every thread has behaves. */
export type Nature =
  | 'pure'
  /** It has no effects, but its results differ from call to call, or it only counts. */
  | 'varying'
  /** It has effects, or differs from thread to thread. */
  | 'thread';

/** Something that every thread has under the same name. */
export interface Named extends Vertex {
  readonly kind: 'named';
  /** `global`, `millrace`, `require` or one of Node's modules, and then the members that lead to it. */
  readonly path: readonly string[];
  readonly nature: Nature;
  /** A job module may have set it up, so a worker runs the module first. */
  readonly configurable?: boolean;
}

/** What `perThread` gave. Its one part is `load`. */
export interface PerThread extends Vertex {
  readonly kind: 'per-thread';
  readonly id: string;
}

/** What cannot be copied. Its parts are as much of it as has been looked at, to learn what using it changes. */
export interface Opaque extends Vertex {
  readonly kind: 'opaque';
  /** What it is, such as "an instance of Tokenizer". */
  readonly what: string;
  /** Whether it comes from a package, whose internal state is not tracked. */
  readonly foreign: boolean;
  /** The parts that are getters. */
  readonly getters: Set<string>;
  /** Set if its parts are all that it holds: those of them that can be assigned. */
  assignable?: readonly string[];
}

/** `roots` and all that they lead to, nearest first. It does not look inside what fails `enters`. */
export function reachedFrom(
  roots: Iterable<Captured>,
  enters: (value: Captured) => boolean = () => true,
): Set<Captured> {
  const reached = new Set(roots);
  for (const value of reached) if (enters(value)) for (const part of value.parts.values()) reached.add(part);
  return reached;
}

/** `marked`, and every one of `graph` that leads to one of them. */
export function leadingTo<T>(marked: Iterable<T>, graph: Iterable<T>, partsOf: (of: T) => Iterable<T>): Set<T> {
  const holders = new Map<T, T[]>();
  for (const holder of graph) {
    for (const part of partsOf(holder)) holders.get(part)?.push(holder) ?? holders.set(part, [holder]);
  }
  const found = new Set(marked);
  for (const value of found) for (const holder of holders.get(value) ?? []) found.add(holder);
  return found;
}
