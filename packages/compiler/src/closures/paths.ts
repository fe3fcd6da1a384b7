import type { Scopes } from '../reading/scopes.ts';
import type { Node } from '../reading/syntax.ts';

/** What a function uses of a value: `CONFIG.limits.low` needs nothing else of `CONFIG`. */
export interface Paths {
  /** Whether it is used as it is, or one of its members is changed. */
  whole: boolean;
  /** Set if it is called as a method, and so gets its holder as `this`. */
  called: boolean;
  readonly members: Map<string, Paths>;
}

const nothing = (): Paths => ({ whole: false, called: false, members: new Map() });
export const WHOLE: Paths = { ...nothing(), whole: true };

function literalName(access: Node & { type: 'MemberExpression' }): string | undefined {
  const { computed, property } = access;
  if (!computed) return property.type === 'Identifier' ? property.name : undefined;
  return property.type === 'Literal' && !property.regex ? String(property.value) : undefined;
}

/** The paths that all the `uses` of one variable follow. */
export function pathsOf(scopes: Scopes, uses: readonly Node[]): Paths {
  const root = nothing();
  for (let node of uses) {
    let paths = root;
    let user = scopes.parentOf(node);
    while (user?.type === 'MemberExpression' && user.object === node && !scopes.written.has(user)) {
      const name = literalName(user);
      if (name === undefined) break;
      const next = paths.members.get(name) ?? nothing();
      paths.members.set(name, next);
      [paths, node, user] = [next, user, scopes.parentOf(user)];
    }
    paths.whole = true;
    if (user?.type === 'ChainExpression') [node, user] = [user, scopes.parentOf(user)];
    paths.called ||=
      (user?.type === 'CallExpression' && user.callee === node) || user?.type === 'TaggedTemplateExpression';
  }
  return root;
}
