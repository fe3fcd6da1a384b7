// Shipping a function stops at packages and at what cannot be copied, since every thread can load those itself. A
// fingerprint cannot stop there, because a package's function may hold the job's options. So this walk follows
// everything.
import { createRequire, isBuiltin } from 'node:module';
import { dirname, isAbsolute } from 'node:path';
import { fileURLToPath } from 'node:url';
import { engineFunctionOf, nanosOfDate, perThreadOf, typeOfDate, type UserFunction } from '@millrace/core';
import { type Inspector, scopeOf } from '../closures/inspector.ts';
import { CONFIGURABLE_GLOBALS, isNative, type Names, THREAD_GLOBALS } from '../closures/named.ts';
import { type Paths, pathsOf, WHOLE } from '../closures/paths.ts';
import { isObject } from '../closures/plain-data.ts';
import { isNamespace, mayUseThis } from '../closures/reader.ts';
import { BUILT_INS, NATIVE_BUILT_INS } from '../reading/built-ins.ts';
import { FunctionText } from '../reading/function-text.ts';
import type { Node } from '../reading/syntax.ts';
import { findPackage, packageOf, stampOf } from './packages.ts';
import { Transcript } from './transcript.ts';

const { types } = process.getBuiltinModule('node:util');

/** Reading one takes about half a millisecond. */
const MOST_FUNCTIONS = 5000;
/** A script that has given more functions than this may well be a package's. */
const MOST_TAKEN_AS_OWN = 50;
/** Objects of these types hold nothing but their properties, and what `#contents` reads. */
const TRANSPARENT =
  /^(Object|Array|Function|Async\w*Function|GeneratorFunction|\w*Error|(Weak)?(Map|Set)|Date|RegExp)$/;
const FUNCTION_KEYS = new Set<unknown>(['length', 'arguments', 'caller']);
/** The language calls these for code that does not name them. */
const IMPLIED_METHODS = new Set(['toJSON', 'toISOString', 'toString', 'valueOf']);

/** Thrown when something that a function uses could change undetected. The message is a phrase that follows "it". */
export class Unseen extends Error {}

/** What all the walks of one action share. */
export interface Tools {
  readonly inspector: Inspector;
  readonly names: Names;
  /** The methods that the program has added to the language's types, or replaced there. */
  readonly patches: ReadonlyMap<string, readonly unknown[]>;
  /** The job module that the function comes from, if any. */
  readonly job?: { readonly code: string; readonly url: string };
  stampsOf(packageFolder: string): string;
  versionsOf(packageFolder: string): string;
}

/** How the walk came to a value. */
interface Route {
  /** The last variable of the user's own code on the way. */
  readonly name: string;
  /** The package whose code or object holds it. A package's hidden state is ignored. */
  readonly owner?: string | undefined;
}

const textOf = (fn: unknown) => Function.prototype.toString.call(fn);
const ownValue = (object: object, key: PropertyKey) => Object.getOwnPropertyDescriptor(object, key)?.value;

/** Hashes one function, with all the code and data that it can reach. It runs none of that code. */
export class Walk {
  readonly #tools: Tools;
  readonly #transcript = new Transcript();
  /** Every object that has been met, with its number. They are read in this order. */
  readonly #met = new Map<object, number>();
  readonly #queue: { readonly object: object; readonly route: Route }[] = [];
  readonly #files = new Map<unknown, string>();
  /** Each has been asked for the first `asked` objects of the queue. */
  readonly #weak: { readonly collection: object; readonly route: Route; asked: number }[] = [];
  readonly #texts: string[] = [];
  /** The environment variables whose names no captured string has spelt yet. */
  readonly #unspelt = new Set(Object.keys(process.env));
  #packageReadsEnvironment = false;
  #rootScript: string | undefined;

  constructor(tools: Tools) {
    this.#tools = tools;
  }

  run(fn: UserFunction): ReturnType<Transcript['finish']> {
    if (!this.#tools.job) this.#rootScript = this.#tools.inspector.scriptOf(fn);
    this.#value(fn, { name: '' });
    for (let next = 0; next < this.#queue.length; ) {
      for (; next < this.#queue.length; next++) this.#object(this.#queue[next].object, this.#queue[next].route);
      this.#weakEntries();
    }
    if (this.#packageReadsEnvironment) {
      this.#environment((name) => !this.#unspelt.has(name) || this.#texts.some((text) => text.includes(name)));
    }
    if (this.#texts.some((text) => /[lL]ocale|Intl/.test(text))) {
      this.#transcript.add(new Intl.Collator().resolvedOptions().locale, 'Intl');
    }
    return this.#transcript.finish();
  }

  /** A weak collection shows an entry only to whoever has its key. Compilers keep private fields in them. */
  #weakEntries(): void {
    for (const [place, weak] of this.#weak.entries()) {
      const { collection } = weak;
      const isMap = types.isWeakMap(collection);
      const { has } = isMap ? WeakMap.prototype : WeakSet.prototype;
      for (; weak.asked < this.#queue.length; weak.asked++) {
        const { object, route } = this.#queue[weak.asked];
        if (!has.call(collection, object)) continue;
        this.#transcript.add(`weak ${place} ${weak.asked}`);
        if (isMap) this.#value(WeakMap.prototype.get.call(collection, object), { ...route, owner: weak.route.owner });
      }
    }
  }

  #note(piece: string | Uint8Array, { name }: Route): void {
    this.#transcript.add(piece, name);
  }

  #unseen(what: string, route: Route): void {
    if (route.owner === undefined) throw new Unseen(route.name ? `uses '${route.name}', which ${what}` : what);
    this.#package(route.owner, route);
  }

  #package(folder: string, route: Route): void {
    this.#note(this.#tools.stampsOf(folder), route);
  }

  #environment(isRead: (name: string) => boolean): void {
    for (const name of Object.keys(process.env).filter(isRead).sort()) {
      this.#transcript.add(`${name}=${process.env[name]}`, 'process.env');
    }
  }

  #value(value: unknown, route: Route, paths: Paths = WHOLE): void {
    if (!isObject(value)) {
      if (typeof value === 'string') this.#unspelt.delete(value);
      this.#note(`${typeof value} ${Object.is(value, -0) ? '-0' : String(value)}`, route);
      return;
    }
    if (!paths.whole && this.#members(value, route, paths)) return;
    if (!this.#met.has(value)) {
      this.#met.set(value, this.#met.size);
      this.#queue.push({ object: value, route });
    }
    this.#transcript.add(`@${this.#met.get(value)}`);
  }

  /** Takes only the members that are read, if nothing else can be reached through them. */
  #members(holder: object, route: Route, { members }: Paths): boolean {
    if (types.isProxy(holder)) return false;
    const isModule = isNamespace(holder) || this.#tools.names.of(holder)?.path.length === 1;
    const isPlain = ([key, { called }]: [string, Paths]) => {
      const property = Object.getOwnPropertyDescriptor(holder, key);
      return property ? 'value' in property && !(called && mayUseThis(property.value)) : !(key in holder);
    };
    if (!isModule && holder !== process && holder !== globalThis && ![...members].every(isPlain)) return false;
    for (const [key, paths] of members) {
      const inner = route.owner === undefined ? { name: `${route.name}.${key}` } : route;
      this.#transcript.add(`.${key}`);
      if (holder === globalThis) this.#global(key, inner, paths);
      else if (holder !== process || key === 'env' || key === 'argv')
        this.#value(Reflect.get(holder, key), inner, paths);
    }
    return true;
  }

  #global(name: string, route: Route, paths: Paths): void {
    if (name === 'process' || name === 'globalThis' || name === 'global') {
      this.#value(Reflect.get(globalThis, name), route, paths);
    } else if (NATIVE_BUILT_INS.has(name)) {
      const builtIn = ownValue(globalThis, name);
      if (typeof builtIn === 'function' && !isNative(builtIn)) this.#value(builtIn, route);
      const used = isObject(builtIn) ? [...paths.members.keys()].map((key) => ownValue(builtIn, key)) : [];
      for (const each of used) if (typeof each !== 'function' || !isNative(each)) this.#value(each, route);
    } else if (![BUILT_INS, THREAD_GLOBALS, CONFIGURABLE_GLOBALS].some((names) => names.has(name))) {
      const { value, get } = Object.getOwnPropertyDescriptor(globalThis, name) ?? {};
      this.#value(get ?? value, route, get ? WHOLE : paths);
    }
  }

  #object(object: object, route: Route): void {
    if (types.isProxy(object)) this.#internals(object, route);
    else if (object === process || object === process.env || object === globalThis) this.#world(object, route);
    else if (typeof object === 'function') this.#function(object as UserFunction, route);
    else {
      const prototype = Object.getPrototypeOf(object);
      const isData =
        prototype === Array.prototype || (prototype === Object.prototype && !Object.hasOwn(object, 'constructor'));
      const path = prototype === Array.prototype ? undefined : this.#tools.names.of(object)?.path;
      if (path) this.#note(path.join('.'), route);
      else if (isData) this.#properties(object, route);
      else this.#instance(object, route);
    }
  }

  /** Code that has all of `process` can read any variable. A package is taken to read those that the code names. */
  #world(object: object, route: Route): void {
    if (route.owner !== undefined) {
      this.#packageReadsEnvironment = true;
      return;
    }
    this.#environment(() => true);
    if (object !== process.env) this.#value(process.argv, { name: 'process.argv' });
    if (object !== globalThis) return;
    for (const name of Object.keys(globalThis)) this.#global(name, { name }, WHOLE);
    for (const symbol of Object.getOwnPropertySymbols(globalThis)) {
      const { enumerable, value } = Object.getOwnPropertyDescriptor(globalThis, symbol) as PropertyDescriptor;
      if (enumerable && !symbol.description?.startsWith('millrace')) this.#value([symbol, value], route);
    }
  }

  #properties(object: object, route: Route): void {
    this.#note(Array.isArray(object) ? '[' : '{', route);
    for (const key of Reflect.ownKeys(object)) {
      if (typeof object === 'function' && FUNCTION_KEYS.has(key)) continue;
      const { value, get, set } = Object.getOwnPropertyDescriptor(object, key) as PropertyDescriptor;
      // An error's stack names temporary files.
      if (key === 'stack' && types.isNativeError(object)) continue;
      this.#note(String(key), route);
      if (get || set) for (const accessor of [get, set]) this.#value(accessor, route);
      else this.#value(value, route);
    }
    this.#note('}', route);
  }

  #instance(object: object, given: Route): void {
    const makers: UserFunction[] = [];
    let holder = Object.getPrototypeOf(object);
    for (; holder && !types.isProxy(holder); holder = Object.getPrototypeOf(holder)) {
      const maker = ownValue(holder, 'constructor');
      if (typeof maker === 'function') makers.push(maker);
    }
    const written = makers.filter((maker) => !isNative(maker));
    const route = { ...given, owner: given.owner ?? (written[0] && packageOf(this.#originOf(written[0]))) };
    const own = ownValue(object, 'constructor');
    // It is the prototype of one of the language's types, or of Node's.
    if (typeof own === 'function' && ownValue(own, 'prototype') === object && this.#isProvided(own)) {
      this.#note(`${own.name}.prototype`, route);
      return;
    }
    this.#value(Object.getPrototypeOf(object), route);
    if (this.#contents(object, route)) return;
    const base = makers.find(isNative)?.name ?? 'Object';
    if (!TRANSPARENT.test(base)) this.#unseen(`is or holds an instance of ${base}`, route);
    if (written.some((maker) => textOf(maker).includes('#'))) this.#internals(object, route);
    this.#properties(object, route);
  }

  /** Takes what a built-in object holds apart from properties. Returns true if that is all there is to it. */
  #contents(object: object, route: Route): boolean {
    if (types.isMap(object)) this.#value([...Map.prototype.entries.call(object)].flat(), route);
    else if (types.isSet(object)) this.#value([...Set.prototype.values.call(object)], route);
    else if (types.isWeakMap(object) || types.isWeakSet(object))
      this.#weak.push({ collection: object, route, asked: 0 });
    else if (types.isDate(object))
      this.#value([Date.prototype.getTime.call(object), nanosOfDate(object), typeOfDate(object)], route);
    else if (types.isRegExp(object)) this.#value(RegExp.prototype.toString.call(object), route);
    else if (ArrayBuffer.isView(object)) {
      this.#note(new Uint8Array(object.buffer, object.byteOffset, object.byteLength), route);
      return true;
    } else if (types.isAnyArrayBuffer(object)) {
      this.#note(new Uint8Array(object), route);
      return true;
    } else if (types.isKeyObject(object)) {
      this.#value(object.export({ format: 'jwk' }), route);
      return true;
    } else if (types.isPromise(object) || types.isBoxedPrimitive(object)) {
      this.#internals(object, route);
      return true;
    } else if (/^Intl\./.test(ownValue(Object.getPrototypeOf(object) ?? {}, Symbol.toStringTag) ?? '')) {
      this.#value((object as Partial<Intl.Collator>).resolvedOptions?.() ?? String(object), route);
      return true;
    }
    return false;
  }

  #internals(object: object, route: Route): void {
    const internals = this.#tools.inspector.internalsOf(object);
    if (!internals) throw new Unseen("uses values that Node's inspector cannot show");
    if (internals.get('[[PromiseState]]') === 'pending') this.#unseen('is or holds a pending promise', route);
    for (const [key, value] of internals) {
      this.#note(key, route);
      this.#value(value, route);
    }
  }

  /** A path, or `node:…` for Node's own code. */
  #fileOf(fn: UserFunction): string {
    let file = this.#files.get(fn);
    if (file === undefined) {
      const { job, inspector } = this.#tools;
      const url = job?.code.includes(textOf(fn)) ? job.url : (inspector.fileOf(fn) ?? '');
      file = url.startsWith('file:') ? fileURLToPath(url) : url;
      this.#files.set(fn, file);
    }
    return file;
  }

  /** Like `#fileOf`, but it assumes that the root's neighbours are the user's own code, which can only be stricter. */
  #originOf(fn: UserFunction): string {
    const mayBeOwn = this.#rootScript !== undefined && this.#texts.length < MOST_TAKEN_AS_OWN;
    return mayBeOwn && this.#tools.inspector.scriptOf(fn) === this.#rootScript ? '' : this.#fileOf(fn);
  }

  /** Whether it comes with this version of Node. */
  #isProvided(fn: UserFunction): boolean {
    return isNative(fn) || this.#originOf(fn).startsWith('node:');
  }

  #function(fn: UserFunction, given: Route): void {
    const loader = perThreadOf(fn);
    const name = engineFunctionOf(fn)?.name ?? this.#tools.names.of(fn)?.path.join('.');
    if (loader) this.#value(loader.load, given);
    else if (name !== undefined) this.#note(name, given);
    else if (isNative(fn)) this.#native(fn, given);
    else if (this.#isProvided(fn)) {
      this.#note(textOf(fn), given);
      // What `promisify` or `createRequire` gives is Node's code around something of the program's.
      const wrapped = scopeOf(this.#tools.inspector.surroundingsOf(fn) ?? [], 'original');
      if (wrapped) this.#value(Reflect.get(wrapped, 'original'), given);
      if (fn.name === 'require') this.#unseen('loads modules while it runs', given);
    } else {
      const route = { name: given.name, owner: packageOf(this.#originOf(fn)) };
      // A new version may have the same code, and other data files for it to read.
      if (route.owner !== undefined) this.#note(this.#tools.versionsOf(route.owner), route);
      this.#code(fn, route);
      this.#properties(fn, route);
      this.#value(Object.getPrototypeOf(fn), route);
      if (/\bstatic\s+#/.test(textOf(fn))) this.#internals(fn, route);
    }
  }

  #native(fn: UserFunction, route: Route): void {
    const name = String(ownValue(fn, 'name') ?? '');
    this.#note(`native ${name}`, route);
    if (name.startsWith('bound ')) this.#internals(fn, route);
    // WebAssembly's functions have numbers, and those that `Intl` binds have no name.
    else if (/^\d*$/.test(name) && fn !== Function.prototype) this.#unseen('is or holds a native function', route);
    else if (ownValue(globalThis, name) !== fn) {
      const loaded = Object.keys(createRequire(process.execPath).cache);
      for (const addon of loaded.filter((file) => file.endsWith('.node')).sort()) this.#note(stampOf(addon), route);
    }
  }

  #code(fn: UserFunction, route: Route): void {
    if (this.#texts.push(textOf(fn)) > MOST_FUNCTIONS) throw new Unseen(`uses over ${MOST_FUNCTIONS} functions`);
    this.#note(textOf(fn), route);
    const text = FunctionText.of(fn);
    const isInClass = () => this.#texts.some((other) => other.startsWith('class') && other.includes(textOf(fn)));
    if (!text) {
      // A method with a computed name cannot be parsed alone, but its class has been.
      if (!isInClass()) this.#unseen('is or holds code that cannot be read', route);
      return;
    }
    const { free, nodes } = text.scopes;
    const isOuterThis = (node: Node) => node.type === 'ThisExpression' && !text.ownerOfThis(node);
    const isOuterArguments = free.get('arguments')?.some((use) => !text.ownerOfThis(use));
    if (nodes.some(isOuterThis)) this.#unseen("uses 'this' from outside", route);
    if (isOuterArguments) this.#unseen("uses 'arguments' from outside", route);
    if (nodes.some(({ type }) => type === 'Super') && !isInClass()) this.#unseen("uses 'super' outside a class", route);
    if (free.has('eval')) this.#unseen("uses 'eval'", route);
    for (const [method, patches] of this.#tools.patches) {
      if (IMPLIED_METHODS.has(method) || text.mentions(method)) this.#value(patches, route);
    }
    for (const node of nodes) if (node.type === 'ImportExpression') this.#import(node.source, fn, route);

    const self = text.ownName;
    const surroundings = free.size > 0 || self !== undefined ? this.#tools.inspector.surroundingsOf(fn) : [];
    if (!surroundings) throw new Unseen("uses values that Node's inspector cannot show");
    const outer = self === undefined ? undefined : scopeOf(surroundings, self);
    if (outer) this.#value(Reflect.get(outer, self as string), route);
    for (const [variable, uses] of free) {
      const inner = route.owner === undefined ? { name: variable } : route;
      const scope = scopeOf(surroundings, variable);
      if (variable === 'require' || variable === '__require') {
        for (const call of uses.map((use) => text.scopes.parentOf(use))) {
          this.#import(call?.type === 'CallExpression' ? call.arguments[0] : undefined, fn, route);
        }
      } else if (scope) {
        const isOwn = route.owner === undefined;
        const value = isOwn ? this.#tools.inspector.variableOf(fn, scope, variable) : Reflect.get(scope, variable);
        this.#value(value, inner, pathsOf(text.scopes, uses));
      } else if (variable !== 'arguments') this.#global(variable, inner, pathsOf(text.scopes, uses));
    }
  }

  /** What is loaded later cannot be walked, so all the files of its package stand for it. */
  #import(source: Node | undefined, importer: UserFunction, route: Route): void {
    const specifier = source?.type === 'Literal' && typeof source.value === 'string' ? source.value : undefined;
    if (specifier !== undefined && isBuiltin(specifier)) return;
    const path = specifier?.startsWith('file:') ? fileURLToPath(specifier) : (specifier ?? '.');
    const folder = isAbsolute(path) ? packageOf(path) : findPackage(path, dirname(this.#fileOf(importer)));
    if (folder !== undefined) this.#package(folder, route);
    else this.#unseen('loads a module that is no package while it runs', route);
  }
}
