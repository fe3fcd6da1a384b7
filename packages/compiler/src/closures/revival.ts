import { allPerThread, MillraceError, makePerThread, perThreadOf, type UserFunction } from '@millrace/core';
import { leadingTo } from './captured.ts';
import { Inspector, scopeOf } from './inspector.ts';
import { valueAt } from './named.ts';
import { isObject } from './plain-data.ts';
import { entriesOf } from './reader.ts';
import type { PlainData, Shipment, Shipped, ShippedFunction } from './shipment.ts';
import { fileOfCopy } from './stack-frames.ts';
import { membersOf } from './uncopied.ts';

type Of<Kind extends Shipped['kind']> = Shipped & { kind: Kind };

const { isDeepStrictEqual } = process.getBuiltinModule('node:util');

/** A thread keeps what it has loaded from one action to the next, but a server may make ever new loaders. */
const MOST_KEPT = 64;
const kept = new Map<string, UserFunction>();

/** Runs `body` as if it stood in `file`, which is where its `import()` starts from. */
function evaluate(body: string, file: string | undefined): unknown {
  if (file === undefined) return process.getBuiltinModule('node:vm').runInThisContext(body);
  const path = file.startsWith('file:') ? process.getBuiltinModule('node:url').fileURLToPath(file) : file;
  const module = new (process.getBuiltinModule('node:module').Module)(path);
  (module as unknown as { _compile(code: string, path: string): void })._compile(`module.exports = ${body}`, path);
  return module.exports;
}

/** Rebuilds a shipment's values on this thread, each once and only when it is needed. */
export class Revival {
  readonly #shipment: Shipment;
  readonly #values = new Map<number, unknown>();
  readonly #lent = new Map<number, () => boolean>();
  #data: PlainData | undefined;
  /** The job module whose functions are being made. */
  #file: string | undefined;

  constructor(shipment: Shipment) {
    this.#shipment = shipment;
  }

  has(index: number): boolean {
    return this.#shipment.values.has(index);
  }

  value(index: number): unknown {
    if (!this.#values.has(index)) this.#values.set(index, this.#make(index, this.#shipped(index)));
    return this.#values.get(index);
  }

  /** Makes a function. `own` is what this thread's run of the job module `file` has made in its place. */
  load({ index, lends }: ShippedFunction, module?: { own: UserFunction; file: string }): UserFunction {
    if (module) this.#adopt(index, module.own, module.file);
    for (const lent of lends) if (!this.#lent.has(lent)) this.#lent.set(lent, this.#watch(lent));
    return this.value(index) as UserFunction;
  }

  /** Waits for the values of `perThread` that a function may ask for. */
  async ready({ index, needsModule }: ShippedFunction): Promise<void> {
    const getters = this.#reachedFrom(index).filter((at) => this.#shipped(at).kind === 'per-thread');
    for (const at of getters) await perThreadOf(this.value(at))?.ready();
    if (needsModule) for (const loader of allPerThread()) await loader.ready();
  }

  /** Throws if a package has changed a value of which each thread has a copy. */
  checkLent(): void {
    for (const [index, isUnchanged] of this.#lent) {
      if (isUnchanged()) continue;
      const { name } = this.#shipped(index);
      const message =
        `A function gave '${name}' to a package, which changed it. Each thread has a copy of '${name}', so the result ` +
        `would depend on the threads. Give the package a copy, make '${name}' with perThread(), or use executor: 'inline'.`;
      throw new MillraceError('BAD_JOB', message);
    }
  }

  #shipped(index: number): Shipped {
    return this.#shipment.values.get(index) as Shipped;
  }

  /** Each value after its parts. */
  #reachedFrom(index: number, seen = new Set<number>(), order: number[] = []): number[] {
    if (seen.has(index)) return order;
    seen.add(index);
    for (const [, part] of this.#shipped(index).parts) this.#reachedFrom(part, seen, order);
    order.push(index);
    return order;
  }

  #watch(index: number): () => boolean {
    const value = this.value(index) as object;
    const look = () => (this.#shipped(index).kind === 'data' ? structuredClone(value) : entriesOf(value));
    const before = look();
    return () => isDeepStrictEqual(look(), before);
  }

  #make(index: number, shipped: Shipped): unknown {
    switch (shipped.kind) {
      case 'primitive':
        return shipped.value;
      case 'data':
        return this.#plain(index);
      case 'named':
        return valueAt(shipped.path);
      case 'container':
        return this.#container(index, shipped);
      case 'function':
        return this.#function(index, shipped);
      case 'per-thread': {
        const getter = kept.get(shipped.id) ?? makePerThread(() => (this.value(shipped.parts[0][1]) as UserFunction)());
        kept.delete(shipped.id);
        kept.set(shipped.id, getter);
        if (kept.size > MOST_KEPT) kept.delete(kept.keys().next().value as string);
        return getter;
      }
      case 'own':
        throw new MillraceError(
          'PLAN_MISMATCH',
          `'${shipped.name}' cannot be copied, and the job module did not make it again in a worker. Make it with perThread().`,
        );
    }
  }

  #plain(index: number): unknown {
    if (!this.#data) {
      const deserializer = new (process.getBuiltinModule('node:v8').Deserializer)(this.#shipment.data as Uint8Array);
      deserializer.readHeader();
      this.#data = deserializer.readValue() as PlainData;
      for (const object of this.#data.restored) {
        Object.setPrototypeOf(object, object instanceof Uint8Array ? Buffer.prototype : null);
      }
    }
    return this.#data.values.get(index);
  }

  #container(index: number, { type, parts }: Of<'container'>): object {
    const empty = { object: {}, array: [], map: new Map(), set: new Set() };
    const made: object =
      type === 'dictionary' || type === 'process' ? Object.create(type === 'process' ? process : null) : empty[type];
    this.#values.set(index, made);
    const values = parts.map(([, part]) => this.value(part));
    values.forEach((value, i) => {
      if (made instanceof Set) made.add(value);
      else if (!(made instanceof Map)) Object.defineProperty(made, parts[i][0], { value, ...ORDINARY });
      else if (i % 2 === 1) made.set(values[i - 1], value);
    });
    return made;
  }

  /**
   * V8 treats a variable that is never assigned as a constant. So only the variables that lead back to this function,
   * which cannot be made before it, are assigned afterwards.
   */
  #function(index: number, { source, strict, called, parts, file }: Of<'function'>): unknown {
    const late = parts.filter(([, part]) => !this.#values.has(part) && this.#reachedFrom(part).includes(index));
    const setters = late.map(([name]) => `function () { ${name} = arguments[0]; }`);
    const names = parts.map(([name]) => name);
    const maker = `(function (${names}) { ${strict ? "'use strict';" : ''} return [\n${source}, ${setters}]; })`;
    const make = evaluate(
      `${maker}\n//# sourceURL=${fileOfCopy(index)}`,
      file === '' ? this.#file : file,
    ) as UserFunction;
    const [fn, ...set] = make(...parts.map((part) => (late.includes(part) ? undefined : this.value(part[1]))));
    this.#values.set(index, Object.defineProperty(fn, 'name', { value: called }));
    late.forEach(([, part], i) => {
      set[i](this.value(part));
    });
    return fn;
  }

  /**
   * Takes this thread's own version of what cannot be copied. It also prefers its own version of anything that equals
   * the copy, since a package may compare objects by identity.
   */
  #adopt(root: number, fn: UserFunction, file: string): void {
    const own = new Map<number, unknown>([[root, fn]]);
    const differing = new Set<number>();
    const inspector = new Inspector();
    for (const [index, value] of own) {
      const shipped = this.#shipped(index);
      const parts =
        isObject(value) && (shipped.kind !== 'own' || shipped.parts.length > 0)
          ? partsOf(value, shipped, inspector)
          : undefined;
      const found = shipped.parts.map(([key, part]) => {
        if (parts?.has(key) && !own.has(part)) own.set(part, parts.get(key));
        const { kind, partial } = this.#shipped(part) as Of<'container'>;
        return parts?.has(key) && ((kind as string) === 'named' || partial || Object.is(own.get(part), parts.get(key)));
      });
      const isLeaf = shipped.kind === 'primitive' || shipped.kind === 'data';
      const hasParts = shipped.kind === 'function' || shipped.kind === 'container' || shipped.kind === 'per-thread';
      const isSame = isLeaf
        ? isDeepStrictEqual(value, this.value(index))
        : !hasParts || (parts && found.every(Boolean));
      if (!isSame) differing.add(index);
    }
    inspector.close();
    const isOwn = (at: number) => this.#shipped(at).kind === 'own';
    const copied = leadingTo(differing, this.#reachedFrom(root), (at) =>
      isOwn(at) ? [] : this.#shipped(at).parts.map(([, part]) => part),
    );
    const unchecked = [...own.keys()].filter((index) => isOwn(index) && !this.#values.has(index));
    for (const [index, value] of own) {
      if (!copied.has(index) && this.#shipped(index).kind !== 'named') this.#values.set(index, value);
    }
    this.#file = file;
    for (const index of unchecked) this.#align(index, (part) => copied.has(part) || !own.has(part));
  }

  /** Gives this thread's own value the coordinator's members where they differ, or else throws. */
  #align(index: number, differs: (part: number) => boolean): void {
    const { name, parts, assignable } = this.#shipped(index) as Of<'own'>;
    const value = this.#values.get(index);
    for (const [key, part] of parts.filter(([, part]) => differs(part))) {
      if (assignable?.includes(key) && isObject(value) && Reflect.set(value, key, this.value(part))) continue;
      this.#values.delete(index);
      const message =
        `'${name}' cannot be copied, and came out different when a worker ran the job module again, as it does with ` +
        `Math.random() or the clock. Pass such a value to it from a constant on each call, or use executor: 'inline'. ` +
        `If it is meant to differ, make '${name}' with perThread().`;
      throw new MillraceError('BAD_JOB', message);
    }
  }
}

const ORDINARY = { writable: true, enumerable: true, configurable: true };

/** What a thread's own value has in the places of `shipped`'s parts. Gives nothing if it is not of that form. */
function partsOf(value: object, shipped: Shipped, inspector: Inspector): Map<string, unknown> | undefined {
  const keys = shipped.parts.map(([key]) => key);
  if (shipped.kind === 'per-thread') return new Map([['load', perThreadOf(value)?.load]]);
  if (shipped.kind === 'container') {
    if (shipped.partial) return new Map(keys.map((key) => [key, Reflect.get(value, key)]));
    const entries = entriesOf(value);
    return entries.length === keys.length ? new Map(entries) : undefined;
  }
  if (shipped.kind === 'own' && shipped.assignable) return membersOf(value, keys, inspector);
  if ((shipped.kind !== 'function' && shipped.kind !== 'own') || typeof value !== 'function') return undefined;
  if (shipped.kind === 'function' && !shipped.source.includes(Function.prototype.toString.call(value)))
    return undefined;
  const surroundings = keys.length === 0 ? [] : inspector.surroundingsOf(value as UserFunction);
  return surroundings && new Map(keys.map((key) => [key, Reflect.get(scopeOf(surroundings, key) ?? globalThis, key)]));
}
