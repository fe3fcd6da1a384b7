import { readFileSync, realpathSync, statSync } from 'node:fs';
import { isBuiltin } from 'node:module';
import { dirname, resolve } from 'node:path';
import { fileURLToPath, pathToFileURL } from 'node:url';
import { MillraceError, messageOf } from '@millrace/core';
import { ENGINE_URL } from '../this-thread.ts';
import { type CompiledModule, ENGINE_NAMES, importName } from './compiled-module.ts';

/** One comment, or one plain import declaration, at the very place where the last match ended. */
const LEADING = /\s*(?:\/\/.*|\/\*[\s\S]*?\*\/|(import\s[\w$\s,*{}]+?from\s*)(['"])([\w@/:.-]+)\2;?)/gy;
const MAY_IMPORT = /\b(import|require|exports)\b|\bfrom\s*['"/]/;
const LOCAL = /^\.\.?\/.*\.m?js$/;
/** Anything deeper, such as a loop of imports, is left to the bundler. */
const DEEPEST_IMPORT = 2;

/**
 * Most jobs are plain JavaScript that begins by importing millrace, and perhaps a few files like itself. Pointing those
 * imports at the right code is all they need, and saves starting a bundler. Returns nothing for any other job.
 */
function relinked(file: string, text: string, depth = 0): CompiledModule | undefined {
  const imports: CompiledModule[] = [];
  const linkTo = (specifier: string) => {
    if (ENGINE_NAMES.test(specifier)) return ENGINE_URL;
    if (isBuiltin(specifier)) return specifier;
    const path = resolve(dirname(file), specifier);
    const isPlain =
      LOCAL.test(specifier) && depth < DEEPEST_IMPORT && statSync(path, { throwIfNoEntry: false })?.isFile();
    const imported = isPlain && relinked(realpathSync(path), readFileSync(path, 'utf8'), depth + 1);
    return imported ? importName(imports.push(imported) - 1) : undefined;
  };
  let head = '';
  let end = 0;
  for (const [whole, declaration, , specifier] of text.matchAll(LEADING)) {
    const link = declaration === undefined ? '' : linkTo(specifier);
    if (link === undefined) return undefined;
    head += link ? `${whole.slice(0, whole.indexOf(declaration))}${declaration}${JSON.stringify(link)};` : whole;
    end += whole.length;
  }
  const rest = text.slice(end);
  if (MAY_IMPORT.test(rest) || !(depth === 0 ? /\bexport\s+default\b/ : /^export\s/m).test(rest)) return undefined;
  return { path: file, url: pathToFileURL(file).href, code: head + rest, mapped: false, imports };
}

/** `what` it is, for messages. With `thorough`, the bundler reads it in any case, and so reports its syntax errors. */
export async function compileModule(given: string | URL, what: string, thorough = false): Promise<CompiledModule> {
  const path = String(given).startsWith('file:') ? fileURLToPath(given) : String(given);
  let file: string;
  let text: string;
  try {
    file = realpathSync(path);
    text = readFileSync(file, 'utf8');
  } catch (cause) {
    const missing = (cause as NodeJS.ErrnoException).code === 'ENOENT';
    const message = missing ? `There is no ${what} ${path}.` : `Cannot read the ${what} ${path}: ${messageOf(cause)}.`;
    throw new MillraceError(missing ? 'FILE_NOT_FOUND' : 'IO_FAILED', message, { file: path, cause });
  }
  const plain = !thorough && /\.m?js$/.test(file) ? relinked(file, text) : undefined;
  if (plain) return { ...plain, path };
  const { bundleModule } = await import('./bundle-module.ts');
  return {
    path,
    url: pathToFileURL(file).href,
    code: await bundleModule(file, `${what} ${path}`),
    mapped: true,
    imports: [],
  };
}
