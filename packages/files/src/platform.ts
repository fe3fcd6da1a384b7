// All that differs between Linux, macOS and Windows. No other module asks which one it runs on.
import {
  closeSync,
  existsSync,
  fsyncSync,
  openSync,
  readdirSync,
  readFileSync,
  readlinkSync,
  realpathSync,
  renameSync,
  type Stats,
  statSync,
} from 'node:fs';
import { devNull, homedir } from 'node:os';
import { isAbsolute, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { MillraceError, messageOf } from '@millrace/core/errors';

const WINDOWS = process.platform === 'win32';

const codeOf = (error: unknown) => (error as NodeJS.ErrnoException).code;

/** The scheme of `s3://bucket/key`, in lower case. A drive's letter is none. */
export function schemeOf(path: string): string | undefined {
  return /^([a-z][a-z\d+.-]+):\/\//i.exec(path)?.[1].toLowerCase();
}

/** A local path with `/` between its names, which Windows accepts too. Elsewhere `\` is a character like any other. */
export function withSlashes(path: string): string {
  return WINDOWS ? path.replaceAll('\\', '/') : path;
}

/**
 * A path as the user gave it, in the one form that the engine works with: a `file:` URL becomes a local path, a
 * local path has only `/` between its names, and Hadoop's `s3a://` is `s3://`. Any other URL stays as it is.
 */
export function normalPath(given: string): string {
  if (/^file:\//i.test(given)) return withSlashes(pathOfFileUrl(given));
  if (schemeOf(given) !== undefined) return given.replace(/^s3a:/i, 's3:');
  return withSlashes(WINDOWS && /^nul$/i.test(given) ? devNull : given);
}

function pathOfFileUrl(url: string): string {
  try {
    // A file has no query or fragment, so `?` and `#` belong to its name or glob, as does a `%` that begins no escape.
    return fileURLToPath(url.replace(/[?#]|%(?![\da-f]{2})/gi, encodeURIComponent));
  } catch (cause) {
    const message = `${url} does not name a local file: ${messageOf(cause)}. Give its path instead.`;
    throw new MillraceError('BAD_OPTION', message, { file: url, cause });
  }
}

/** On Windows, `*.csv` also stands for `SALES.CSV`. */
export const NAMES_IGNORE_CASE = WINDOWS;

/** Whether a normal path lies among the system's names for devices and pipes. */
export function isDevicePath(path: string): boolean {
  return WINDOWS ? /^\/\/[.?]\/(?![a-z]:|unc\/|volume\{)/i.test(path) : path.startsWith('/dev/');
}

/** The size of a file that can be read at any position, or else null. Linux's own files claim to be empty, and are not. */
export function knownSize(path: string, stats: Stats): number | null {
  return stats.isFile() && !(stats.size === 0 && path.startsWith('/proc/')) ? stats.size : null;
}

/** Equal for two paths that lead to one file or folder. NTFS and overlayfs have inode numbers that a double would round. */
export function identityOf(path: string): string {
  const { dev, ino } = statSync(path, { bigint: true });
  // Some network drives number every file 0.
  return ino === 0n ? realpathSync.native(path) : `${dev}:${ino}`;
}

/** Windows has no user ids, and gives each user a temporary folder of their own. */
export function isOwnedByUser({ uid }: Stats): boolean {
  return uid === (process.geteuid?.() ?? uid);
}

/** Whether no other user can change it. Windows keeps that in access lists, which in a user's profile let no other in. */
export function isPrivate(stats: Stats): boolean {
  return WINDOWS || (isOwnedByUser(stats) && (stats.mode & 0o022) === 0);
}

/** Where millrace keeps, for this user, what it can make again. */
export function userCacheFolder(): string {
  const named = WINDOWS ? process.env.LOCALAPPDATA : process.env.XDG_CACHE_HOME;
  return join(named && isAbsolute(named) ? named : join(homedir(), '.cache'), 'millrace');
}

/** Windows refuses to rename over a file that any process has open, this one included. */
export const CAN_REPLACE_OPEN_FILE = !WINDOWS;

const RENAME_PAUSES_MS = [10, 20, 50, 100, 200, 400, 800];

/** `renameSync`. On Windows it waits a little for a virus scanner or an indexer to let go of a new file. */
export function renamePatiently(from: string, to: string): void {
  for (const pause of WINDOWS ? RENAME_PAUSES_MS : []) {
    try {
      renameSync(from, to);
      return;
    } catch (error) {
      if (!['EPERM', 'EACCES', 'EBUSY'].includes(codeOf(error) ?? '')) throw error;
      Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, pause);
    }
  }
  renameSync(from, to);
}

/** Puts a folder's list of names on the disk. Windows cannot be asked to. */
export function syncFolder(path: string): void {
  if (WINDOWS) return;
  const fd = openSync(path, 'r');
  try {
    fsyncSync(fd);
  } finally {
    closeSync(fd);
  }
}

/** The file that would run as the program at `path`. Windows goes by the extension, which may be left out. */
export function programAt(path: string): string | undefined {
  const paths = WINDOWS && !/\.(exe|com)$/i.test(path) ? [`${path}.exe`, `${path}.com`] : [path];
  return paths.find((each) => {
    const stats = existsSync(each) ? statSync(each) : undefined;
    return stats?.isFile() && (WINDOWS || (stats.mode & 0o111) !== 0);
  });
}

/** Tells containers on one host apart, since each numbers its own processes. Only Linux has them. */
export function pidNamespace(): string {
  try {
    return readlinkSync('/proc/self/ns/pid').replace(/\D/g, '');
  } catch {
    return '0';
  }
}

export function isRunning(pid: number): boolean {
  try {
    return process.kill(pid, 0);
  } catch (error) {
    return codeOf(error) !== 'ESRCH';
  }
}

/** A process's children. Only Linux lists them, so on macOS there are none. */
function childrenOf(pid: number): number[] {
  try {
    const lists = readdirSync(`/proc/${pid}/task`).map((id) =>
      readFileSync(`/proc/${pid}/task/${id}/children`, 'latin1'),
    );
    return lists.flatMap((list) => list.match(/\d+/g) ?? []).map(Number);
  } catch {
    return [];
  }
}

/**
 * Kills a process and its descendants. A process group would do that too, but would detach them from the terminal's
 * prompts and Ctrl-C.
 */
export function killTree(pid: number): void {
  if (WINDOWS) {
    const taskkill = join(process.env.SystemRoot ?? 'C:/Windows', 'System32/taskkill.exe');
    process.getBuiltinModule('node:child_process').spawnSync(taskkill, ['/f', '/t', '/pid', String(pid)]);
  }
  const children = childrenOf(pid);
  try {
    process.kill(pid, 'SIGKILL');
  } catch {
    // It has ended, or belongs to another user.
  }
  children.forEach(killTree);
}

/** The CPU time that this thread has used. Only Linux tells; elsewhere it is the time that its event loop was busy. */
export function threadCpuMs(): number {
  try {
    return Number.parseInt(readFileSync('/proc/thread-self/schedstat', 'latin1'), 10) / 1e6;
  } catch {
    return performance.eventLoopUtilization().active;
  }
}
