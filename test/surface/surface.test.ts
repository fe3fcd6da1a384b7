// Holds the built packages to the record in surface/. After a change that is meant, run `npm run surface:update`.
import { cpSync, readFileSync, writeFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { manifestOf, ROOT, workspaceFolders } from '../../scripts/workspace.mjs';
import { scratchFolder } from '../files.fixture.ts';
import { describeCommand, describeHelp } from './command.ts';
import { type Declarations, readDeclarations } from './declarations.ts';

const TYPES = join(ROOT, 'dist/types');
const recordOf = (name) => join(ROOT, 'surface', `${name}.txt`);

/** `@millrace/engine` is left out, because its exports are those of `millrace`. */
const standalone = workspaceFolders().filter((folder) => {
  const manifest = manifestOf(folder);
  const isInternal = manifest.private || manifest.description.startsWith('Internal to millrace.');
  return manifest.exports && !isInternal && manifest.name !== '@millrace/engine';
});

/** Leaves out the declarations that the record of `besides` has already. */
function describeExports({ exported, texts }: Declarations, besides?: Declarations): string {
  const known = new Set(besides?.texts.map(({ text }) => text));
  const declarations = texts.map(({ text }) => text).filter((text) => !known.has(text));
  return `${[exported.map((name) => `export ${name}`).join('\n'), ...declarations].join('\n\n')}\n`;
}

const millrace = readDeclarations(join(TYPES, 'engine/index.d.ts'));

it('exports from millrace what is recorded, all of it documented', async () => {
  await expect(describeExports(millrace)).toMatchFileSnapshot(recordOf('millrace'));
  expect(millrace.undocumented).toEqual([]);
});

it.each(standalone.map((folder) => [basename(folder), folder]))(
  'exports from @millrace/%s what is recorded, all of it documented',
  async (name, folder) => {
    const declarations = readDeclarations(join(folder, 'dist/index.d.ts'));
    await expect(describeExports(declarations, millrace)).toMatchFileSnapshot(recordOf(name));
    expect(declarations.undocumented).toEqual([]);
  },
);

it('has the commands and flags that are recorded', async () => {
  const bin = join(ROOT, manifestOf(ROOT).bin.millrace);
  await expect(await describeCommand(bin)).toMatchFileSnapshot(recordOf('command'));
});

describe('the record', () => {
  /** The declarations of `millrace`, with one edit to one of its files. */
  function edited(file, from, to) {
    const folder = scratchFolder();
    cpSync(TYPES, folder, { recursive: true });
    writeFileSync(join(folder, 'package.json'), '{ "type": "module" }');
    const text = readFileSync(join(folder, file), 'utf8');
    expect(text).toMatch(from);
    writeFileSync(join(folder, file), text.replace(from, to));
    return readDeclarations(join(folder, 'engine/index.d.ts'));
  }

  it.each([
    ['a lost export', 'engine/index.d.ts', 'definePlugin, ', ''],
    ['a changed parameter', 'api/data-set.d.ts', 'limit(count: number)', 'limit(count: bigint)'],
    ['a lost error code', 'core/errors.d.ts', "| 'BAD_ROW'", ''],
    ['a renamed field deep in the report', 'core/contracts/report.d.ts', 'mapsPerRow', 'mapsInRow'],
  ])('shows %s', (_, file, from, to) => {
    expect(describeExports(edited(file, from, to))).not.toBe(describeExports(millrace));
  });

  it('is the same without a doc comment, which is reported instead', () => {
    const declarations = edited('api/data-set.d.ts', /\/\*\*.*\*\/\s*(?=limit\()/, '');
    expect(describeExports(declarations)).toBe(describeExports(millrace));
    expect(declarations.undocumented).toEqual(['DataSet.limit']);
    expect(edited('engine/define-plugin.d.ts', /\/\*\*.*\*\//g, '').undocumented.sort()).toEqual([
      'Plugin',
      'definePlugin',
    ]);
  });

  it('has the names, arguments and choices of flags, and not their wording', () => {
    const help = `Usage: millrace join <left>

Options:
  -q, --quiet    print no notes
  --type <type>  which rows to keep (choices: "inner",
                 "left", default: "inner")
  -files <path[#name],…> what the commands find`;
    expect(describeHelp(help).split('\n')).toEqual([
      'millrace join <left>',
      '  --type <type>: "inner", "left"',
      '  -files <path[#name],…>',
      '  -q, --quiet',
    ]);
  });
});
