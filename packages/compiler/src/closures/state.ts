import type { UserFunction } from '@millrace/core';
import type { Effects } from '../effects/flow.ts';
import type { Captured, Helper } from './captured.ts';
import type { Inspector } from './inspector.ts';
import { isObject, objectsIn } from './plain-data.ts';

/** Why a captured value, or a variable that it uses, is no constant. */
export interface Change {
  /** The variable. */
  readonly name: string;
  /** Whether it is only given to code that cannot be read. */
  readonly lent?: boolean;
  /** Whether it is a package that changes it. */
  readonly foreign: boolean;
}

/** The mutable outside state of one action: all that any of its functions changes, however another reaches it. */
export class State {
  readonly #graph: readonly Captured[];
  readonly #inspector: Inspector;
  readonly #changes = new Map<Captured, Change>();
  readonly #assigned = new Map<Captured, Set<string>>();

  constructor(graph: readonly Captured[], inspector: Inspector) {
    this.#graph = graph;
    this.#inspector = inspector;
  }

  /** What is lent to unknown code is either `suspected` of being changed, or `checked` when the job runs. */
  note({ changes, assigns, lends }: Effects, lent: 'suspected' | 'checked'): void {
    for (const [captured, { foreign }] of changes) this.#changed(captured, { name: captured.name, foreign });
    for (const [name, writer] of assigns) this.#assignedBy(writer, name);
    if (lent === 'checked') return;
    for (const captured of lends) this.#changed(captured, { name: captured.name, lent: true, foreign: false });
  }

  changeOf(captured: Captured): Change | undefined {
    return this.#changes.get(captured);
  }

  isAssigned(user: Captured, name: string): boolean {
    return this.#assigned.get(user)?.has(name) === true;
  }

  #mark(captured: Captured, change: Change): void {
    if (this.#changes.get(captured)?.foreign !== false) this.#changes.set(captured, change);
  }

  #changed(captured: Captured, change: Change): void {
    if (this.#changes.get(captured)?.foreign === false) return;
    this.#mark(captured, change);
    if (!isObject(captured.value)) return;
    const others = this.#graph.filter(
      (other) => other !== captured && isObject(other.value) && other.kind !== 'function',
    );
    if (others.length === 0) return;
    const objects: Set<unknown> = objectsIn(captured.value);
    for (const other of others) {
      const own = other.kind === 'data' ? [...objectsIn(other.value as object)] : [other.value];
      if (own.some((object) => objects.has(object))) this.#mark(other, change);
    }
  }

  /** The inspector shows a variable's name and value, but not its identity. An import may also have another name. */
  #assignedBy(writer: Helper, name: string): void {
    const change = { name, foreign: writer.foreign };
    const value = writer.parts.get(name)?.value;
    const fileOf = ({ value: fn }: Captured) => this.#inspector.fileOf(fn as UserFunction);
    const mark = (user: Captured, variable: string) => {
      this.#mark(user, change);
      this.#assigned.set(user, (this.#assigned.get(user) ?? new Set<string>()).add(variable));
    };
    mark(writer, name);
    for (const user of this.#graph) {
      const isModule = user.kind === 'container' && user.partial;
      if (user.kind !== 'function' && !isModule) continue;
      for (const [variable, part] of user.parts) {
        if (!Object.is(part.value, value) || part.kind === 'named') continue;
        if (variable === name || (!isModule && user !== writer && fileOf(user) !== fileOf(writer)))
          mark(user, variable);
      }
    }
  }
}
