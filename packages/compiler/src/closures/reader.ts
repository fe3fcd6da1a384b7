import {
  isDate,
  isMap,
  isRegExp,
  isSet,
  perThreadOf,
  prototypeOf,
  type Realm,
  realmOf,
  type UserFunction,
} from '@millrace/core';
import { BUILT_INS, NATIVE_BUILT_INS } from '../reading/built-ins.ts';
import { FunctionText } from '../reading/function-text.ts';
import type { Captured, Container, Helper, Opaque } from './captured.ts';
import { type Inspector, scopeOf } from './inspector.ts';
import {
  CONFIGURABLE_GLOBALS,
  isNative,
  Names,
  type Naming,
  patchedMethods,
  THREAD_GLOBALS,
  threadVariable,
} from './named.ts';
import { type Paths, pathsOf, WHOLE } from './paths.ts';
import { contentsOf, isObject, survey } from './plain-data.ts';
import { CALLED, hiddenMembersOf, standInFor, TRAPS } from './uncopied.ts';

const { types } = process.getBuiltinModule('node:util');

/** Reading a function takes a fraction of a millisecond, and a package may have thousands. */
const MOST_HELPERS = 200;
/** Of the values inside what cannot be copied. */
const MOST_EXPLORED = 100;
/** Of a collection that holds more than data. */
const MOST_PARTS = 10_000;
const MOST_DEPTH = 200;

const FUNCTION_KEYS = new Set<unknown>(['length', 'name', 'prototype', 'arguments', 'caller']);

type Own<T> = T extends Captured ? Omit<T, 'index' | 'parts' | 'constant'> : never;

const textOf = (fn: unknown) => Function.prototype.toString.call(fn);

/** The exports of a module, which compilers and test runners give through getters. */
export function isNamespace(value: object): boolean {
  const own = (key: PropertyKey) => Object.getOwnPropertyDescriptor(value, key)?.value;
  return own(Symbol.toStringTag) === 'Module' || own('__esModule') === true;
}

export function mayUseThis(fn: unknown): boolean {
  return typeof fn === 'function' && !fn.name.startsWith('bound ') && /\bthis\b|\[native code\]/.test(textOf(fn));
}

function hasMembers(fn: UserFunction): boolean {
  const { value: prototype } = Object.getOwnPropertyDescriptor(fn, 'prototype') ?? {};
  const inherited = isObject(prototype) ? Reflect.ownKeys(prototype).filter((key) => key !== 'constructor') : [];
  return inherited.length > 0 || Reflect.ownKeys(fn).some((key) => !FUNCTION_KEYS.has(key));
}

function describe(value: unknown): string {
  if (!isObject(value)) return 'a symbol';
  if (types.isProxy(value)) return 'a proxy';
  if (typeof value === 'function') {
    if (isNative(value)) return 'a bound or native function';
    return textOf(value).startsWith('class') ? 'a class' : 'a function with members of its own';
  }
  const name = Object.getPrototypeOf(value)?.constructor?.name;
  if (name === 'RegExp') return 'a regular expression that has been left in the middle of a search';
  return name && name !== 'Object' ? `an instance of ${name}` : 'an object with getters or hidden members';
}

/** Reads the values that functions capture into one graph, without running any of the program's code. */
export class ClosureReader {
  readonly #graph: Captured[];
  readonly #inspector: Inspector;
  readonly #code: string | undefined;
  readonly #seen = new Map<unknown, Captured>();
  readonly #names = new Names();
  readonly #patched = new Map<Realm, string[]>();
  #helpers = 0;
  #explored = 0;
  #exploring = 0;
  #depth = 0;
  /** What is being read is used by a function of the job module itself. */
  #inJob = false;

  /** `code` is that of the job module, if the functions come from one. What it uses of packages is not read. */
  constructor(graph: Captured[], inspector: Inspector, code?: string) {
    this.#graph = graph;
    this.#inspector = inspector;
    this.#code = code;
  }

  read(fn: UserFunction): Captured {
    this.#helpers = this.#explored = 0;
    const root = this.#capture(fn, fn.name, WHOLE);
    if (root.kind === 'function' && root.text.usesThis) root.stuck ??= "uses 'this'";
    return root;
  }

  #add<T extends Own<Captured>>(own: T): Captured & T {
    const value = { ...own, index: this.#graph.length, parts: new Map(), constant: false } as unknown as Captured & T;
    this.#graph.push(value);
    if (isObject(own.value) && !('partial' in own && own.partial)) this.#seen.set(own.value, value);
    return value;
  }

  #isForeign(fn: unknown): boolean {
    return this.#code !== undefined && !this.#code.includes(textOf(fn));
  }

  #capture(value: unknown, name: string, paths: Paths): Captured {
    if (typeof value === 'symbol') return this.#opaque(value, name);
    if (!isObject(value)) {
      const naming = threadVariable(name, value);
      return naming ? this.#named(naming, value, name) : this.#add({ kind: 'primitive', value: value as string, name });
    }
    if (this.#exploring > 0 && ++this.#explored > MOST_EXPLORED) return this.#unread(value, name, describe(value));
    if (this.#depth >= MOST_DEPTH) return this.#unread(value, name, 'nested too deeply');
    this.#depth++;
    const captured = this.#narrowed(value, name, paths) ?? this.#seen.get(value) ?? this.#object(value, name);
    this.#depth--;
    return captured;
  }

  #object(value: object, name: string): Captured {
    if (value === process.env)
      return this.#named({ path: ['global', 'process', 'env'], nature: 'thread' }, value, name);
    const naming = this.#names.of(value);
    if (naming) return this.#named(naming, value, name);
    if (typeof value === 'function') return this.#function(value as UserFunction, name);
    const found = survey(value);
    if (found) {
      return this.#add({ kind: 'data', value, name, survey: found, ...(isDate(value) && { time: +value }) });
    }
    return this.#container(value, name) ?? this.#opaque(value, name);
  }

  #named(naming: Naming, value: unknown, name: string): Captured {
    return this.#add({ kind: 'named', value, name, ...naming });
  }

  /** Only the members that are read, if nothing else can be reached through them. */
  #narrowed(value: object, name: string, { whole, members }: Paths): Captured | undefined {
    if (whole || types.isProxy(value)) return undefined;
    const read = new Map<string, unknown>();
    if (value === process) {
      for (const key of members.keys()) if (key === 'argv' || key === 'env') read.set(key, process[key]);
    } else {
      const prototype = prototypeOf(value);
      const isModule = isNamespace(value) || this.#names.of(value)?.path.length === 1;
      const isPlain = prototype === null || prototype === Object.prototype || prototype === Array.prototype;
      if (!isModule && !isPlain && value !== process.env && value !== globalThis) return undefined;
      for (const [key, { called }] of members) {
        const property = Object.getOwnPropertyDescriptor(value, key);
        if (!isModule && (property ? !('value' in property) : key in value)) return undefined;
        const member = Reflect.get(value, key);
        const needsHolder = called && mayUseThis(member) && !this.#names.of(member)?.path[1];
        if (needsHolder && !isNamespace(value)) return undefined;
        read.set(key, member);
      }
    }
    const type = value === process ? 'process' : 'dictionary';
    const container = this.#add({ kind: 'container', value, name, type, partial: true });
    for (const [key, paths] of members) {
      const inner = `${name}.${key}`;
      const naming = threadVariable(key, read.get(key));
      let part: Captured;
      if (!read.has(key)) part = this.#named({ path: ['global', 'process', key], nature: 'thread' }, undefined, inner);
      else if (naming) part = this.#named(naming, undefined, inner);
      else if (value === globalThis) part = this.#global(key, paths) ?? this.#capture(read.get(key), inner, paths);
      else part = this.#capture(read.get(key), inner, paths);
      container.parts.set(key, part);
    }
    return container;
  }

  #container(value: object, name: string): Container | undefined {
    const contents = isNamespace(value) ? undefined : contentsOf(value);
    if (!contents || contents.length > MOST_PARTS) return undefined;
    // An object whose methods come from a package is that package's.
    if (this.#inJob && contents.some((part) => mayUseThis(part) && this.#isForeign(part))) return undefined;
    let type: Container['type'] = prototypeOf(value) === null ? 'dictionary' : 'object';
    if (isMap(value)) type = 'map';
    else if (isSet(value)) type = 'set';
    else if (Array.isArray(value)) type = 'array';
    if (Array.isArray(value) && Object.keys(value).length !== value.length) return undefined;
    const container = this.#add({ kind: 'container', value, name, type, partial: false });
    for (const [key, part] of entriesOf(value)) container.parts.set(key, this.#capture(part, name, WHOLE));
    return container;
  }

  #function(fn: UserFunction, name: string): Captured {
    if (types.isProxy(fn)) return this.#opaque(fn, name);
    const perThread = perThreadOf(fn);
    if (perThread) {
      const captured = this.#add({ kind: 'per-thread', value: fn, name, id: perThread.id });
      captured.parts.set('load', this.#capture(perThread.load, name, WHOLE));
      return captured;
    }
    const foreign = this.#isForeign(fn);
    if (foreign && this.#inJob) return this.#wrapper(fn, name) ?? this.#unread(fn, name, 'a function of a package');
    if (++this.#helpers > MOST_HELPERS) return this.#unread(fn, name, 'one of too many functions to read');
    const text = FunctionText.of(fn);
    if (text && !text.isClass && !hasMembers(fn)) return this.#helper(fn, name, text);
    return this.#opaque(fn, name);
  }

  #helper(fn: UserFunction, name: string, text: FunctionText, foreign = this.#isForeign(fn)): Helper {
    const helper: Helper = this.#add({ kind: 'function', value: fn, name, text, foreign });
    helper.stuck = text.tie;
    const realm = realmOf(fn);
    const patched = this.#patched.get(realm) ?? [...patchedMethods(realm).keys()];
    this.#patched.set(realm, patched);
    helper.patched = patched.find((method) => text.mentions(method));
    const { free } = text.scopes;
    const self = text.ownName;
    if (free.size === 0 && self === undefined && !text.imports) return helper;

    const surroundings = this.#inspector.surroundingsOf(fn);
    if (!surroundings) {
      helper.unseen = [...free.keys()][0] ?? self ?? 'import';
      return helper;
    }
    if (text.imports) helper.file = this.#code === undefined ? this.#fileOf(fn) : '';
    // The text of `function f() { f() }` does not show whether `f` is itself, or a variable that now holds another.
    const outer = self === undefined ? undefined : scopeOf(surroundings, self);
    if (outer && Reflect.get(outer, self as string) !== fn) helper.stuck ??= `uses '${self}', which has been replaced`;

    const wasInJob = this.#inJob;
    this.#inJob = this.#code !== undefined && !foreign;
    for (const [variable, uses] of free) {
      if (variable === 'arguments') continue;
      const paths = pathsOf(text.scopes, uses);
      const scope = scopeOf(surroundings, variable);
      if (!scope && BUILT_INS.has(variable)) {
        if (isIntact(realm, variable, paths)) text.builtIns.add(variable);
        else helper.patched ??= variable;
        continue;
      }
      if (!scope && realm !== globalThis) {
        helper.parts.set(variable, this.#unread(undefined, variable, 'a global of another realm'));
        continue;
      }
      const part = scope ? this.#variable(scope, variable, paths, fn) : this.#global(variable, paths);
      if (part) helper.parts.set(variable, part);
    }
    this.#inJob = wasInJob;
    return helper;
  }

  #variable(scope: object, name: string, paths: Paths, user: UserFunction): Captured {
    let value: unknown;
    try {
      value = this.#inspector.variableOf(user, scope, name);
    } catch {
      return this.#unread(undefined, name, 'not set yet');
    }
    const isRequire =
      name === 'require' && typeof value === 'function' && 'resolve' in value && this.#code === undefined;
    const file = isRequire && realmOf(user) === globalThis ? this.#fileOf(user) : undefined;
    if (file) return this.#named({ path: ['require', file], nature: 'thread' }, value, name);
    return this.#capture(value, name, paths);
  }

  /** Code that was given as text, as by `node -e`, has no file. */
  #fileOf(fn: UserFunction): string | undefined {
    const file = this.#inspector.fileOf(fn) ?? '';
    return /^(file:|\/|\w:)/.test(file) ? file : undefined;
  }

  /** Gives nothing for a name that is not defined at all. */
  #global(name: string, paths: Paths): Captured | undefined {
    const property = Object.getOwnPropertyDescriptor(globalThis, name);
    if (!property) return undefined;
    const holds = name === 'process' || name === 'globalThis';
    const narrowed = holds && this.#narrowed(Reflect.get(globalThis, name), name, paths);
    if (narrowed) return narrowed;
    if (BUILT_INS.has(name)) return this.#named({ path: ['global', name], nature: 'thread' }, undefined, name);
    if (THREAD_GLOBALS.has(name)) return this.#named({ path: ['global', name], nature: 'thread' }, undefined, name);
    if (CONFIGURABLE_GLOBALS.has(name) || !('value' in property)) {
      return this.#named({ path: ['global', name], nature: 'thread', configurable: true }, undefined, name);
    }
    return this.#capture(property.value, name, paths);
  }

  #unread(value: unknown, name: string, what: string, foreign = true): Opaque {
    return this.#add({ kind: 'opaque', value, name, what, foreign, getters: new Set<string>() });
  }

  /** Its members and methods are read, though they will not be copied, because using it may change shared state. */
  #opaque(value: unknown, name: string): Opaque {
    const what = describe(value);
    if (!isObject(value)) return this.#unread(value, name, what);
    const wrapper = this.#wrapper(value, name);
    if (wrapper || types.isProxy(value)) return wrapper ?? this.#unread(value, name, what);
    const holders = [value];
    let [hasPrivate, extendsPackage] = [typeof value === 'function' && textOf(value).includes('#'), false];
    for (let next = Object.getPrototypeOf(value); next && !types.isProxy(next); next = Object.getPrototypeOf(next)) {
      const maker = Object.getOwnPropertyDescriptor(next, 'constructor')?.value;
      if (typeof maker === 'function' && (isNative(maker) || this.#isForeign(maker))) {
        extendsPackage = !isNative(maker);
        break;
      }
      hasPrivate ||= typeof maker === 'function' && textOf(maker).includes('#');
      holders.push(next);
    }
    const properties = holders.flatMap((holder) =>
      ArrayBuffer.isView(holder) || Array.isArray(holder) || holder instanceof URL
        ? []
        : Object.entries(Object.getOwnPropertyDescriptors(holder)),
    );
    const isLocal = (fn: unknown) => typeof fn === 'function' && !isNative(fn) && !this.#isForeign(fn);
    const isBuiltIn =
      isRegExp(value) ||
      [Array, Map, Set, WeakMap, WeakSet, Object].some((type) => prototypeOf(value) === type.prototype);
    const hasLocalCode = isLocal(value) || hasPrivate || properties.some(([, { value, get }]) => isLocal(get ?? value));
    const hasForeignCode = properties.some(([, { value }]) => typeof value === 'function' && this.#isForeign(value));
    const foreign = !hasLocalCode && (hasForeignCode || !isBuiltIn) && !ArrayBuffer.isView(value);
    const opaque = this.#unread(value, name, what, foreign);
    const isUrl = value instanceof URL;
    if (foreign && !isUrl) return opaque;

    this.#exploring++;
    for (const [key, member] of hiddenMembersOf(value, hasPrivate, this.#inspector))
      opaque.parts.set(key, this.#capture(member, name, WHOLE));
    if (isUrl) opaque.assignable = ['href'];
    else if (!extendsPackage)
      opaque.assignable = Object.getOwnPropertyNames(value).filter(
        (key) => Object.getOwnPropertyDescriptor(value, key)?.writable,
      );
    const code = isLocal(value) && FunctionText.of(value as UserFunction);
    if (code) opaque.parts.set(CALLED, this.#helper(value as UserFunction, name, code));
    this.#seen.set(value, opaque);
    for (const [key, { value: member, get }] of properties) {
      if (opaque.parts.has(key) || (FUNCTION_KEYS.has(key) && typeof value === 'function') || key === 'constructor')
        continue;
      if (get) opaque.getters.add(key);
      opaque.parts.set(key, this.#capture(get ?? member, name, WHOLE));
    }
    this.#exploring--;
    return opaque;
  }

  /** A bound function or a proxy, unless the code that it runs is a package's. */
  #wrapper(value: object, name: string): Opaque | undefined {
    const standIn = standInFor(value, this.#inspector);
    const text = standIn && FunctionText.of(standIn.fn);
    if (!text || standIn.calls.some((fn) => !isNative(fn as UserFunction) && this.#isForeign(fn))) return undefined;
    const opaque = this.#unread(value, name, describe(value), false);
    opaque.assignable = [];
    this.#exploring++;
    opaque.parts.set(types.isProxy(value) ? TRAPS : CALLED, this.#helper(standIn.fn, name, text, false));
    this.#exploring--;
    // Messages are to name the program's variable, and not the stand-in's.
    for (const part of this.#graph.slice(opaque.index)) {
      if (text.scopes.free.has(part.name.split('.')[0])) Object.assign(part, { name });
    }
    return opaque;
  }
}

/** A container's contents under the keys of its parts. */
export function entriesOf(value: object): [string, unknown][] {
  if (isMap(value)) return Object.entries([...value].flat());
  return Object.entries(isSet(value) ? [...value] : value);
}

/** Whether a built-in, and those of its functions that are used, are still the language's own. */
function isIntact(realm: Realm, name: string, { members }: Paths): boolean {
  if (!NATIVE_BUILT_INS.has(name)) return true;
  const value = Reflect.get(realm, name);
  const used = [value, ...[...members.keys()].map((member) => value?.[member])];
  return used.every((each) => typeof each !== 'function' || isNative(each));
}
