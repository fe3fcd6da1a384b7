import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';

export const ROOT = dirname(import.meta.dirname);

/** The folder of each package and app. */
export function workspaceFolders(root = ROOT) {
  return ['packages', 'apps']
    .flatMap((group) => readdirSync(join(root, group)).map((name) => join(root, group, name)))
    .filter((folder) => existsSync(join(folder, 'package.json')));
}

export function manifestOf(folder) {
  return JSON.parse(readFileSync(join(folder, 'package.json'), 'utf8'));
}

/** Matches the start of an import or a re-export, and the module that it names. */
export const IMPORT = /((?:^\s*(?:import|export)\b[^'"`;=(]*?\bfrom|^\s*import|\bimport\()\s*['"])([^'"]+)(?=['"])/gm;
