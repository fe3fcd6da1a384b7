import { getEnvironmentData, setEnvironmentData } from 'node:worker_threads';

export const FAULT_KINDS = [
  'full-disk',
  'short-write',
  'read-error',
  'short-read',
  'open-error',
  'commit-error',
  'damaged-block',
  'lost-file',
  'worker-death',
] as const;

export type FaultKind = (typeof FAULT_KINDS)[number];

export interface Fault {
  readonly kind: FaultKind;
  /** Only files beneath this folder are touched. */
  readonly folder: string;
  /** The probability that an eligible call fails. The default is 1. */
  readonly chance?: number;
  /** The most times that it strikes. The default is once. */
  readonly times?: number;
  readonly seed?: number;
}

// The fault is in shared memory, so that every thread sees the same one and the same count of strikes:
//
//   [ kind + 1, or 0 for none ][ chance ][ times ][ seed ][ draws ][ strikes ][ folder's length ][ folder … ]
const [KIND, CHANCE, TIMES, SEED, DRAWS, STRIKES, FOLDER_LENGTH, WORDS] = [0, 1, 2, 3, 4, 5, 6, 7];
const CERTAIN = 2 ** 30;
const KEY = '@millrace/testkit fault';

// A worker inherits what was set before it started, so this module has to load before the first job.
if (getEnvironmentData(KEY) === undefined) setEnvironmentData(KEY, new SharedArrayBuffer(WORDS * 4 + 4096));
const shared = getEnvironmentData(KEY) as SharedArrayBuffer;
const words = new Int32Array(shared, 0, WORDS);
const folderBytes = Buffer.from(shared, WORDS * 4);

/** Sets a fault going, for jobs that have `faultPlugin`. What it returns ends the fault, and says how often it struck. */
export function injectFault({ kind, folder, chance = 1, times = 1, seed = 0 }: Fault): () => number {
  const most = Math.min(times, CERTAIN);
  words.set([0, chance * CERTAIN, most, seed, 0, 0, folderBytes.write(`${folder}/`)]);
  Atomics.store(words, KIND, FAULT_KINDS.indexOf(kind) + 1);
  return () => {
    Atomics.store(words, KIND, 0);
    return Math.min(most, Atomics.load(words, STRIKES));
  };
}

export function isExposed(path: string): boolean {
  return path.startsWith(folderBytes.toString('utf8', 0, words[FOLDER_LENGTH]) || '\0');
}

/** A number from 0 up to 1. The seed fixes the sequence; which thread gets each one is left to the race. */
export function draw(): number {
  let bits = Math.imul(words[SEED], 0x2c1b3c6d) + Math.imul(Atomics.add(words, DRAWS, 1) + 1, 0x9e3779b9);
  bits = Math.imul(bits ^ (bits >>> 16), 0x85ebca6b);
  bits = Math.imul(bits ^ (bits >>> 13), 0xc2b2ae35);
  return ((bits ^ (bits >>> 16)) >>> 0) / 2 ** 32;
}

/** Whether the current call should fail with this kind of fault. */
export function strikes(kind: FaultKind): boolean {
  if (FAULT_KINDS[Atomics.load(words, KIND) - 1] !== kind) return false;
  return draw() * CERTAIN < words[CHANCE] && Atomics.add(words, STRIKES, 1) < words[TIMES];
}
