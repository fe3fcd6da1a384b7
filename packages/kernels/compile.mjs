// Compiles assembly/*.ts into one module, and writes it with its signatures to src/module.generated.ts.
// The binary is embedded in source so that no install or bundle has to find a .wasm file.
import { existsSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import asc from 'assemblyscript/asc';

process.chdir(import.meta.dirname);
const sources = readdirSync('assembly')
  .filter((name) => name.endsWith('.ts'))
  .map((name) => `assembly/${name}`);

// V8 does not inline WebAssembly calls, so every function but the kernels themselves is inlined here. The decorator is
// added on the way in because it is not TypeScript, and would keep the linter out of these files.
function readInlined(path) {
  if (!existsSync(path)) return null;
  const inner = path.includes('inline/') ? /^(export )?function /gm : /^function /gm;
  return readFileSync(path, 'utf8').replace(inner, '@inline $&');
}

let binary;
const flags =
  '-O3 --runtime stub --importMemory --noExportMemory --noAssert --use abort= --enable simd,threads --sharedMemory --maximumMemory 32768';
const { error } = await asc.main([...sources, ...flags.split(' '), '--outFile', 'kernels.wasm'], {
  stderr: process.stderr,
  readFile: readInlined,
  writeFile: (_name, contents) => {
    binary = contents;
  },
});
if (error) process.exit(1);

const EXPORTED = /(\/\*\*(?:(?!\*\/).)*\*\/\s*)?^export function (\w+)\((.*?)\): (\w+)/gms;
const signatures = sources
  .flatMap((path) => [...readFileSync(path, 'utf8').matchAll(EXPORTED)])
  .map(([, comment = '', name, parameters, result]) => {
    const typed = parameters.replace(/: \w+/g, ': number');
    return `${comment}${name}(${typed}): ${result === 'void' ? 'void' : 'number'};`;
  });

writeFileSync(
  'src/module.generated.ts',
  `export interface Kernels {\n${signatures.join('\n')}\n}\n\n` +
    `export const MODULE_BASE64: string = '${Buffer.from(binary).toString('base64')}';\n`,
);
