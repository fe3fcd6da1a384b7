// Gives bundled CommonJS the form that `runScript` in src/loader runs.

/** esbuild's options for the code that `asScript` takes. */
export const SCRIPT_OPTIONS = { format: 'cjs', define: { 'import.meta': 'importMeta' } };

/** The code begins on the script's second line. */
export function asScript(code) {
  // A script has no `import()` of its own that survives being cached, so it borrows the loader's.
  const body = code.replace(/(?<![\w$.'"`])import\(/g, 'importModule(');
  // As ASCII it takes half the memory, and needs no decoding.
  const ascii = body.replace(/[\u0080-\uffff]/g, (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, '0')}`);
  return `(function (module, exports, require, importMeta, importModule) { 'use strict';\n${ascii}\n})`;
}
