import { rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';

/**
 * A user's module in a form that any thread can import, wherever the file is and whatever is installed beside it.
 * Every thread runs this same code, even if the source changes meanwhile.
 */
export interface CompiledModule {
  /** As the user gave it, for messages. */
  readonly path: string;
  /** The URL of the source. */
  readonly url: string;
  readonly code: string;
  /** Whether the code ends with a source map. Otherwise its lines are the source's own. */
  readonly mapped: boolean;
  /** The user's other files that it imports, each by its `importName`. A bundle has none. */
  readonly imports: readonly CompiledModule[];
}

export const importName = (index: number): string => `millrace-import:${index}`;

/** The code of a module, and that of each of the user's files that it imports. */
export function filesOf({ code, imports }: CompiledModule): string[] {
  return [code, ...imports.flatMap(filesOf)];
}

/** One text to search or compare. It is no program, since its files may declare the same names. */
export const wholeCode = (module: CompiledModule): string => filesOf(module).join('\n');

/** The names by which a module imports the engine. */
export const ENGINE_NAMES = /^(millrace|@millrace\/engine)$/;

/** A bundle's first statement. A module may never finish loading, so its file cannot wait for that to be removed. */
export const REMOVE_OWN_FILE = "import { rmSync as __rmSync } from 'node:fs'; __rmSync(import.meta.filename);";

type Exports = Promise<{ default?: unknown }>;

const imported = new Map<string, Exports>();

/** Node applies source maps only to modules that came from files, so this one is a file for a moment. */
function importMapped(code: string): Exports {
  const file = join(tmpdir(), `millrace-module-${process.pid}-${Math.random().toString(36).slice(2)}.mjs`);
  process.setSourceMapsEnabled(true);
  writeFileSync(file, code, { flag: 'wx', mode: 0o600 });
  return import(pathToFileURL(file).href).finally(() => rmSync(file, { force: true }));
}

/** The fragment names the file even in a stack that some tool formats without heeding `sourceURL`. */
function dataUrlOf({ url, code, imports }: CompiledModule): string {
  const link = (text: string, own: CompiledModule, i: number) =>
    text.replace(`"${importName(i)}"`, () => JSON.stringify(dataUrlOf(own)));
  const text = Buffer.from(`${imports.reduce(link, code)}\n//# sourceURL=${url}`).toString('base64');
  return `data:text/javascript;base64,${text}#${new URL(url).pathname}`;
}

/** Like any import, it evaluates the module once on each thread. */
export async function importCompiled(module: CompiledModule): Exports {
  const key = module.url + wholeCode(module);
  const exports = imported.get(key) ?? (module.mapped ? importMapped(module.code) : import(dataUrlOf(module)));
  imported.set(key, exports);
  return exports;
}
