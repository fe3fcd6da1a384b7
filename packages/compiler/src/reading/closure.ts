import type { UserFunction } from '@millrace/core';

interface Probe {
  readonly fn: UserFunction;
  scopes?: ArrayLike<{ description: string; object: object }>;
}

const PROBE = 'millrace.probe';
const IN_PROBE = `globalThis[Symbol.for('${PROBE}')]`;

/**
 * The variables of the scopes around a function, but for the global object's. A function's text cannot show that its
 * `Math` is some module's own, but the inspector can. Gives nothing where Node has been built or run without it.
 */
export function closureOf(fn: UserFunction): Map<string, unknown> | undefined {
  const probe: Probe = { fn };
  Reflect.set(globalThis, Symbol.for(PROBE), probe);
  try {
    inspect();
  } catch {
    return undefined;
  } finally {
    Reflect.deleteProperty(globalThis, Symbol.for(PROBE));
  }
  if (!probe.scopes) return undefined;
  const scopes = Array.from(probe.scopes).filter(({ description }) => description !== 'Global');
  if (scopes.some(({ description }) => description.startsWith('With'))) return undefined;
  const variables = new Map<string, unknown>();
  for (const { object } of scopes.reverse()) {
    for (const name of Object.getOwnPropertyNames(object)) variables.set(name, valueIn(object, name));
  }
  return variables;
}

/** A `const` or `let` that has not been reached yet is `undefined` on Node 20, and throws on later versions. */
function valueIn(scope: object, name: string): unknown {
  try {
    return Reflect.get(scope, name);
  } catch {
    return undefined;
  }
}

/** A session with its own thread answers before `post` returns. No value is serialized, however large it is. */
function inspect(): void {
  const { Session } = process.getBuiltinModule('node:inspector');
  const session = new Session();
  session.connect();
  let objectId: string | undefined;
  try {
    session.post('Runtime.evaluate', { expression: `${IN_PROBE}.fn` }, (_, reply) => {
      objectId = reply?.result.objectId;
    });
    session.post('Runtime.getProperties', { objectId: objectId ?? '', ownProperties: true }, (_, reply) => {
      objectId = reply?.internalProperties?.find(({ name }) => name === '[[Scopes]]')?.value?.objectId;
    });
    session.post('Runtime.callFunctionOn', {
      objectId,
      functionDeclaration: `function () { ${IN_PROBE}.scopes = this }`,
    });
  } finally {
    session.disconnect();
  }
}
