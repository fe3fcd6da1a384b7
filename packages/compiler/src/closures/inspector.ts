// The only module that uses Node's inspector. Where Node has been built or run without it, nothing can be seen, and
// functions that use a name from outside stay on the calling thread.
import type { Runtime, Session } from 'node:inspector';
import type { UserFunction } from '@millrace/core';

/** The variables around a function, innermost scope first, without the global object. */
export type Surroundings = readonly object[];

interface Probe {
  fn?: object;
  internal?: unknown;
  scopes?: ArrayLike<{ description: string; object: object }>;
}

type Properties = Runtime.GetPropertiesReturnType;
type Internal = Runtime.InternalPropertyDescriptor;

/** These can be had without the inspector, or say only where code is. */
const NO_CONTENTS = /^\[\[(Prototype|Scopes|FunctionLocation|Entries|PrivateMethods)\]\]$/;
/** By script id. Listing the scripts takes long in a large program, so it is done only for one that is new. */
const urls = new Map<string, string | undefined>();

const PROBE = 'millrace.probe';
const IN_PROBE = `globalThis[Symbol.for('${PROBE}')]`;

/**
 * Looks into functions until it is closed. A session with its own thread answers before `post` returns, and no value is
 * serialized, however large it is.
 */
export class Inspector {
  readonly #probe: Probe = {};
  #session: Session | null | undefined;
  /** A function's place and its scopes are often asked for in turn. */
  #last: { readonly fn: UserFunction; readonly internals: Internal[] | undefined } | undefined;

  surroundingsOf(fn: UserFunction): Surroundings | undefined {
    const objectId = this.#internal(fn, '[[Scopes]]')?.objectId;
    if (objectId === undefined) return undefined;
    this.#probe.scopes = undefined;
    const functionDeclaration = `function () { ${IN_PROBE}.scopes = this }`;
    this.#session?.post('Runtime.callFunctionOn', { objectId, functionDeclaration });
    const scopes = Array.from((this.#probe as Probe).scopes ?? []);
    if (scopes.length === 0 || scopes.some(({ description }) => description.startsWith('With'))) return undefined;
    return scopes.filter(({ description }) => description !== 'Global').map(({ object }) => object);
  }

  /**
   * A variable in one of `fn`'s scopes. It throws for a `const`, `let` or `class` that has not been reached yet, which
   * Node 20 tells from `undefined` only under a flag.
   */
  variableOf(fn: UserFunction, scope: object, name: string): unknown {
    const value = Reflect.get(scope, name);
    if (value !== undefined || !process.versions.node.startsWith('20.')) return value;
    const { setFlagsFromString } = process.getBuiltinModule('node:v8');
    setFlagsFromString('--experimental-value-unavailable');
    this.#last = undefined;
    try {
      return Reflect.get(scopeOf(this.surroundingsOf(fn) ?? [], name) ?? scope, name);
    } finally {
      // Cached bytecode is taken only under the flags that it was made with.
      setFlagsFromString('--no-experimental-value-unavailable');
      this.#last = undefined;
    }
  }

  /** Where a function is written, by path or URL, counting from 0. The first answer takes some milliseconds. */
  locationOf(fn: UserFunction): { file: string | undefined; line: number; column: number } | undefined {
    const location = this.#internal(fn, '[[FunctionLocation]]')?.value;
    if (location && !urls.has(location.scriptId) && this.#session) {
      // The debugger may not tell of this one.
      urls.set(location.scriptId, undefined);
      this.#session.removeAllListeners('Debugger.scriptParsed');
      this.#session.on('Debugger.scriptParsed', ({ params }) => urls.set(params.scriptId, params.url));
      this.#session.post('Debugger.enable');
      this.#session.post('Debugger.disable');
    }
    return location && { file: urls.get(location.scriptId), line: location.lineNumber, column: location.columnNumber };
  }

  /** Equal for two functions of one file. Unlike the file's name, it costs nothing to find. */
  scriptOf(fn: UserFunction): string | undefined {
    return this.#internal(fn, '[[FunctionLocation]]')?.value?.scriptId;
  }

  fileOf(fn: UserFunction): string | undefined {
    return this.locationOf(fn)?.file;
  }

  /** An object's private fields, and what V8 keeps for a proxy, a promise, a boxed value or a bound function. */
  internalsOf(object: object): Map<string, unknown> | undefined {
    const reply = this.#propertiesOf(object) as (Properties & { privateProperties?: Internal[] }) | undefined;
    if (!reply) return undefined;
    const internals = new Map<string, unknown>();
    for (const { name, value } of [...(reply.internalProperties ?? []), ...(reply.privateProperties ?? [])]) {
      if (!value || NO_CONTENTS.test(name)) continue;
      const { objectId, unserializableValue } = value;
      const functionDeclaration = `function () { 'use strict'; ${IN_PROBE}.internal = this }`;
      this.#probe.internal = unserializableValue === undefined ? value.value : [unserializableValue];
      if (objectId !== undefined) this.#session?.post('Runtime.callFunctionOn', { objectId, functionDeclaration });
      // A class and its base may each have a private field of one name.
      internals.set(internals.has(name) ? `${name} ${internals.size}` : name, this.#probe.internal);
    }
    return internals;
  }

  close(): void {
    this.#session?.disconnect();
    Reflect.deleteProperty(globalThis, Symbol.for(PROBE));
  }

  #internal(fn: UserFunction, name: string): Runtime.RemoteObject | undefined {
    if (this.#last?.fn !== fn) this.#last = { fn, internals: this.#propertiesOf(fn)?.internalProperties };
    return this.#last.internals?.find((property) => property.name === name)?.value;
  }

  #propertiesOf(object: object): Properties | undefined {
    if (this.#session === undefined) this.#session = connect();
    this.#probe.fn = object;
    Reflect.set(globalThis, Symbol.for(PROBE), this.#probe);
    let found: Runtime.RemoteObject | undefined;
    this.#session?.post('Runtime.evaluate', { expression: `${IN_PROBE}.fn` }, (_, reply) => {
      found = reply?.result;
    });
    let properties: Properties | undefined;
    const request = { objectId: found?.objectId ?? '', ownProperties: true };
    this.#session?.post('Runtime.getProperties', request, (_, reply) => {
      properties = reply as Properties | undefined;
    });
    return properties;
  }
}

function connect(): Session | null {
  try {
    const session = new (process.getBuiltinModule('node:inspector').Session)();
    session.connect();
    return session;
  } catch {
    return null;
  }
}

/** The scope that has a variable of this name, if one has. */
export function scopeOf(surroundings: Surroundings, name: string): object | undefined {
  return surroundings.find((scope) => Object.hasOwn(scope, name));
}
