// A root file system with this machine's Node, npm and a few programs, for building images where none can be pulled.
import { execFileSync } from 'node:child_process';
import { chmodSync, cpSync, existsSync, mkdirSync, realpathSync, symlinkSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';

const PROGRAMS = ['sh', 'env', 'mkdir', 'dirname', 'uname', 'sed', 'cat', 'sleep'];
/** Native packages of the build ask for these, whether or not Node does. */
const LIBRARIES = ['libdl.so.2', 'libpthread.so.0', 'librt.so.1', 'libutil.so.1'];

const output = (command, ...args) => execFileSync(command, args, { encoding: 'utf8' }).trim();
const find = (program) => realpathSync(output('sh', '-c', `command -v ${program}`));

export function makeStandInBase(root) {
  const copy = (from, to = from) => cpSync(from, join(root, to), { recursive: true, dereference: true });
  const programs = { node: process.execPath, ...Object.fromEntries(PROGRAMS.map((name) => [name, find(name)])) };
  const libraries = new Set(Object.values(programs).flatMap((path) => output('ldd', path).match(/\/\S+/g)));
  const libc = [...libraries].find((path) => path.endsWith('/libc.so.6'));
  for (const path of [...libraries, ...LIBRARIES.map((name) => join(dirname(libc), name))]) copy(path);
  for (const [name, path] of Object.entries(programs)) copy(path, `usr/bin/${name}`);
  copy(join(find('npm'), '../..'), 'usr/lib/npm');
  for (const name of ['npm', 'npx']) symlinkSync(`../lib/npm/bin/${name}-cli.js`, join(root, 'usr/bin', name));
  symlinkSync('usr/bin', join(root, 'bin'));
  for (const name of ['etc', 'root', 'tmp']) mkdirSync(join(root, name));
  chmodSync(join(root, 'tmp'), 0o1777);
  writeFileSync(join(root, 'etc/passwd'), 'root:x:0:0::/root:/bin/sh\n');

  // npm in the image has to reach the registry as it does here.
  const env = { PATH: '/usr/bin', npm_config_registry: output('npm', 'config', 'get', 'registry') };
  const authorities = process.env.NODE_EXTRA_CA_CERTS;
  if (!authorities || !existsSync(authorities)) return env;
  copy(authorities, 'etc/authorities.pem');
  return { ...env, NODE_EXTRA_CA_CERTS: '/etc/authorities.pem' };
}
