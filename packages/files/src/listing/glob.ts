// A glob is matched one name at a time, so that a walk of a disk or of a store's keys enters only the folders that can
// hold a match. A folder is the glob with no steps: whatever a glob matches stands for all the data beneath it.
import { isDataName, isMarker } from './markers.ts';

/** The part of a glob between two slashes. */
interface Step {
  readonly text: string;
  /** Absent for a plain name, and for `**`. */
  readonly pattern?: RegExp;
  readonly next: Rest;
}

/** What is left of a glob; null once all of it has matched. */
type Rest = Step | null;

/** A walk's position in a glob, as the state of an NFA. With `**` and braces it may be at several steps at once. */
export type GlobState = ReadonlySet<Rest>;

/** The state in a folder that was named. */
export const MATCHED: GlobState = new Set([null]);

const SPECIAL = /[*?[{(\\]/;

/** Whether a name has glob characters. It is a glob only if no file has that very name. */
export const mayBeGlob = (text: string): boolean => SPECIAL.test(text);

/** Multiplies out the braces that hold a slash: `{a/b,c}/*` is `a/b/*` and `c/*`. */
function alternativesOf(glob: string): string[] {
  const open: number[][] = [];
  for (const { 0: token, index } of glob.matchAll(/\\.|[{,}]/g)) {
    if (token === '{') open.push([index]);
    else if (token === ',') open.at(-1)?.push(index);
    else if (token === '}' && open.length > 0) {
      const cuts = [...(open.pop() as number[]), index];
      const choices = cuts.slice(1).map((end, i) => glob.slice(cuts[i] + 1, end));
      if (choices.length === 1 || !choices.some((choice) => choice.includes('/'))) continue;
      return choices.flatMap((choice) => alternativesOf(glob.slice(0, cuts[0]) + choice + glob.slice(index + 1)));
    }
  }
  return [glob];
}

/** Round brackets are text, as in `report (1)*.csv`, unless they hold choices or follow one of `@!+`. */
const escapeRoundBrackets = (text: string) =>
  text.replace(/(?<![@!+\\])\(([^()|]*)\)/g, (_, inside: string) => `[(]${inside}[)]`);

/** The state in the folder from which `glob` starts. With a last `/`, it matches only folders. */
export async function parseGlob(glob: string, { ignoreCase = false } = {}): Promise<GlobState> {
  const { makeRe } = (await import('picomatch')).default;
  const options = { windows: false, nonegate: true, posix: true, nocase: ignoreCase };
  function stepOf(next: Rest, text: string): Step {
    if (text === '**' || !mayBeGlob(text)) return { text, next };
    return { text, pattern: makeRe(escapeRoundBrackets(text), options), next };
  }
  const stepsOf = (one: string) => one.replace(/\/$/, '/*').split('/').filter(Boolean).reduceRight(stepOf, null);
  return new Set(alternativesOf(glob).map(stepsOf));
}

/** The only names that can match in this folder, if the glob spells them all out. It then need not be listed. */
export function plainNames(state: GlobState): string[] | undefined {
  const rests = [...state];
  const arePlain = rests.every((rest): rest is Step => rest !== null && !mayBeGlob(rest.text));
  return arePlain ? [...new Set(rests.map(({ text }) => text))] : undefined;
}

function matches({ text, pattern }: Step, name: string, siblings: ReadonlySet<string>): boolean {
  // A name that exists is itself, whatever brackets it holds.
  if (!pattern || (siblings.has(text) && !/[*?]/.test(text))) return name === text;
  // The library lets `!(a)` match hidden names.
  if (name.startsWith('.') && !/(^|[{(,|])\\?\./.test(text)) return false;
  return pattern.test(name) && !isMarker(name);
}

/** The state at `name`, which is one of a folder's `siblings`. It is empty if nothing at or beneath that name matches. */
export function stepInto(state: GlobState, name: string, siblings: ReadonlySet<string>): GlobState {
  const next = new Set<Rest>();
  for (let rest of state) {
    // `**` takes this name and stays, or takes none and leaves it to the step after.
    for (; rest?.text === '**'; rest = rest.next) if (isDataName(name)) next.add(rest);
    if (rest === null ? isDataName(name) : matches(rest, name, siblings)) next.add(rest?.next ?? null);
  }
  return next;
}

/** Whether a file in this state is one that the glob names. */
export const isMatch = (state: GlobState): boolean => state.has(null);
