import type { UserFunction } from '@millrace/core';
import { type Captured, type Container, reachedFrom } from './captured.ts';
import type { Closures } from './closures.ts';
import { objectsIn } from './plain-data.ts';

/** Functions and their environments as cloneable data, from which any thread can make ones that behave the same. */
export interface Shipment {
  /** By index, the captured values that these functions need. */
  readonly values: ReadonlyMap<number, Shipped>;
  /** All the plain data, in V8's format and in shared memory, so that sending it to a thread costs nothing. */
  readonly data: Uint8Array | undefined;
}

export type Shipped = { readonly name: string; readonly parts: readonly (readonly [string, number])[] } & (
  | { readonly kind: 'primitive'; readonly value: unknown }
  | { readonly kind: 'data' }
  | { readonly kind: 'container'; readonly type: Container['type']; readonly partial: boolean }
  | {
      readonly kind: 'function';
      readonly source: string;
      readonly strict: boolean;
      readonly called: string;
      readonly file?: string;
    }
  | { readonly kind: 'named'; readonly path: readonly string[] }
  | { readonly kind: 'per-thread'; readonly id: string }
  /**
   * A value that each thread takes from its own run of the job module. Its parts are sent only for comparison: its
   * members, some of which are `assignable`, or else a function's variables.
   */
  | { readonly kind: 'own'; readonly assignable?: readonly string[] | undefined }
);

/** One function of a shipment. */
export interface ShippedFunction {
  readonly index: number;
  /** A thread must run the job module that made it, and give its own version of it. */
  readonly needsModule: boolean;
  /** The values that it passes to a package, which are checked to be unchanged after each task. */
  readonly lends: readonly number[];
}

/** What a shipment's `data` holds. `restored` are the objects whose prototypes V8 does not keep. */
export interface PlainData {
  readonly values: ReadonlyMap<number, unknown>;
  readonly restored: readonly object[];
}

function isOwn(captured: Captured): boolean {
  return captured.kind === 'opaque' || (captured.kind === 'function' && captured.stuck !== undefined);
}

/** A thread compares no more than so many members or bytes of one value that it has made itself. */
const MOST_COMPARED = 100_000;

function sizeOf(captured: Captured): number {
  if (captured.kind !== 'data') return 1;
  const { size, bytes } = captured.survey;
  const objects = bytes ? [...objectsIn(captured.value as object)] : [];
  return objects.reduce((sum: number, each) => sum + (ArrayBuffer.isView(each) ? each.byteLength : 0), size);
}

/** Whether it ought to be the same on every thread. What holds a connection, a file or the like is meant to differ. */
function isComparable(own: Captured): boolean {
  let size = 0;
  for (const part of reachedFrom([own], ({ kind }) => kind !== 'per-thread')) {
    if (part.kind === 'named' && part.nature === 'thread') return false;
    if (part.kind === 'opaque' && !part.assignable && (part === own || typeof part.value !== 'function')) return false;
    if (part.kind === 'function' && part.foreign) return false;
    size += sizeOf(part);
  }
  return size <= MOST_COMPARED;
}

function needsModule(captured: Captured): boolean {
  if (captured.kind === 'function' && (captured.patched || captured.text.imports)) return true;
  return isOwn(captured) || (captured.kind === 'named' && captured.configurable === true);
}

function shipped(captured: Captured, own: boolean, withParts: boolean): Shipped {
  const parts = withParts ? [...captured.parts].map(([key, { index }]) => [key, index] as const) : [];
  const common = { name: captured.name, parts };
  if (captured.kind === 'opaque') return { ...common, kind: 'own', assignable: captured.assignable };
  if (own) return { ...common, kind: 'own' };
  switch (captured.kind) {
    case 'primitive':
      return { ...common, kind: 'primitive', value: captured.value };
    case 'data':
      return { ...common, kind: 'data' };
    case 'container':
      return { ...common, kind: 'container', type: captured.type, partial: captured.partial };
    case 'function': {
      const { text, value, file } = captured;
      return { ...common, kind: 'function', source: text.source, strict: text.strict, called: value.name, file };
    }
    case 'named':
      return { ...common, kind: 'named', path: captured.path };
    case 'per-thread':
      return { ...common, kind: 'per-thread', id: captured.id };
  }
}

function serialize(sent: Iterable<Captured>): Uint8Array | undefined {
  const data = [...sent].filter((captured) => captured.kind === 'data');
  if (data.length === 0) return undefined;
  const serializer = new (process.getBuiltinModule('node:v8').Serializer)();
  serializer.writeHeader();
  serializer.writeValue({
    values: new Map(data.map(({ index, value }) => [index, value])),
    restored: data.flatMap(({ survey }) => survey.restored),
  } satisfies PlainData);
  const bytes = serializer.releaseBuffer();
  const shared = new Uint8Array(new SharedArrayBuffer(bytes.length));
  shared.set(bytes);
  return shared;
}

/** Copies those of `functions` that nothing holds on this thread, with what they capture. */
export function ship(closures: Closures, functions: readonly UserFunction[]) {
  const values = new Map<number, Shipped>();
  const sent = new Set<Captured>();
  const roots = new Map<UserFunction, ShippedFunction>();
  for (const fn of functions) {
    const { root, effects, obstacle } = closures.of(fn);
    if (obstacle) continue;
    // With no obstacle, what it changes is a package's own state, which must stay together on each thread.
    const keepsState = effects.changes.size > 0 || effects.assigns.size > 0;
    const own = (captured: Captured) => isOwn(captured) || (keepsState && captured === root);
    const withParts = (captured: Captured) => !own(captured) || isComparable(captured);
    const reached = [...reachedFrom([root], withParts)];
    for (const captured of reached) {
      values.set(captured.index, shipped(captured, own(captured), withParts(captured)));
      sent.add(captured);
    }
    const lent = reachedFrom(keepsState ? [] : effects.lends, ({ kind }) => kind === 'container');
    const lends = [...lent].filter(({ kind }) => kind === 'data' || kind === 'container').map(({ index }) => index);
    roots.set(fn, { index: root.index, needsModule: keepsState || reached.some(needsModule), lends });
  }
  const shipment: Shipment = { values, data: serialize(sent) };
  return { shipment, roots };
}
