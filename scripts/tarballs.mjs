// Packs the checkout, and installs it elsewhere as a user would.
import { execFileSync } from 'node:child_process';
import { readdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { ROOT } from './workspace.mjs';

// `npm run` leaves settings in the environment that would tie a nested npm to this checkout.
const env = Object.fromEntries(
  Object.entries(process.env).filter(([name]) => !/^npm_(config_(local_prefix|loglevel)|package_)/.test(name)),
);

/** Gives what the command printed. */
export const run = (cwd, command, ...args) =>
  execFileSync(command, args, { cwd, env, encoding: 'utf8', stdio: 'pipe' });

export function tarballsIn(folder) {
  return readdirSync(folder).flatMap((name) => (name.endsWith('.tgz') ? [join(folder, name)] : []));
}

/** Gives the tarball of the `millrace` package. */
export function packMillrace(folder) {
  run(ROOT, 'npm', 'pack', '--pack-destination', folder);
  return tarballsIn(folder)[0];
}

/** Makes a project of an empty folder. */
export function install(project, ...specifiers) {
  writeFileSync(join(project, 'package.json'), '{ "private": true, "type": "module" }');
  run(project, 'npm', 'install', '--no-audit', '--no-fund', '--prefer-offline', ...specifiers);
}
