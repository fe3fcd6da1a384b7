/** Regular expressions as programs for the kernel in `assembly/patterns.ts`, which matches them on ASCII text. */
export interface Pattern {
  /** Eight words a step: its kind, three arguments, and a set of characters in four. */
  readonly steps: Int32Array;
  /** With the whole match. */
  readonly groups: number;
  /** The groups that have names. */
  readonly names: ReadonlyMap<string, number>;
  readonly mayBeEmpty: boolean;
  /** Whether it is one class of characters, or a run of them. */
  readonly isClass: boolean;
}

const STEP = {
  one: 0,
  greedy: 1,
  lazy: 2,
  mark: 3,
  split: 4,
  jump: 5,
  start: 6,
  end: 7,
  boundary: 8,
  done: 9,
} as const;
const ENDLESS = 2 ** 30;
/** The kernel has room to remember a choice for each of this many. */
const MOST_STEPS = 256;
const MOST_KEPT = 256;

/** The syntax of one character's match. With any other escape, the pattern is left to JavaScript. */
const ATOM = /\\[dDsSwWtnrfv]|\\[^A-Za-z0-9]|\[(?:[^\]\\]|\\.)*\]|[^\\^$*+?()[\]{}|]/y;
const QUANTIFIER = /(?:([*+?])|\{(\d{1,6})(,(\d{0,6}))?\})(\??)/y;
const GROUP = /\((?:(\?:)|\?<([A-Za-z$][\w$]*)>|(?!\?))/y;
const BOUNDARY = /\\b/y;

/** Its jumps count from the step that makes them. */
interface Piece {
  readonly steps: readonly (readonly number[])[];
  readonly shortest: number;
}

const kept = new Map<string, Pattern | undefined>();

class Parser {
  groups = 1;
  readonly names = new Map<string, number>();
  readonly #source: string;
  readonly #flags: string;
  #at = 0;

  constructor({ source, flags }: RegExp) {
    this.#source = source;
    this.#flags = flags.replace('g', '');
  }

  whole(): Piece | undefined {
    const piece = this.#alternatives();
    return this.#at === this.#source.length ? piece : undefined;
  }

  #take(token: RegExp | string): string[] | undefined {
    if (typeof token !== 'string') token.lastIndex = this.#at;
    const found = typeof token === 'string' ? this.#source[this.#at] === token && [token] : token.exec(this.#source);
    if (found) this.#at += found[0].length;
    return found || undefined;
  }

  #alternatives(): Piece | undefined {
    const steps: (readonly number[])[] = [];
    let shortest = 0;
    while (this.#at < this.#source.length && !'|)'.includes(this.#source[this.#at])) {
      const piece = this.#term();
      if (!piece) return undefined;
      steps.push(...piece.steps);
      shortest += piece.shortest;
    }
    if (!this.#take('|')) return { steps, shortest };
    const other = this.#alternatives();
    if (!other) return undefined;
    return {
      steps: [[STEP.split, steps.length + 2], ...steps, [STEP.jump, other.steps.length + 1], ...other.steps],
      shortest: Math.min(shortest, other.shortest),
    };
  }

  #term(): Piece | undefined {
    const anchor = this.#take('^') ?? this.#take('$');
    if (anchor)
      return this.#flags.includes('m')
        ? undefined
        : { steps: [[anchor[0] === '^' ? STEP.start : STEP.end]], shortest: 0 };
    const group = this.#take(GROUP);
    if (group) {
      const [, isPlain, name] = group;
      if (this.names.has(name)) return undefined;
      if (name) this.names.set(name, this.groups);
      return this.#group(isPlain ? undefined : this.groups++);
    }
    if (this.#take(BOUNDARY)) return { steps: [[STEP.boundary, 0, 0, 0, ...this.#setOf('\\w')]], shortest: 0 };
    const atom = this.#take(ATOM);
    if (!atom) return undefined;
    const set = this.#setOf(atom[0]);
    const [quantifier, sign, from, comma, to, lazy] = this.#take(QUANTIFIER) ?? [];
    if (!quantifier) return { steps: [[STEP.one, 1, 1, 0, ...set]], shortest: 1 };
    const least = sign ? Number(sign === '+') : Number(from);
    const most = sign === '?' ? 1 : sign || to === '' ? ENDLESS : Number(comma ? to : from);
    return { steps: [[lazy ? STEP.lazy : STEP.greedy, least, most, 0, ...set]], shortest: least };
  }

  /** No step is taken twice, so a group may be optional, and is repeated only by copying its steps. */
  #group(index: number | undefined): Piece | undefined {
    const inner = this.#alternatives();
    if (!inner || !this.#take(')')) return undefined;
    const steps =
      index === undefined ? inner.steps : [[STEP.mark, index * 2], ...inner.steps, [STEP.mark, index * 2 + 1]];
    const [quantifier, , times, comma] = this.#take(QUANTIFIER) ?? [];
    if (!quantifier) return { steps, shortest: inner.shortest };
    if (times && !comma) {
      const count = Number(times);
      if (steps.some(([kind]) => kind === STEP.mark) || count * Math.max(steps.length, 1) >= MOST_STEPS)
        return undefined;
      return { steps: Array.from({ length: count }, () => steps).flat(), shortest: inner.shortest * count };
    }
    return quantifier === '?' && inner.shortest > 0
      ? { steps: [[STEP.split, steps.length + 1], ...steps], shortest: 0 }
      : undefined;
  }

  /** A byte for each low half of a character's code, with a bit for each high half. The atom itself is asked. */
  #setOf(atom: string): Int32Array {
    const regex = new RegExp(atom, this.#flags);
    const set = new Uint8Array(16);
    for (let code = 0; code < 128; code++)
      if (regex.test(String.fromCharCode(code))) set[code & 15] |= 1 << (code >> 4);
    return new Int32Array(set.buffer);
  }
}

function compile(regex: RegExp): Pattern | undefined {
  if (/[^gimsu]/.test(regex.flags) || /[\ud800-\udfff]/.test(regex.source)) return undefined;
  const parser = new Parser(regex);
  const piece = parser.whole();
  if (!piece || piece.steps.length >= MOST_STEPS) return undefined;
  const steps = new Int32Array((piece.steps.length + 1) * 8);
  for (const [i, step] of [...piece.steps, [STEP.done]].entries()) steps.set(step, i * 8);
  const isClass = piece.steps.length === 1 && steps[0] <= STEP.lazy && steps[1] === 1;
  return { steps, groups: parser.groups, names: parser.names, mayBeEmpty: piece.shortest === 0, isClass };
}

/** Nothing for a regular expression with lookarounds, back references, or groups that repeat without a fixed count. */
export function patternOf(regex: RegExp): Pattern | undefined {
  const key = `${regex.flags}/${regex.source}`;
  if (!kept.has(key)) {
    if (kept.size === MOST_KEPT) kept.clear();
    kept.set(key, compile(regex));
  }
  return kept.get(key);
}
