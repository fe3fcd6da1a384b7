import { isRegExp } from '@millrace/core';
import type { Captured } from '../closures/captured.ts';
import type { Heap } from './heap.ts';
import { MAKES_BYTES, METHODS, type Native, nativeFunction } from './natives.ts';
import {
  ANY,
  type Arguments,
  allOf,
  anywhere,
  type Code,
  ITEM,
  NONE,
  type Obj,
  type Objects,
  placed,
  setAt,
  union,
} from './objects.ts';

const surveyOf = ({ captured }: Obj) => (captured?.kind === 'data' ? captured.survey : undefined);
const holdsBytes = (object: Obj) => surveyOf(object)?.bytes || ArrayBuffer.isView(object.captured?.value);
const only = (objects: Objects, test: (object: Obj) => unknown): Objects => new Set([...objects].filter(test));

export const mayBeChanged = (captured: Captured): boolean =>
  captured.kind === 'container' || (captured.kind === 'data' && !captured.survey.frozen);

function isCallable({ code, origin, captured }: Obj): boolean {
  if (code || origin.kind === 'built-in' || origin.kind === 'unknown') return true;
  return captured !== undefined && captured.kind !== 'data' && captured.kind !== 'container';
}

/**
 * Models the effects of calls on the heap. `place` is the call's position in the text, which identifies the objects
 * that it makes.
 */
export class Calls {
  /** Set once the analysis has reached a fixed point, so that a callee that is still unknown stays unknown. */
  settled = false;
  readonly #heap: Heap;
  /** The functions that are being given as callbacks, which may be given themselves again. */
  readonly #calling = new Set<Obj>();

  constructor(heap: Heap) {
    this.#heap = heap;
  }

  call(place: object, callees: Objects, given: Arguments, receivers = NONE): Objects {
    if (callees.size === 0) return this.settled ? this.#unknown(given) : NONE;
    return union([...callees].map((callee) => this.#call(place, callee, given, receivers)));
  }

  construct(place: object, callees: Objects, given: Arguments): Objects {
    const heap = this.#heap;
    const made = heap.madeAt(place);
    const results = [...callees].map((callee) => {
      if (callee.origin.kind === 'built-in' && callee.origin.path === 'Date' && given.placed.length > 0) {
        return heap.holding(place, NONE);
      }
      if (!callee.code) return this.#call(place, callee, given, NONE);
      if (callee.code.helper.text.isClass && callee.captured) return this.construct(place, callee.code.results, given);
      // A class keeps its methods among its own members, and its constructor as `new`.
      for (const [key, methods] of callee.members) heap.add(setAt(made.members, key), methods);
      for (const [key, accessors] of callee.accessors) heap.add(setAt(made.accessors, key), accessors);
      const codes = [callee, ...(callee.members.get('constructor') ?? [])].flatMap(({ code }) => code ?? []);
      return union([[made], ...codes.map((code) => this.#enter(code, given, new Set([made])))]);
    });
    return callees.size === 0 ? this.call(place, callees, given) : union(results);
  }

  /** `receivers[key](…)` */
  method(place: object, receivers: Objects, key: string, given: Arguments): Objects {
    const results = [...receivers].map((receiver) => this.#method(place, receiver, key, given));
    const native = METHODS.get(key);
    if (receivers.size === 0) {
      const isOfFunction = key === 'call' || key === 'apply' || key === 'bind';
      return native ? this.#native(place, native, NONE, given) : isOfFunction ? this.call(place, NONE, given) : NONE;
    }
    return union(results);
  }

  #call(place: object, callee: Obj, given: Arguments, receivers: Objects): Objects {
    const heap = this.#heap;
    const { code, origin, captured } = callee;
    if (code) return this.#enter(code, given, receivers);
    if (origin.kind === 'built-in') return this.#builtIn(place, origin.path, given);
    if (captured?.kind !== 'named') return this.#unknown(given);
    if (captured.nature === 'thread') {
      // Node's own functions change no argument but a buffer.
      for (const bytes of only(allOf(given), holdsBytes)) heap.change(bytes);
      this.#callBack(place, allOf(given), anywhere(union([heap.unknown, allOf(given)])));
      heap.effects.callsOut = true;
      return heap.unknown;
    }
    heap.effects.varies ||= captured.nature === 'varying';
    return heap.holding(place, captured.path[0] === 'millrace' ? allOf(given) : NONE);
  }

  #enter(code: Code, given: Arguments, receivers: Objects): Objects {
    const heap = this.#heap;
    const { parameters, node } = code;
    const named = 'params' in node && node.params.at(-1)?.type === 'RestElement' ? parameters.length - 1 : Infinity;
    given.placed.forEach((objects, i) => {
      const parameter = parameters[Math.min(i, named)];
      if (parameter) heap.add(parameter, objects);
    });
    for (const parameter of parameters.slice(Math.min(given.placed.length, named))) heap.add(parameter, given.spread);
    if (code.helper.text.scopes.free.has('arguments')) heap.add(code.spread, allOf(given));
    heap.add(code.receivers, receivers);
    return code.results;
  }

  #builtIn(place: object, path: string, given: Arguments): Objects {
    const heap = this.#heap;
    const native = nativeFunction(path, given.placed.length);
    if (!native) return this.#unknown(given);
    heap.effects.varies ||= path === 'Math.random' || path === 'Date.now' || path === 'Date';
    const first = given.placed[0] ?? given.spread;
    const others = { placed: given.placed.slice(1), spread: given.spread };
    if (MAKES_BYTES.test(path)) return union([heap.holding(place, NONE), only(first, holdsBytes)]);
    // These copy members, under names that are not known here.
    if (native.changes) heap.write(first, ANY, union([allOf(others), heap.contents(allOf(others))]));
    const copies = /^(Map|WeakMap|Object\.fromEntries|Promise\.a\w+)$/.test(path);
    return this.#native(place, native, first, native.gives === 'anything' && !copies ? given : others);
  }

  #method(place: object, receiver: Obj, key: string, given: Arguments): Objects {
    const heap = this.#heap;
    const { origin, captured, code } = receiver;
    const self = new Set([receiver]);
    const native = METHODS.get(key);
    if ((code || origin.kind === 'built-in') && (key === 'call' || key === 'apply' || key === 'bind')) {
      return this.#borrow(place, receiver, key, given);
    }
    if (origin.kind === 'built-in') return this.call(place, heap.read(self, key), given);
    if (captured?.kind === 'named') {
      if (native?.changes) heap.change(receiver);
      return this.#call(place, receiver, given, NONE);
    }

    const own = receiver.members.get(key) ?? NONE;
    const listed = captured?.kind === 'opaque' && key !== ANY ? own : heap.read(self, key);
    const methods = only(listed, (method) => isCallable(method) && !(native && method.origin.kind === 'unknown'));
    const called = methods.size > 0 ? this.call(place, methods, given, self) : NONE;
    if ([...(key === ANY ? methods : own)].some(isCallable)) return called;
    return union([called, this.#inherited(place, receiver, key, given)]);
  }

  /** A method that the receiver has from its kind. */
  #inherited(place: object, receiver: Obj, key: string, given: Arguments): Objects {
    const heap = this.#heap;
    const { origin, captured } = receiver;
    const self = new Set([receiver]);
    const native = METHODS.get(key);
    if (captured?.kind === 'opaque' && captured.foreign) {
      // Reading from an iterator changes it. Any other state of a package's object is not tracked.
      if (key === 'next') heap.change(receiver);
      return this.#unknown(given);
    }
    const cursor = surveyOf(receiver)?.cursor ?? (isRegExp(captured?.value) && captured.kind === 'opaque');
    if (cursor && (key === 'test' || key === 'exec')) heap.change(receiver);
    if (key === 'reduce' || key === 'reduceRight') return this.#reduce(place, self, given);
    if (native) {
      if (origin.kind === 'unknown') this.#unknown(native.changes ? given : placed());
      const result = this.#native(place, native, self, given);
      // A buffer's slice is a view of it.
      return key === 'slice' && holdsBytes(receiver) ? union([result, self]) : result;
    }
    if (!this.settled) return NONE;
    if (origin.kind === 'new') {
      // The text has made it from a built-in: a hash, a formatter, an iterator.
      if (key === 'copy' || key === 'encodeInto') for (const bytes of allOf(given)) heap.change(bytes);
      heap.effects.varies ||= key.startsWith('format') && given.placed.length === 0;
      this.#callBack(place, allOf(given), anywhere(heap.contents(self)));
      return heap.holding(place, heap.contents(self));
    }
    if (holdsBytes(receiver) && /^(read|get)[A-Z]/.test(key)) return NONE;
    if (captured?.kind !== 'opaque' || holdsBytes(receiver)) heap.change(receiver);
    return this.#unknown(given);
  }

  /** `fn.call(…)`, `fn.apply(…)` and `fn.bind(…)` */
  #borrow(place: object, fn: Obj, how: string, given: Arguments): Objects {
    const heap = this.#heap;
    const [receivers = given.spread, ...rest] = given.placed;
    let inner: Arguments = { placed: rest, spread: given.spread };
    if (how !== 'call') inner = anywhere(union([allOf(inner), heap.contents(allOf(inner))]));
    const [, method] = (fn.origin.kind === 'built-in' && /^\w+\.prototype\.(\w+)$/.exec(fn.origin.path)) || [];
    const result = method ? this.method(place, receivers, method, inner) : this.#call(place, fn, inner, receivers);
    // The arguments of a bound function's calls have moved by some places.
    return how === 'bind' ? this.#unknown(anywhere(union([[fn], allOf(given)]))) : result;
  }

  #reduce(place: object, list: Objects, given: Arguments): Objects {
    const heap = this.#heap;
    const [callbacks = given.spread, initial] = given.placed;
    const totals = setAt(heap.madeAt(place).members, 'total');
    heap.add(totals, initial ?? union([heap.contents(list), given.spread]));
    heap.add(totals, this.#callBack(place, callbacks, placed(totals, heap.contents(list), NONE, list)));
    return totals;
  }

  #native(place: object, { gives, changes, calls }: Native, receivers: Objects, given: Arguments): Objects {
    const heap = this.#heap;
    const all = allOf(given);
    // A sticky expression moves on, whichever method searches with it.
    for (const sticky of only(all, (object) => surveyOf(object)?.cursor === 'sticky')) heap.change(sticky);
    if (changes) heap.write(receivers, ITEM, calls ? NONE : all);
    const held = heap.contents(receivers);
    const items = heap.items(receivers);
    const results = calls ? this.#callBack(place, all, placed(items, held, receivers), all) : NONE;
    switch (gives) {
      case 'primitive':
        return NONE;
      case 'receiver':
        return receivers;
      case 'item':
        return held;
      case 'new':
        return heap.holding(place, NONE);
      case 'items':
        return heap.holding(place, held);
      case 'results':
        return heap.holding(place, results);
      case 'anything': {
        const inner = heap.contents(union([receivers, all, results]));
        return heap.holding(place, union([all, results, inner, heap.contents(inner)]));
      }
    }
  }

  #callBack(place: object, candidates: Objects, given: Arguments, receivers = NONE): Objects {
    const callbacks = only(candidates, (fn) => isCallable(fn) && !this.#calling.has(fn));
    if (callbacks.size === 0) return NONE;
    for (const callback of callbacks) this.#calling.add(callback);
    const results = this.call(place, callbacks, given, receivers);
    for (const callback of callbacks) this.#calling.delete(callback);
    return results;
  }

  /** Code that cannot be read may do anything with what it is given. */
  #unknown(given: Arguments): Objects {
    const heap = this.#heap;
    const reached = heap.within(allOf(given));
    heap.effects.callsOut = true;
    let anything: Arguments | undefined;
    for (const object of reached) {
      const { captured, code } = object;
      if (captured && mayBeChanged(captured)) heap.effects.lends.add(captured);
      if (code) {
        anything ??= anywhere(union([heap.unknown, heap.contents(reached)]));
        const results = this.#enter(code, anything, heap.unknown);
        for (const unknown of heap.unknown) heap.add(setAt(unknown.members, ANY), results);
      }
    }
    return heap.unknown;
  }
}
