// V8 runs cached bytecode unchecked, and accepts that of any build with its own version number, on which it may crash.
// So none is shipped. Each Node binary makes its own, in the user's cache, and the file ends with a label that says
// which binary and script it is for. Without the cache the engine only starts more slowly.
import {
  closeSync,
  existsSync,
  fstatSync,
  fsyncSync,
  mkdirSync,
  openSync,
  readdirSync,
  readFileSync,
  renameSync,
  rmSync,
  statSync,
  writeFileSync,
} from 'node:fs';
import { dirname, join } from 'node:path';
import { cachedDataVersionTag, setFlagsFromString } from 'node:v8';
import { Script } from 'node:vm';
import { isMainThread } from 'node:worker_threads';
import { isOwnedByUser, isPrivate, userCacheFolder } from '@millrace/files/platform';

/** Each is a few MiB. Two are needed for each installation of millrace under each Node. */
const MOST_FILES = 24;

interface Entry {
  readonly path: string;
  readonly label: Buffer;
}

/** Changes whenever the file is replaced or written to. */
function stampOf(path: string): string {
  const { ino, size, mtimeNs, ctimeNs } = statSync(path, { bigint: true });
  return `${path} ${ino} ${size} ${mtimeNs} ${ctimeNs}`;
}

function entryFor(script: string): Entry {
  // The versions tell apart the libraries of a Node that is linked dynamically. The tag covers V8's flags and the CPU.
  const maker = [stampOf(process.execPath), process.versions, cachedDataVersionTag()];
  const label = Buffer.from(JSON.stringify([...maker, stampOf(script)]));
  const hash = label.reduce((sum, byte) => (Math.imul(sum, 31) + byte) >>> 0, 0);
  return { path: join(userCacheFolder(), 'bytecode', hash.toString(36)), label };
}

function readBytecode({ path, label }: Entry): Buffer | undefined {
  if (!existsSync(path) || !isPrivate(statSync(dirname(path)))) return undefined;
  const fd = openSync(path, 'r');
  try {
    if (!isPrivate(fstatSync(fd))) return undefined;
    const bytes = readFileSync(fd);
    return bytes.subarray(-label.length).equals(label) ? bytes.subarray(0, -label.length) : undefined;
  } finally {
    closeSync(fd);
  }
}

/** Makes nothing in a folder of another user's, as a job under `sudo` would in the home that it was started from. */
function makePrivateFolder(folder: string): boolean {
  let nearest = folder;
  while (!existsSync(nearest) && nearest !== dirname(nearest)) nearest = dirname(nearest);
  if (!isOwnedByUser(statSync(nearest))) return false;
  mkdirSync(folder, { recursive: true, mode: 0o700 });
  return isPrivate(statSync(folder));
}

function removeOldest(folder: string): void {
  const files = readdirSync(folder).map((name) => {
    const path = join(folder, name);
    return { path, written: statSync(path, { throwIfNoEntry: false })?.mtimeMs ?? 0 };
  });
  for (const { path } of files.sort((a, b) => b.written - a.written).slice(MOST_FILES)) rmSync(path, { force: true });
}

/** V8 caches only the functions that it has compiled, and by default compiles each when it is first called. */
function compileWhole(source: string, filename: string): Script {
  setFlagsFromString('--no-lazy');
  try {
    return new Script(source, { filename });
  } finally {
    setFlagsFromString('--lazy');
  }
}

function compileAndSave(source: string, filename: string, { path, label }: Entry): Script | undefined {
  if (!makePrivateFolder(dirname(path))) return undefined;
  const draft = `${path}.${Math.random().toString(36).slice(2)}`;
  const fd = openSync(draft, 'wx', 0o600);
  try {
    let script: Script;
    try {
      script = compileWhole(source, filename);
      writeFileSync(fd, Buffer.concat([script.createCachedData(), label]));
      fsyncSync(fd);
    } finally {
      closeSync(fd);
    }
    renameSync(draft, path);
    removeOldest(dirname(path));
    return script;
  } finally {
    rmSync(draft, { force: true });
  }
}

/** Compiles a script of ASCII, from its bytecode if this user has run it with this binary before. */
export function compileCached(filename: string): Script {
  const source = readFileSync(filename, 'latin1');
  let script: Script | undefined;
  try {
    const entry = entryFor(filename);
    const cachedData = readBytecode(entry);
    if (cachedData) script = new Script(source, { filename, cachedData });
    // V8's flags are the whole process's, so only one thread changes them.
    else if (isMainThread) script = compileAndSave(source, filename, entry);
  } catch {
    // There may be no home folder, or it may be full or read-only.
  }
  return script ?? new Script(source, { filename });
}
