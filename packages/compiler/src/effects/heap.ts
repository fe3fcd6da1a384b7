import { isMap } from '@millrace/core';
import type { Captured, Helper } from '../closures/captured.ts';
import { CALLED } from '../closures/uncopied.ts';
import type { Node } from '../reading/syntax.ts';
import { ANY, type Code, ITEM, NONE, Obj, type Objects, setAt, union } from './objects.ts';

/** What calling a function may do, beside giving a result. */
export interface Acts {
  /** The captured objects that it may change, each with the function that does it. */
  readonly changes: Map<Captured, Helper>;
  /** The outside variables that it assigns. */
  readonly assigns: Map<string, Helper>;
  /** The captured objects that it gives to code that cannot be read. */
  readonly lends: Set<Captured>;
  changesArguments: boolean;
  /** Whether its results may differ for the same arguments. */
  varies: boolean;
  /** Whether it calls code that cannot be read, or that is known to have effects. */
  callsOut: boolean;
}

/** The language calls these by itself. */
const IMPLICIT = ['toJSON', 'toString', 'valueOf'];
/** Longer paths from a built-in are not told apart. */
const LONGEST_PATH = 4;
/** The work can grow with the cube of the code's size. This many steps take a few tenths of a second. */
const MOST_STEPS = 3_000_000;

/** Thrown when the code is too tangled to follow in reasonable time. */
export class OutOfSteps extends Error {}

/** The points-to graph: which objects may hold which, and which have been changed. It only grows. */
export class Heap {
  readonly effects: Acts = {
    changes: new Map(),
    assigns: new Map(),
    lends: new Set(),
    changesArguments: false,
    varies: false,
    callsOut: false,
  };
  readonly unknown: Objects = new Set([new Obj({ kind: 'unknown' }).nested()]);
  /** Whether some set has grown since this was last cleared. */
  grew = false;
  /** The function whose text is being followed. */
  current!: Helper;
  readonly #captured = new Map<Captured, Obj[]>();
  readonly #builtIns = new Map<string, Obj>();
  readonly #made = new Map<object, Obj>();
  readonly #codes = new Map<Node, Code>();
  #steps = 0;

  add(set: Set<Obj>, objects: Iterable<Obj>): void {
    const { size } = set;
    for (const object of objects) {
      set.add(object);
      this.#steps++;
    }
    this.grew ||= set.size > size;
    this.#spend(1);
  }

  #spend(steps: number): void {
    this.#steps += steps;
    if (this.#steps > MOST_STEPS) throw new OutOfSteps();
  }

  /** The objects that are made at one place. */
  madeAt(place: object): Obj {
    const made = this.#made.get(place) ?? new Obj({ kind: 'new' });
    this.#made.set(place, made);
    return made;
  }

  /** New objects of a form that is not known, which may hold `contents` at any depth. */
  holding(place: object, contents: Objects): Objects {
    const made = this.madeAt(place).nested();
    this.add(setAt(made.members, ANY), contents);
    return new Set([made]);
  }

  codeOf(helper: Helper, node: Node): Code {
    let code = this.#codes.get(node);
    if (!code) {
      const parameters = 'params' in node ? node.params.map(() => new Set<Obj>()) : [];
      code = { helper, node, parameters, spread: new Set(), receivers: new Set(), results: new Set() };
      this.#codes.set(node, code);
    }
    return code;
  }

  builtIn(path: string): Objects {
    const object = this.#builtIns.get(path) ?? new Obj({ kind: 'built-in', path });
    this.#builtIns.set(path, object);
    return new Set([object]);
  }

  of(captured: Captured | undefined, depth = 0): Objects {
    if (!captured || captured.kind === 'primitive') return NONE;
    if (captured.kind === 'named' && captured.nature === 'pure' && captured.path[0] === 'global') {
      return this.builtIn(captured.path.slice(1).join('.'));
    }
    const levels = this.#captured.get(captured) ?? [];
    this.#captured.set(captured, levels);
    if (!levels[depth]) {
      levels[depth] = new Obj({ kind: 'captured', captured, depth });
      if (depth === 0) this.#fill(levels[0], captured);
    }
    return new Set([levels[depth]]);
  }

  #fill(object: Obj, captured: Captured): void {
    const called = captured.kind === 'opaque' ? captured.parts.get(CALLED) : captured;
    if (called?.kind === 'function') object.code = this.codeOf(called, called.text.node);
    if (captured.kind !== 'container' && captured.kind !== 'opaque') return;
    const isCollection = captured.kind === 'container' && (captured.type === 'map' || captured.type === 'set');
    for (const [key, part] of captured.parts) {
      const isGetter = captured.kind === 'opaque' && captured.getters.has(key);
      const parts = this.of(part);
      this.add(setAt(isGetter ? object.accessors : object.members, isCollection ? ITEM : keyOf(key)), parts);
      if (IMPLICIT.includes(key)) for (const { code } of parts) if (code) this.add(code.receivers, [object]);
    }
  }

  /** What `holders[key]` may be. */
  read(holders: Objects, key: string): Objects {
    const found: Objects[] = [];
    for (const holder of holders) {
      if (key === ANY) found.push(...holder.members.values());
      else found.push(holder.members.get(key) ?? NONE, holder.members.get(ANY) ?? NONE);
      found.push(this.#access(holder, key, NONE), this.#inside(holder, key));
    }
    this.#spend(found.reduce((steps, { size }) => steps + size + 1, 0));
    return union(found);
  }

  /** All that `holders` may hold. */
  contents(holders: Objects): Objects {
    return this.read(holders, ANY);
  }

  /** What iterating may give. A `Map` gives pairs. */
  items(holders: Objects): Objects {
    const mayBeMap = ({ origin }: Obj) =>
      origin.kind === 'captured' && (origin.depth > 0 || isMap(origin.captured.value));
    const pairs = [...holders].filter(mayBeMap).map((map) => this.holding(map, this.contents(new Set([map]))));
    return union([this.contents(holders), ...pairs]);
  }

  /** `objects`, and all that the new ones among them lead to. */
  within(objects: Objects): Objects {
    const reached = new Set(objects);
    for (const object of reached) {
      if (object.origin.kind !== 'new' && object.origin.kind !== 'argument') continue;
      for (const member of this.contents(new Set([object]))) reached.add(member);
    }
    return reached;
  }

  #access(holder: Obj, key: string, value: Objects): Objects {
    if (holder.accessors.size === 0) return NONE;
    const named = [...holder.accessors].filter(([name]) => key === ANY || name === ANY || name === key);
    const codes = named.flatMap(([, functions]) => [...functions].flatMap(({ code }) => code ?? []));
    for (const code of codes) {
      this.add(code.receivers, [holder]);
      this.add(code.spread, value);
    }
    return union(codes.map(({ results }) => results));
  }

  /** The members that are not listed one by one. */
  #inside({ origin, members }: Obj, key: string): Objects {
    if (origin.kind === 'built-in') {
      const isLong = origin.path.split('.').length >= LONGEST_PATH;
      return this.builtIn(isLong ? ANY : `${origin.path}.${key}`);
    }
    if (origin.kind !== 'captured') return NONE;
    const { captured, depth } = origin;
    if (captured.kind === 'data') {
      const { height, bytes } = captured.survey;
      if (height === Infinity || (bytes && key === 'buffer')) return this.of(captured, 1);
      return depth + 1 < height && key !== 'length' ? this.of(captured, depth + 1) : NONE;
    }
    const isListed = captured.kind === 'container' || (captured.kind === 'opaque' && members.has(key));
    return isListed ? NONE : this.of(captured, 1);
  }

  /** `holders[key] = value` */
  write(holders: Objects, key: string, value: Objects): void {
    for (const holder of holders) {
      this.add(setAt(holder.members, key), value);
      this.#access(holder, key, value);
      this.change(holder);
    }
  }

  change(object: Obj): void {
    const { origin, code } = object;
    if (origin.kind === 'argument') this.effects.changesArguments = true;
    else if (origin.kind === 'unknown') this.effects.callsOut = true;
    else if (origin.kind === 'built-in') this.effects.assigns.set(origin.path.split('.')[0], this.current);
    else if (origin.kind === 'captured') this.#record(origin.captured);
    // A captured class is read as a function that gives the class, but it is made only once.
    else if (code?.helper.text.isClass && code.node.type === 'ClassExpression') this.#record(code.helper);
  }

  #record(captured: Captured): void {
    if (this.effects.changes.get(captured)?.foreign !== false) this.effects.changes.set(captured, this.current);
  }
}

export function keyOf(member: string | number | undefined): string {
  if (member === undefined || member === '__proto__') return ANY;
  return /^\d+$/.test(String(member)) ? ITEM : String(member);
}
